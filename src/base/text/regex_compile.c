#include "base/text/regex.h"

#include <ctype.h>
#include <string.h>

#define TOO_COMPLEX "it repeats or nests too much"

enum {
    DEEPEST_GROUP = 64,
    MOST_COPIED = 10000,  /* steps that counted repeats add */
    MOST_MOVED = 4000000, /* steps, while repeats are wrapped around them */
    UNBOUNDED = INT32_MAX,
};

struct regex_compiler {
    struct regex *regex;
    const char *at;
    const char *complaint;
    size_t copied, moved;
};

static void complain(struct regex_compiler *compiler, const char *complaint)
{
    if (!compiler->complaint)
        compiler->complaint = complaint;
    compiler->at = "";
}

static bool take(struct regex_compiler *compiler, char wanted)
{
    bool is_there = *compiler->at == wanted;
    compiler->at += is_there;
    return is_there;
}

static void add_step(struct regex *regex, enum regex_operation operation, ptrdiff_t offset)
{
    vector_push(&regex->steps, (struct regex_step){operation, .offset = (int32_t)offset});
}

static void begin_set(struct regex *regex, bool is_negated)
{
    vector_push(&regex->steps,
                (struct regex_step){REGEX_SET, is_negated, .first = (uint32_t)regex->ranges.count});
}

static void add_range(struct regex *regex, struct regex_range range)
{
    vector_push(&regex->ranges, range);
    vector_last(&regex->steps)->count++;
}

/* A character, "[:class:]", "[.c.]" or "[=c=]". */
static struct regex_range take_member(struct regex_compiler *compiler)
{
    const char *at = compiler->at;
    if (!*at) {
        complain(compiler, "a [ is not closed");
        return (struct regex_range){0};
    }
    if (*at != '[' || !at[1] || !strchr(":.=", at[1])) {
        uint32_t character = regex_take_character(&compiler->at);
        return (struct regex_range){character, character, 0};
    }
    const char *inside = at + 2, *end = strstr(inside, (char[]){at[1], ']', '\0'});
    struct regex_range range = {0};
    if (end && at[1] == ':') {
        AUTO_FREE char *name = xstrndup(inside, (size_t)(end - inside));
        range.type = wctype(name);
    } else if (end) {
        range.low = range.high = regex_take_character(&inside);
    }
    if (range.type || inside == end)
        compiler->at = end + 2;
    if (!range.type && (inside != end || !range.low))
        complain(compiler, "it names a class of characters that there is not");
    return range;
}

static void compile_brackets(struct regex_compiler *compiler)
{
    begin_set(compiler->regex, take(compiler, '^'));
    do {
        struct regex_range range = take_member(compiler);
        if (*compiler->at == '-' && compiler->at[1] != ']') {
            compiler->at++;
            range.high = take_member(compiler).high;
            if (range.type || range.high < range.low)
                complain(compiler, "a range in [ ] ends before it begins");
        }
        add_range(compiler->regex, range);
    } while (!compiler->complaint && !take(compiler, ']'));
}

static void compile_character(struct regex_compiler *compiler, bool is_escaped)
{
    struct regex *regex = compiler->regex;
    uint32_t character = regex_take_character(&compiler->at);
    bool is_word = is_escaped && (character == 'w' || character == 'W');
    bool is_space = is_escaped && (character == 's' || character == 'S');
    if (!character)
        complain(compiler, "it ends with a backslash");
    if (is_escaped && character >= '1' && character <= '9')
        complain(compiler, "an extended expression cannot refer back to a group");
    begin_set(regex, (is_word || is_space) && isupper((int)character));
    if (is_word)
        add_range(regex, (struct regex_range){'_', '_', 0});
    add_range(regex, (struct regex_range){character, character,
                                          is_word    ? wctype("alnum")
                                          : is_space ? wctype("space")
                                                     : 0});
}

static int32_t take_count(struct regex_compiler *compiler, int32_t fallback)
{
    if (!isdigit((unsigned char)*compiler->at))
        return fallback;
    char *end;
    unsigned long count = strtoul(compiler->at, &end, 10);
    compiler->at = end;
    return (int32_t)LESSER(count, UNBOUNDED - 1);
}

