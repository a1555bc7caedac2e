#include "analysis/code/remarks.h"

#include "base/string_map.h"
#include "base/system/file.h"
#include "base/text/lines.h"

#include <ctype.h>

#define RUST_PASS " loop-vectorize ("

enum {
    /* A loop's statement may be this many lines above the first that has code in the loop. */
    LONGEST_HEAD = 2
};

/* Cuts ":NUMBER" from the end of a text. */
static bool cut_number(char *text, uint32_t *number)
{
    char *colon = strrchr(text, ':');
    if (!colon || !isdigit((unsigned char)colon[1]) || colon[1 + strspn(colon + 1, "0123456789")])
        return false;
    *number = (uint32_t)strtoul(colon + 1, NULL, 10);
    *colon = '\0';
    return true;
}

/* note: FILE:LINE:COLUMN loop-vectorize (KIND): TEXT */
static bool parse_rust_line(char *line, struct remark *remark)
{
    char *pass = strstr(line, RUST_PASS), *text = strstr(pass, "): ");
    remark->is_success = text_starts_with(pass, RUST_PASS "success");
    *pass = '\0';
    if (!text || !cut_number(line, &remark->line) || !cut_number(line, &remark->line))
        return false;
    remark->file =
        (char *)path_base(text_starts_with(line, "note: ") ? line + strlen("note: ") : line);
    /* A line of the standard library stands for every loop that uses its iterator. */
    remark->line = strstr(line, " /rustc/") ? 0 : remark->line;
    remark->text = text_trim(text + strlen("): "));
    return true;
}

/* FILE:LINE:COLUMN: KIND: TEXT. The remark points into the line. */
static bool parse_line(char *line, struct remark *remark)
{
    static const char *const kinds[] = {": optimized: ", ": missed: ", ": remark: "};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        char *kind = strstr(line, kinds[i]);
        if (!kind)
            continue;
        char *text = kind + strlen(kinds[i]), *option = strstr(text, " [-Rpass");
        remark->is_success = i == 0 || (option && text_starts_with(option, " [-Rpass="));
        bool of_loop = option ? strstr(option, "loop") != NULL
                              : strstr(text, "loop") || strstr(text, "vectoriz");
        if (option)
            *option = '\0';
        *kind = '\0';
        if (!cut_number(line, &remark->line))
            return false;
        cut_number(line, &remark->line);
        remark->file = (char *)path_base(text_trim(line));
        remark->text = text_trim(text);
        return of_loop || text_starts_with(remark->text, "statement clobbers memory");
    }
    return false;
}

static bool is_refusal(const struct remark *remark)
{
    return !strcmp(remark->text, "couldn't vectorize loop") ||
           !strcmp(remark->text, "loop not vectorized");
}

static void add(struct remarks *remarks, struct remark remark)
{
    remark.file = xstrdup(remark.file);
    remark.text = xstrdup(remark.text);
    vector_push(remarks, remark);
}

void remarks_parse(const void *log, size_t size, struct remarks *remarks)
{
    AUTO(lines_free) struct lines lines = lines_over(log, size);
    AUTO_FREE char *clang_reason = NULL;
    bool awaits_reason = false;
    for (char *line; (line = lines_next(&lines));) {
        bool is_rust = strstr(line, RUST_PASS), is_gcc = !is_rust && !strstr(line, ": remark: ");
        struct remark remark;
        if (!(is_rust ? parse_rust_line : parse_line)(line, &remark))
            continue;
        /* GCC gives the reason after the refusal and Clang before it, both at the line at fault. */
        if (awaits_reason && !remark.is_success && !is_refusal(&remark)) {
            char **text = &vector_last(remarks)->text;
            free(*text);
            *text = xformat(
                "%s%s", text_starts_with(remark.text, "not vectorized") ? "" : "not vectorized: ",
                remark.text);
        } else if (!is_gcc && text_starts_with(remark.text, "loop not vectorized: ")) {
            free(clang_reason);
            clang_reason = xstrdup(remark.text);
            add(remarks, remark);
        } else if (!is_gcc && is_refusal(&remark) && clang_reason) {
            AUTO_FREE char *reason = TAKE(clang_reason);
            remark.text = reason;
            add(remarks, remark);
        } else if (remark.is_success || !is_gcc || is_refusal(&remark)) {
            add(remarks, remark);
        }
        awaits_reason = is_gcc && is_refusal(&remark);
    }
}

static bool is_on_vectors(const struct remark *remark)
{
    return strstr(remark->text, "vectoriz") && !strstr(remark->text, "basic block");
}

/* The line at which the compiler tells what it did about vectors in this copy of the loop, or 0.
 * GCC puts a refusal at the loop's branch, and a success at its statement. */
static uint32_t find_line(const struct remarks *remarks, const struct loop_info *loop)
{
    uint32_t first =
        loop->first_line - LESSER(loop->first_line, loop->vector_bits ? LONGEST_HEAD : 0);
    uint32_t best = 0;
    vector_for_each (remark, remarks)
        if (remark->line >= first && remark->line <= loop->last_line && is_on_vectors(remark) &&
            remark->is_success == (loop->vector_bits > 0) &&
            !strcmp(remark->file, path_base(loop->file)) &&
            (!best ||
             llabs((int64_t)remark->line - loop->line) < llabs((int64_t)best - loop->line)))
            best = remark->line;
    return best == loop->line || !loop->has_inner_loops ? best : 0;
}

/* GCC also reports on the narrower loop that does the last few turns. */
static bool is_on_remainder(const struct remark *remark, const struct loop_info *loop)
{
    const char *width = strstr(remark->text, " using ");
    unsigned long bytes = width ? strtoul(width + strlen(" using "), NULL, 10) : 0;
    return bytes && 8 * bytes < loop->vector_bits;
}

/* NULL for a remark that is not about this copy of the loop. `line` is find_line()'s. */
static const char *text_for(const struct remark *remark, const struct loop_info *loop,
                            uint32_t line)
{
    if (!is_on_vectors(remark))
        return remark->line == loop->line ? remark->text : NULL;
    if (line)
        return remark->line == line && remark->is_success == (loop->vector_bits > 0) &&
                       !is_on_remainder(remark, loop)
                   ? remark->text
                   : NULL;
    return remark->line == loop->line && remark->is_success && !loop->has_inner_loops
               ? "loop vectorized, but it is the scalar copy that runs"
               : NULL;
}

void remarks_on_loop(const struct remarks *remarks, const struct loop_info *loop,
                     struct strings *said)
{
    if (!loop->file || !loop->line)
        return;
    uint32_t line = find_line(remarks, loop);
    AUTO(string_map_free) struct string_map seen = {0};
    vector_for_each (remark, remarks) {
        const char *text =
            strcmp(remark->file, path_base(loop->file)) ? NULL : text_for(remark, loop, line);
        if (text && !string_map_insert(&seen, TEXT_KEY(text))->value++)
            vector_push(said, xstrdup(text));
    }
}

void remarks_free(struct remarks *remarks)
{
    vector_for_each (remark, remarks) {
        free(remark->file);
        free(remark->text);
    }
    vector_free(remarks);
}
