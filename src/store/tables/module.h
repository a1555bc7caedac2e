/* A file of code, or something that stands for one. */
#pragma once

#include "store/schema.h"

enum module_kind {
    MODULE_FILE,       /* addresses are the ELF file's own virtual addresses */
    MODULE_UNREADABLE, /* the file could not be opened, so addresses are offsets in it */
    MODULE_VDSO,
    MODULE_KERNEL,    /* addresses are the running kernel's */
    MODULE_ANONYMOUS, /* generated code; addresses are the process's */
};

struct module {
    text_id path;
    text_id build_id; /* in lower-case hexadecimal */
    enum module_kind kind;
    uint32_t machine;                /* enum machine */
    uint64_t file_size, modified_ns; /* tell apart the versions of a file without a build id */
};

TABLE(module, TABLE_NAMES, FIELD_TEXT(path), FIELD_TEXT(build_id), FIELD_NUMBER(kind),
      FIELD_NUMBER(machine), FIELD_NUMBER(file_size), FIELD_NUMBER(modified_ns));
