#include "cli/sweep/plan.h"

#include "base/buffer.h"
#include "base/text/lines.h"

#include <ctype.h>

enum {
    MOST_VARIANTS = 1000,
    MOST_THREADS = 100000,
    LONGEST_FOLDER_NAME = 80,
};

/* Commas separate the items, and \, stands for a comma within one. */
static void split_lists(const struct words *lists, struct strings *items)
{
    vector_for_each (list, lists) {
        AUTO(buffer_free) struct buffer item = {0};
        for (const char *at = *list;; at++) {
            if (*at && *at != ',') {
                at += text_starts_with(at, "\\,");
                buffer_append_byte(&item, (uint8_t)*at);
                continue;
            }
            vector_push(items, xstrdup(text_trim(buffer_text(&item))));
            item.size = 0;
            if (!*at)
                break;
        }
    }
    if (!items->count)
        vector_push(items, NULL);
}

static char *variant_name(const struct planned_variant *variant)
{
    struct buffer name = {0};
    if (variant->compiler)
        buffer_append_text(&name, variant->compiler);
    if (variant->flags)
        buffer_printf(&name, "%s%s", name.size ? " " : "",
                      *variant->flags ? variant->flags : "(no flags)");
    if (variant->threads)
        buffer_printf(&name, "%s%ld thread%s", name.size ? ", " : "", variant->threads,
                      variant->threads > 1 ? "s" : "");
    return buffer_take_text(&name);
}

/* A name that needs no quotes in a shell. */
static char *folder_for(const struct sweep_plan *plan, const char *parent, const char *name)
{
    AUTO(buffer_free) struct buffer plain = {0};
    for (const char *at = name; *at && plain.size < LONGEST_FOLDER_NAME; at++)
        if (isalnum((unsigned char)*at) || *at == '+' || (*at == '.' && plain.size))
            buffer_append_byte(&plain, (uint8_t)*at);
        else if (plain.size && plain.data[plain.size - 1] != '-' && at[1])
            buffer_append_byte(&plain, '-');
    AUTO_FREE char *folder = xformat("%s/%s", parent, plain.size ? buffer_text(&plain) : "variant");
    bool taken = false;
    vector_for_each (variant, &plan->variants)
        taken |= !strcmp(variant->folder, folder);
    return taken ? xformat("%s_%zu", folder, plan->variants.count + 1) : TAKE(folder);
}

static struct error *add_variant(struct sweep_plan *plan, const char *parent,
                                 struct planned_variant variant, const char *threads)
{
    char *end = "";
    variant.threads = threads ? strtol(threads, &end, 10) : 0;
    if (threads && (*end || variant.threads < 1 || variant.threads > MOST_THREADS))
        return error_new("--threads needs numbers from 1 to %d, such as 1,2,4, not '%s'",
                         MOST_THREADS, threads);
    if (plan->variants.count == MOST_VARIANTS)
        return error_new("a sweep has at most %d variants", MOST_VARIANTS);
    AUTO_FREE char *name = variant_name(&variant);
    vector_for_each (earlier, &plan->variants)
        if (!strcmp(earlier->name, name))
            return error_new("the variant '%s' is given twice", name);
    variant.folder = folder_for(plan, parent, name);
    variant.name = TAKE(name);
    vector_push(&plan->variants, variant);
    return NULL;
}

static struct error *check_options(const struct plan_options *options)
{
    if (!options->build && !options->threads.count)
        return error_new("give --build or --threads, as in: dwell sweep --build 'cc {flags} app.c "
                         "-o app' -- ./app");
    if (options->flags.count && !(options->build && strstr(options->build, "{flags}")))
        return error_new("--flags needs a --build command with {flags} in it");
    if (!options->compilers.count != !(options->build && strstr(options->build, "{cc}")))
        return error_new("--compilers and {cc} in the --build command go together");
    if (options->build && !strstr(options->build, "{flags}") && !options->compilers.count &&
        !options->threads.count)
        return error_new("the --build command has no {flags}, so there is nothing to vary");
    return NULL;
}

struct error *sweep_plan_make(struct sweep_plan *plan, const struct plan_options *options)
{
    TRY(check_options(options));
    const struct words usual = {(const char *[]){"-O0,-O1,-O2,-O3"}, 1, 1};
    bool needs_flags = !options->flags.count && options->build && strstr(options->build, "{flags}");
    AUTO(strings_free) struct strings threads = {0};
    split_lists(needs_flags ? &usual : &options->flags, &plan->flags);
    split_lists(&options->compilers, &plan->compilers);
    split_lists(&options->threads, &threads);
    vector_for_each (compiler, &plan->compilers)
        vector_for_each (flags, &plan->flags) {
            struct planned_variant variant = {
                .compiler = *compiler, .flags = *flags, .build = plan->variants.count};
            vector_for_each (count, &threads)
                TRY(add_variant(plan, options->folder, variant, *count));
        }
    return NULL;
}

void sweep_plan_free(struct sweep_plan *plan)
{
    vector_for_each (variant, &plan->variants) {
        free(variant->name);
        free(variant->folder);
    }
    vector_free(&plan->variants);
    strings_free(&plan->flags);
    strings_free(&plan->compilers);
}

char *sweep_plan_expand(const struct sweep_plan *plan, size_t index, const char *text,
                        const char *more_flags)
{
    const struct planned_variant *variant = &plan->variants.items[index];
    AUTO_FREE char *flags = variant->flags ? xformat("%s%s", variant->flags, more_flags) : NULL;
    AUTO_FREE char *threads = variant->threads ? xformat("%ld", variant->threads) : NULL;
    const struct {
        const char *mark, *value;
    } fields[] = {{"{flags}", flags},
                  {"{cc}", variant->compiler},
                  {"{dir}", plan->variants.items[variant->build].folder},
                  {"{threads}", threads}};
    struct buffer expanded = {0};
    while (*text) {
        size_t i = 0;
        while (i < LENGTH(fields) && !(fields[i].value && text_starts_with(text, fields[i].mark)))
            i++;
        if (i == LENGTH(fields)) {
            buffer_append_byte(&expanded, (uint8_t)*text++);
            continue;
        }
        buffer_append_text(&expanded, fields[i].value);
        text += strlen(fields[i].mark);
    }
    return buffer_take_text(&expanded);
}
