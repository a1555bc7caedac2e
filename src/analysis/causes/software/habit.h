/* A habit is a costly thing that a line of the program makes a library do, such as copying a
 * container or flushing a file. Each has one cure, or advice with none. */
#pragma once

#include "analysis/causes/cures.h"

#include <stdbool.h>

enum habit {
    HABIT_NONE,
    HABIT_NEEDED, /* work that a library does as well as anything would */
    HABIT_COPY,
    HABIT_JOIN,
    HABIT_SUBSTRING,
    HABIT_BLOCK_COPY,
    HABIT_TEMPORARY,
    HABIT_REFERENCE_COUNT,
    HABIT_ALLOCATE,
    HABIT_CONSTRUCT, /* is HABIT_ALLOCATE, with the copies that fill the new container */
    HABIT_GROW,
    HABIT_RELEASE, /* joins the habit that made the object, where there is one */
    HABIT_FAULT,   /* joins the habit whose memory keeps going back to the kernel, or is none */
    HABIT_TREE,
    HABIT_ORDERED_TREE,
    HABIT_HASH,
    HABIT_HASH_TEXT, /* is HABIT_HASH where nothing shows a better way */
    HABIT_SAME_KEY,
    HABIT_REHASH,
    HABIT_SHIFT,
    HABIT_SEARCH,
    HABIT_COMPARE,
    HABIT_COMPARE_BYTES, /* is HABIT_COMPARE within a loop, and else needed */
    HABIT_NODES,
    HABIT_WALK,
    HABIT_SORT,
    HABIT_SORT_FOR_PART,
    HABIT_SORT_AGAIN,
    HABIT_SORT_ADDED,
    HABIT_SORT_KEY,
    HABIT_SORT_BY_POINTER,
    HABIT_SORT_BY_HAND,
    HABIT_MEASURE,
    HABIT_CALL_AGAIN,
    HABIT_RECOMPUTE,
    HABIT_BIT_BY_BIT,
    HABIT_REDUCE,
    HABIT_REDUCE_AGAIN,
    HABIT_EXTREME, /* is HABIT_REDUCE_AGAIN within a loop, and else HABIT_REDUCE */
    HABIT_CLEAR,
    HABIT_COMPILE,
    HABIT_BUILD_TABLE,
    HABIT_SEED,
    HABIT_OPEN,
    HABIT_ASK,
    HABIT_SPAWN,
    HABIT_THROW,
    HABIT_STREAM,
    HABIT_FORMAT,
    HABIT_PARSE,
    HABIT_FORTRAN_IO,
    HABIT_MATCH,
    HABIT_CAST,
    HABIT_POWER,
    HABIT_MATHS,
    HABIT_MATHS_AGAIN,
    HABIT_RANDOM,
    HABIT_CHARACTER,
    HABIT_LONG_DIVISION,
    HABIT_FLUSH,
    HABIT_TRANSFER,
    HABIT_PIECES,
    HABIT_LOCK,
    HABIT_WAKE,
    HABIT_INDIRECT,
    HABIT_TINY_CALL,
    HABIT_FALLBACK_CODE,
    HABIT_BIT_COUNT,
    HABIT_CHECKED_BUILD,
    HABIT_UNOPTIMISED,
    HABIT_COUNT,
};

enum language {
    LANGUAGE_CPP, /* also where it is not known */
    LANGUAGE_C,
    LANGUAGE_RUST,
    LANGUAGE_FORTRAN,
    LANGUAGE_COUNT,
};

/* From the program's line inward, a frame's habit replaces one of a lower rank. So the memcpy and
 * the malloc within a copy belong to the copy, but an exception within it does not. */
enum habit_rank {
    RANK_NONE,
    RANK_PRIMITIVE,
    RANK_WRAPPER,
    RANK_ALLOCATOR,
    RANK_OPERATION,
    RANK_EVENT,
    RANK_SETUP,
    RANK_EXCEPTION,
};

enum habit_trait {
    TRAIT_CALLS_BACK = 1,  /* the comparisons and constructors that it calls are a part of it */
    TRAIT_IS_LOOP = 2,     /* so are the lines around it, which go away with it */
    TRAIT_LAST_RESORT = 4, /* it may be needed, so the model of the machine is asked first */
    TRAIT_NAMES_TYPE = 8,  /* the verdict's %s is the type, and not the function */
};

struct habit_kind {
    enum cure cure;
    enum habit_rank rank;
    struct saving removed;              /* the part of its time that the cure takes away */
    const char *verdict;                /* has one %s */
    const char *advice[LANGUAGE_COUNT]; /* the first stands for those that are NULL */
    unsigned traits;
    enum habit absorbs[8]; /* the habits of the same function that the same edit cures */
};

const struct habit_kind *habit_kind(enum habit habit);
bool habit_absorbs(enum habit habit, enum habit other);
/* By a source file's name. */
enum language language_of_file(const char *path);
