/* POSIX extended regular expressions, with GNU's \w, \s, \b, \< and \>. A match follows all paths
 * at once (Thompson's method), so it takes at most the expression's size for each character. The C
 * library's takes time and memory without bound on some expressions, and crashes on others. */
#pragma once

#include "base/vector.h"

#include <wctype.h>

enum regex_operation {
    REGEX_SET,    /* takes a character that is in one of `count` ranges from `first` */
    REGEX_ASSERT, /* goes on where `anchor` holds */
    REGEX_JUMP,   /* goes on `offset` steps further */
    REGEX_FORK,   /* goes on both there and at the next step */
};

struct regex_step {
    enum regex_operation operation;
    bool is_negated;
    char anchor;
    int32_t offset;
    uint32_t first, count;
};

struct regex_range {
    uint32_t low, high;
    wctype_t type; /* where it is not 0, a class instead */
};

struct regex {
    struct VECTOR(struct regex_step) steps; /* to pass the last is to match */
    struct VECTOR(struct regex_range) ranges;
};

/* Returns why the text is no expression, or NULL. Free the regex either way. */
const char *regex_compile(struct regex *regex, const char *text);
/* Whether any part of the text matches. */
bool regex_search(const struct regex *regex, const char *text);
void regex_free(struct regex *regex);

/* Takes one character in the user's locale. A byte that begins none gets a code of its own. */
uint32_t regex_take_character(const char **text);
