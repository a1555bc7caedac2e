#include "cli/only.h"

#include "base/text/lines.h"
#include "cli/reading.h"
#include "page/part/part.h"

static const char *const selecting[] = {"run",  "rank",    "process", "thread", "time", "frame",
                                        "task", "slowest", "focus",   "ignore", "hide"};

void only_words_of(const struct query_options *options, struct strings *words)
{
    AUTO_FREE char *slowest = options->slowest > 0 ? xformat("%.15g", options->slowest) : NULL;
    const char *const values[LENGTH(selecting)] = {options->run,    options->rank, options->process,
                                                   options->thread, options->time, options->frame,
                                                   options->task,   slowest,       options->focus,
                                                   options->ignore, options->hide};
    for (size_t i = 0; i < LENGTH(selecting); i++)
        if (values[i])
            vector_push(words, xformat("%s=%s", selecting[i], values[i]));
}

static bool selects(const char *word)
{
    for (size_t i = 0; i < LENGTH(selecting); i++)
        if (text_starts_with(word, selecting[i]) && word[strlen(selecting[i])] == '=')
            return true;
    return false;
}

struct error *profile_keep_only(struct profile *profile, const struct words *only)
{
    if (!only->count)
        return NULL;
    AUTO(strings_free) struct strings arguments = {0};
    vector_for_each (word, only) {
        if (!selects(*word))
            return error_new("--only needs an option that selects and its value, such as time=1..2 "
                             "or process=cc1, not '%s'",
                             *word);
        vector_push(&arguments, xformat("--%s", *word));
    }
    vector_push(&arguments, NULL);
    struct query_options options = {0};
    AUTO(vector_free) struct words operands = {0};
    TRY(options_parse((const struct option_use[]){{&query_option_group, 0}, {0}}, arguments.items,
                      false, &options, &operands));
    AUTO(query_close) struct query query = {0};
    TRY(query_open(&query, profile, &options));
    if (!part_is_selected(&query))
        return NULL;
    AUTO(left_out_free) struct left_out left_out = {0};
    struct store *part = part_copy(&query, &left_out);
    query_close(&query);
    store_free(profile->store);
    profile->store = part;
    return NULL;
}