/* False where no repeat follows. */
static bool take_bounds(struct regex_compiler *compiler, int32_t *least, int32_t *most)
{
    char sign = *compiler->at;
    if (!sign || !strchr("*+?{", sign))
        return false;
    compiler->at++;
    *least = sign == '{' ? take_count(compiler, -1) : sign == '+';
    *most = sign == '?' ? 1 : UNBOUNDED;
    if (sign != '{')
        return true;
    *most = take(compiler, ',') ? take_count(compiler, UNBOUNDED) : *least;
    *least = GREATER(*least, 0);
    if (!take(compiler, '}') || *most < *least)
        complain(compiler, "a repeat is not of the form {N}, {N,} or {N,M}");
    return !compiler->complaint;
}

/* Repeats the steps from `start` on. Their jumps are relative, so they can be copied. */
static void compile_repeat(struct regex_compiler *compiler, size_t start, int32_t least,
                           int32_t most)
{
    struct regex *regex = compiler->regex;
    size_t size = regex->steps.count - start;
    int32_t copies = most == UNBOUNDED ? GREATER(least, 1) : most;
    compiler->copied += size * (size_t)GREATER(copies - 1, 0);
    compiler->moved += size;
    if (compiler->copied > MOST_COPIED || compiler->moved > MOST_MOVED)
        complain(compiler, TOO_COMPLEX);
    if (compiler->complaint || !size)
        return;
    AUTO_FREE struct regex_step *body = xmemdup(regex->steps.items + start, size * sizeof *body);
    regex->steps.count = start;
    for (int32_t copy = 0; copy < copies; copy++) {
        if (copy >= least)
            add_step(regex, REGEX_FORK, (ptrdiff_t)size + 1);
        for (size_t i = 0; i < size; i++)
            vector_push(&regex->steps, body[i]);
    }
    if (most == UNBOUNDED)
        add_step(regex, REGEX_FORK, -(ptrdiff_t)size);
}

static void compile_choices(struct regex_compiler *compiler, int depth);

static void compile_piece(struct regex_compiler *compiler, int depth)
{
    struct regex *regex = compiler->regex;
    size_t start = regex->steps.count;
    bool is_escaped = take(compiler, '\\');
    if (*compiler->at && strchr(is_escaped ? "bB<>`'" : "^$", *compiler->at)) {
        vector_push(&regex->steps, (struct regex_step){REGEX_ASSERT, .anchor = *compiler->at++});
        return;
    }
    if (!is_escaped && strchr("*+?{", *compiler->at)) {
        complain(compiler, "a repeat follows nothing that can be repeated");
    } else if (!is_escaped && take(compiler, '(')) {
        compile_choices(compiler, depth + 1);
        if (!take(compiler, ')'))
            complain(compiler, "a ( is not closed");
    } else if (!is_escaped && take(compiler, '[')) {
        compile_brackets(compiler);
    } else if (!is_escaped && take(compiler, '.')) {
        begin_set(regex, true);
    } else {
        compile_character(compiler, is_escaped);
    }
    for (int32_t least, most; take_bounds(compiler, &least, &most);)
        compile_repeat(compiler, start, least, most);
}

/* Each choice but the last lies between a fork to the next one and a jump to the end. */
static void compile_choices(struct regex_compiler *compiler, int depth)
{
    struct regex *regex = compiler->regex;
    AUTO(vector_free) struct VECTOR(size_t) jumps = {0};
    if (depth > DEEPEST_GROUP)
        complain(compiler, TOO_COMPLEX);
    for (;;) {
        size_t start = regex->steps.count;
        /* A ')' that closes nothing stands for itself. */
        while (*compiler->at && *compiler->at != '|' && (*compiler->at != ')' || !depth))
            compile_piece(compiler, depth);
        if (!take(compiler, '|'))
            break;
        size_t size = regex->steps.count - start;
        add_step(regex, REGEX_FORK, 0);
        struct regex_step *choice = regex->steps.items + start;
        memmove(choice + 1, choice, size * sizeof *choice);
        *choice = (struct regex_step){REGEX_FORK, .offset = (int32_t)size + 2};
        vector_push(&jumps, regex->steps.count);
        add_step(regex, REGEX_JUMP, 0);
    }
    vector_for_each (jump, &jumps)
        regex->steps.items[*jump].offset = (int32_t)(regex->steps.count - *jump);
}

const char *regex_compile(struct regex *regex, const char *text)
{
    *regex = (struct regex){0};
    struct regex_compiler compiler = {.regex = regex, .at = text};
    compile_choices(&compiler, 0);
    return compiler.complaint;
}

void regex_free(struct regex *regex)
{
    vector_free(&regex->steps);
    vector_free(&regex->ranges);
}
