#include "cli/option.h"

#include "base/buffer.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static struct error *check_choice(const struct option_spec *option, const char *text)
{
    AUTO(buffer_free) struct buffer allowed = {0};
    for (size_t i = 0; option->choice(i); i++) {
        if (!strcmp(option->choice(i), text))
            return NULL;
        buffer_printf(&allowed, "%s%s", i ? ", " : "", option->choice(i));
    }
    return error_new("--%s cannot be '%s'; it is one of %s", option->name, text,
                     buffer_text(&allowed));
}

static struct error *set_number(const struct option_spec *option, void *place, const char *text)
{
    bool whole = option->type == OPTION_NUMBER;
    char *end;
    errno = 0;
    long integer = whole ? strtol(text, &end, 10) : 0;
    double value = whole ? (double)integer : strtod(text, &end);
    if (end == text || *end || errno || !isfinite(value))
        return error_new("--%s needs a %snumber, not '%s'", option->name, whole ? "whole " : "",
                         text);
    if (option->minimum != option->maximum && (value < option->minimum || value > option->maximum))
        return error_new("--%s must be between %.12g and %.12g, not %s", option->name,
                         option->minimum, option->maximum, text);
    if (whole)
        *(long *)place = integer;
    else
        *(double *)place = value;
    return NULL;
}

struct error *option_set(const struct option_spec *option, void *group_settings, const char *text)
{
    void *place = (char *)group_settings + option->offset;
    if (option->type == OPTION_FLAG) {
        if (text)
            return error_new("--%s takes no value", option->name);
        *(bool *)place = true;
        return NULL;
    }
    if (!text)
        return error_new("--%s needs a value", option->name);
    bool names_output = !strcmp(option->name, "output") || !strcmp(option->name, "report");
    if (names_output && !*text)
        return error_new("--%s needs a name, not an empty text", option->name);
    if (option->choice)
        TRY(check_choice(option, text));
    if (option->type == OPTION_NUMBER || option->type == OPTION_REAL)
        return set_number(option, place, text);
    if (option->type == OPTION_LIST)
        vector_push((struct words *)place, text);
    else
        *(const char **)place = text;
    return NULL;
}

/* Takes one option, and its value if that is a separate word, from `*arguments`. */
static struct error *parse_option(const struct option_use *uses, char ***arguments, void *settings)
{
    const char *word = **arguments;
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const char *value = word[length] ? word + length + is_long : NULL;
    for (const struct option_use *use = uses; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++) {
            bool matches = is_long ? strlen(option->name) == length - 2 &&
                                         !memcmp(option->name, word + 2, length - 2)
                                   : option->letter == word[1];
            if (!matches)
                continue;
            if (!value && option->type != OPTION_FLAG && (*arguments)[1])
                value = *++*arguments;
            return option_set(option, (char *)settings + use->offset, value);
        }
    return error_new("unknown option %.*s", (int)length, word);
}

struct error *options_parse(const struct option_use *uses, char **arguments, bool stop_at_operand,
                            void *settings, struct words *operands)
{
    for (bool options_ended = false; *arguments; arguments++) {
        const char *word = *arguments;
        if (options_ended || word[0] != '-' || !word[1]) {
            vector_push(operands, word);
            options_ended |= stop_at_operand;
        } else if (!strcmp(word, "--")) {
            options_ended = true;
        } else {
            TRY(parse_option(uses, &arguments, settings));
        }
    }
    vector_push(operands, NULL);
    operands->count--;
    return NULL;
}

static void write_option(const struct option_spec *option, const void *place, struct strings *words)
{
    const char *name = option->name;
    if (option->type == OPTION_FLAG) {
        if (*(const bool *)place)
            vector_push(words, xformat("--%s", name));
    } else if (option->type == OPTION_NUMBER) {
        if (*(const long *)place)
            vector_push(words, xformat("--%s=%ld", name, *(const long *)place));
    } else if (option->type == OPTION_REAL) {
        if (*(const double *)place)
            vector_push(words, xformat("--%s=%.17g", name, *(const double *)place));
    } else if (option->type == OPTION_LIST) {
        vector_for_each (text, (const struct words *)place)
            vector_push(words, xformat("--%s=%s", name, *text));
    } else if (*(const char *const *)place) {
        vector_push(words, xformat("--%s=%s", name, *(const char *const *)place));
    }
}

void options_write(const struct option_use *uses, const void *settings, struct strings *words)
{
    for (const struct option_use *use = uses; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++)
            write_option(option, (const char *)settings + use->offset + option->offset, words);
}

void options_free(const struct option_use *uses, void *settings)
{
    for (const struct option_use *use = uses; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++)
            if (option->type == OPTION_LIST)
                vector_free((char *)settings + use->offset + option->offset);
}
