/* A file of code, or something that stands for one. */
#pragma once

#include "store/schema.h"

enum module_kind {
    MODULE_FILE,       /* addresses are the ELF file's own virtual addresses */
    MODULE_UNREADABLE, /* the file could not be opened, so addresses are offsets in it */
    MODULE_VDSO,
    MODULE_KERNEL,    /* addresses are the running kernel's */
    MODULE_ANONYMOUS, /* generated code; addresses are the process's */
    MODULE_SCRIPT,    /* a source file of interpreted code; there are no addresses */
};

enum script_role {
    SCRIPT_PROGRAM,
    SCRIPT_LIBRARY,  /* the language's own, or an installed package */
    SCRIPT_IMPORTER, /* a library that loads other scripts, so that all below it is importing */
};

struct module {
    text_id path;
    text_id build_id; /* in lower-case hexadecimal */
    enum module_kind kind;
    uint32_t machine;                /* enum machine */
    uint64_t file_size, modified_ns; /* tell apart the versions of a file without a build id */
    text_id language;                /* of a script, such as "py" */
    enum script_role role;
};

TABLE(module, TABLE_NAMES, FIELD_TEXT(path), FIELD_TEXT(build_id), FIELD_NUMBER(kind),
      FIELD_NUMBER(machine), FIELD_NUMBER(file_size), FIELD_NUMBER(modified_ns),
      FIELD_TEXT(language), FIELD_NUMBER(role));
