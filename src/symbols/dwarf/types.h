/* The types of DWARF, as far as they say how data lies in memory. */
#pragma once

#include "base/vector.h"

#include <elfutils/libdw.h>

/* Without its typedefs and qualifiers. */
struct data_type {
    Dwarf_Die die;
    const char *alias; /* the outermost typedef that was passed, or NULL */
    int tag;
    uint64_t size; /* 0: not known */
};

struct data_types VECTOR(struct data_type);

/* Of a variable or member, of a pointer's target, or of an array's elements. False for void. */
bool type_of(Dwarf_Die *die, struct data_type *type);
bool type_is_record(const struct data_type *type);
bool type_is_pointer(const struct data_type *type);
/* An array of any number of dimensions becomes its element; other types stay. */
struct data_type type_element(struct data_type type);
/* As a programmer would write it. The caller frees it. */
char *type_name(const struct data_type *type);

struct member {
    const char *name;
    struct data_type type;
    uint64_t offset;
};

struct members VECTOR(struct member);

/* Appends a record's members, with those of its base classes. */
void type_members(const struct data_type *record, struct members *members);
/* Whether an access of so many bytes would be one of a whole number or pointer in the type. */
bool type_has_scalar(const struct data_type *type, uint64_t offset, uint64_t size);
/* The way to a byte, such as "[3].hits", or "". The caller frees it. */
char *type_path(const struct data_type *type, uint64_t offset);
/* Appends the records that pointers, arrays and members lead to, unless they are there already. */
void type_reach_records(const struct data_type *type, struct data_types *records);
