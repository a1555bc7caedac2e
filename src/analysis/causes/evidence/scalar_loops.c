#include "analysis/causes/evidence/scalar_loops.h"

#include "base/buffer.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "store/tables/causes/compiled_function.h"

#include <ctype.h>

#define GCC_OPTIONS "-fopt-info-vec-optimized-missed"
#define CLANG_OPTIONS "-Rpass=loop-vec -Rpass-missed=loop-vec -Rpass-analysis=loop-vec"
#define READING "`dwell explain --remarks remarks.txt`"

enum {
    FIRST_AT_O2 = 12 /* the first GCC that vectorises there */
};

static void add_word(struct buffer *command, const char *word, size_t size)
{
    bool is_plain = true;
    for (size_t i = 0; i < size; i++)
        is_plain &= isalnum((unsigned char)word[i]) || strchr("-_=+./,", word[i]);
    buffer_printf(command, is_plain ? " " : " '");
    for (size_t i = 0; i < size; i++)
        buffer_printf(command, word[i] == '\'' ? "'\\''" : "%c", word[i]);
    buffer_printf(command, "%s", is_plain ? "" : "'");
}

/* GCC lists its options, with all that its driver added. These are the ones that bear on vectors.
 * With -flto nothing is optimised until the link, so that is left out. */
static void add_gcc_options(struct buffer *command, const char *producer)
{
    static const char *const kept[] = {"-O",
                                       "-march=",
                                       "-std=",
                                       "-fopenmp",
                                       "-ffast-math",
                                       "-fno-math-errno",
                                       "-funsafe-ma",
                                       "-fassociati",
                                       "-ftree-",
                                       "-fno-tree-",
                                       "-fvect-",
                                       "-ffinite-math",
                                       "-fno-trapping",
                                       "-fno-signed-z",
                                       "-fno-strict-a",
                                       "-fcheck",
                                       "-fwrapv",
                                       "-mprefer-vec"};
    bool has_baseline = strstr(producer, " -march=x86-64 ");
    for (const char *at = producer; (at = strstr(at, " -")); at++) {
        bool is_kept =
            has_baseline && (text_starts_with(at, " -mavx") || text_starts_with(at, " -msse") ||
                             text_starts_with(at, " -mfma"));
        for (size_t i = 0; i < LENGTH(kept); i++)
            is_kept |= text_starts_with(at + 1, kept[i]);
        if (is_kept && !text_starts_with(at, " -march=x86-64 "))
            add_word(command, at + 1, strcspn(at + 1, " "));
    }
}

char *remarks_command(const char *producer, const char *source)
{
    if (strstr(producer, "rustc version"))
        return xstrdup("RUSTFLAGS='-g -C codegen-units=1 -C remark=loop-vectorize' "
                       "cargo build --release 2>remarks.txt");
    const char *gcc = text_starts_with(producer, "GNU C++")       ? "g++"
                      : text_starts_with(producer, "GNU Fortran") ? "gfortran"
                      : text_starts_with(producer, "GNU C")       ? "gcc"
                                                                  : NULL;
    if (!gcc && !strstr(producer, "clang version"))
        return NULL;
    struct buffer command = {0};
    buffer_printf(&command, "%s", gcc ? gcc : "clang -O2 $CFLAGS");
    if (gcc)
        add_gcc_options(&command, producer);
    buffer_printf(&command, " %s -S -o /dev/null", gcc ? "$CPPFLAGS " GCC_OPTIONS : CLANG_OPTIONS);
    add_word(&command, source, strlen(source));
    buffer_printf(&command, " 2>remarks.txt");
    return buffer_take_text(&command);
}

char *vectoriser_off_at(const char *producer)
{
    const char *level = NULL, *version = strchr(producer + strnlen(producer, strlen("GNU ")), ' ');
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at + 1;
    if (!text_starts_with(producer, "GNU ") || !level || !version ||
        strstr(producer, "vectorize") || strstr(producer, " -fopenmp"))
        return NULL;
    long major = strtol(version, NULL, 10);
    bool is_on = level[2] == '3' || level[2] == 'f' || (level[2] == '2' && major >= FIRST_AT_O2);
    return is_on ? NULL
                 : xformat("GCC %ld does not vectorise at %.*s", major, (int)strcspn(level, " "),
                           level);
}

/* Row 0 where the recording does not say. */
static const struct compiled_function *compiled_at(const struct store *store, location_id id)
{
    const struct location *location = location_at(store, id);
    table_for_each (row, compiled_function, store)
        if (row->module == location->module && location->address >= row->start &&
            location->address < row->end)
            return row;
    return compiled_function_at(store, 0);
}

static char *quote_remark(const struct remarks *remarks, const struct loop_info *loop)
{
    AUTO(strings_free) struct strings said = {0};
    remarks_on_loop(remarks, loop, &said);
    vector_for_each (text, &said)
        if (strstr(*text, "vectoriz"))
            return xformat("The compiler says \"%s\"", *text);
    return NULL;
}

static char *describe_asking(const struct store *store, const struct finding *finding,
                             const struct remarks *remarks)
{
    if (!finding->is_numeric && finding->cure != CURE_VECTORISE)
        return NULL;
    const struct compiled_function *compiled = compiled_at(store, finding->hottest);
    const char *producer = text_at(store, compiled->producer);
    char *off = vectoriser_off_at(producer);
    if (off || remarks->count)
        return off ? off : xstrdup("The remarks have none on it");
    AUTO_FREE char *command = remarks_command(producer, text_at(store, compiled->source));
    if (command)
        return xformat("For the compiler's reason run `%s`, and then " READING, command);
    return xstrdup("For the compiler's reason build with GCC's " GCC_OPTIONS
                   " or Clang's " CLANG_OPTIONS
                   ", keep the messages in remarks.txt, and run " READING);
}

void explanation_add_remarks(struct explanation *explanation, const struct query *query,
                             const struct remarks *remarks)
{
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    vector_for_each (finding, &explanation->findings) {
        loop_id id = finding->hottest ? loop_at(index, finding->hottest) : 0;
        const struct loop_info *loop = id ? loop_get(index, id) : NULL;
        if (!loop || !loop->file || loop->vector_bits)
            continue;
        /* The statement of a loop over an iterator is the library's, and its body the program's. */
        struct loop_info own = *loop;
        if (finding->line && strcmp(loop->file, finding->file) != 0) {
            own.file = finding->file;
            own.line = own.first_line = own.last_line = finding->line;
        }
        AUTO_FREE char *reason = quote_remark(remarks, loop);
        reason = reason ? reason : quote_remark(remarks, &own);
        reason = reason ? reason : describe_asking(query->store, finding, remarks);
        if (reason)
            vector_push(&finding->evidence,
                        xformat("Its loop at %s:%u is scalar. %s (%s).", path_base(own.file),
                                own.line, reason, basis_name(BASIS_MEASURED)));
    }
}
