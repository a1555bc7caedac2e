#include "import/remarks.h"

#include "base/system/file.h"
#include "base/text/lines.h"

#include <ctype.h>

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
        bool is_gcc = !strstr(line, ": remark: ");
        struct remark remark;
        if (!parse_line(line, &remark))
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

void remarks_free(struct remarks *remarks)
{
    vector_for_each (remark, remarks) {
        free(remark->file);
        free(remark->text);
    }
    vector_free(remarks);
}
