/* Line editing, history and the Tab key, by libedit. */
#include "base/system/bundle.h"
#include "base/system/library.h"
#include "base/text/glyph.h"
#include "base/text/lines.h"
#include "cli/shell/shell.h"

#include <errno.h>
#include <histedit.h>
#include <signal.h>
#include <wchar.h>

#define EDIT_FUNCTIONS(each)                                                                       \
    each(el_init) each(el_end) each(el_set) each(el_get) each(el_gets) each(el_source)             \
        each(el_line) each(el_insertstr) each(el_deletestr) each(history_init) each(history_end)   \
            each(history)
LAZY_LIBRARY(edit, SONAME_EDIT, EDIT_FUNCTIONS)

enum {
    HISTORY_LINES = 1000,
    CHOICES_SHOWN = 100
};

static char *prompt_text(EditLine *editor __attribute__((unused)))
{
    return "(dwell) ";
}

static void list_choices(const struct strings *choices)
{
    putchar('\n');
    for (size_t i = 0; i < LESSER(choices->count, CHOICES_SHOWN); i++) {
        AUTO_FREE char *choice = text_without_controls(choices->items[i], '?', "");
        printf("%s%s", i ? "  " : "", choice);
    }
    if (choices->count > CHOICES_SHOWN)
        printf("  and %zu more", choices->count - CHOICES_SHOWN);
    putchar('\n');
}

/* The choices are sorted, so what the first and the last share, all do. */
static char *shared_start(const struct strings *choices)
{
    const char *first = choices->items[0], *last = *vector_last(choices);
    size_t length = 0;
    while (first[length] && first[length] == last[length])
        length++;
    while (length && (first[length] & 0xc0) == 0x80) /* within a character */
        length--;
    return xstrndup(first, length);
}

static unsigned char complete(EditLine *editor, int key __attribute__((unused)))
{
    struct shell *shell;
    edit.el_get(editor, EL_CLIENTDATA, &shell);
    const LineInfo *line = edit.el_line(editor);
    AUTO_FREE char *text = xstrndup(line->buffer, (size_t)(line->cursor - line->buffer));
    AUTO(strings_free) struct strings choices = {0};
    size_t start;
    shell_complete(shell, text, &start, &choices);
    if (!choices.count)
        return CC_ERROR;

    AUTO_FREE char *shared = shared_start(&choices);
    AUTO(buffer_free) struct buffer word = {0};
    if (*shared)
        shell_quote(&word, shared);
    if (choices.count == 1 && !text_ends_with(shared, "/"))
        buffer_append_byte(&word, ' ');
    if (choices.count > 1 && !strcmp(buffer_text(&word), text + start)) {
        list_choices(&choices);
        return CC_REDISPLAY;
    }
    edit.el_deletestr(editor, (int)mbstowcs(NULL, text + start, 0));
    edit.el_insertstr(editor, buffer_text(&word));
    return CC_REFRESH;
}

static void interrupt_reading(int signal __attribute__((unused)))
{
}

static void obey_text(struct shell *shell, const char *text)
{
    AUTO(shell_line_free) struct shell_line line = {0};
    struct error *error = shell_line_parse(text, &line);
    if (!error && line.words.count)
        error = shell_obey(shell, &line);
    if (error)
        error_report(error, 0);
}

struct error *shell_prompt(struct shell *shell)
{
    TRY(error_wrap(edit_load(), "the prompt needs libedit, though `dwell shell -x` does not"));
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_reading}, NULL);
    AUTO_FREE char *saved = getenv("HOME") ? xformat("%s/.dwell_history", getenv("HOME")) : NULL;
    History *past = edit.history_init();
    char **environment = bundle_enter();
    EditLine *editor = edit.el_init("dwell", stdin, stdout, stderr);
    bundle_leave(environment);
    HistEvent event;
    if (!past || !editor)
        return error_new("cannot set the terminal up for editing");
    edit.history(past, &event, H_SETSIZE, HISTORY_LINES);
    edit.history(past, &event, H_SETUNIQUE, 1);
    if (saved)
        edit.history(past, &event, H_LOAD, saved);
    edit.el_set(editor, EL_CLIENTDATA, shell);
    edit.el_set(editor, EL_PROMPT, prompt_text);
    edit.el_set(editor, EL_EDITOR, "emacs");
    edit.el_set(editor, EL_SIGNAL, 1);
    edit.el_set(editor, EL_HIST, edit.history, past);
    edit.el_set(editor, EL_ADDFN, "complete", "Complete a word", complete);
    edit.el_set(editor, EL_BIND, "^I", "complete", NULL);
    edit.el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit.el_source(editor, NULL);

    puts("'help' lists the commands, and Tab completes them.");
    while (!shell->is_done) {
        int length;
        const char *read = edit.el_gets(editor, &length);
        if (!read) {
            shell->is_done = length != -1 || errno != EINTR;
            putchar('\n');
            continue;
        }
        AUTO_FREE char *copy = xstrdup(read);
        const char *text = text_trim(copy);
        if (*text && edit.history(past, &event, H_ENTER, text) >= 0 && saved)
            edit.history(past, &event, H_SAVE, saved);
        obey_text(shell, text);
    }
    edit.el_end(editor);
    edit.history_end(past);
    return NULL;
}
