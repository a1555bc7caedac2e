/* Readable names for the symbols of C, C++, Rust and Fortran. The caller frees the results. */
#pragma once

#include <stdbool.h>

/* Without the suffixes of a compiler's copies: .cold, .isra.0 and so on. */
char *symbol_without_copy_suffixes(const char *symbol);
/* The readable name, without those suffixes and without parameters. */
char *demangle(const char *symbol);
/* The same with a C++ function's parameters, or NULL when the symbol gives none. */
char *demangle_signature(const char *symbol);
/* All that tells the instances of a generic function apart in Rust's legacy mangling, or NULL. */
char *rust_symbol_hash(const char *symbol);

bool symbol_is_mangled(const char *symbol);
bool symbol_is_rust(const char *symbol);
/* The part of a readable name that follows its namespaces and classes. */
const char *unqualified_name(const char *name);
