/* Readable names for the symbols of C, C++, Rust and Fortran. The caller frees the results. */
#pragma once

#include <stdbool.h>

/* Without parameters, and without the suffixes of a compiler's copies: .cold, .isra.0 and so on. */
char *demangle(const char *symbol);
/* The same, with a C++ function's parameters. */
char *demangle_with_parameters(const char *symbol);
bool symbol_is_mangled(const char *symbol);
