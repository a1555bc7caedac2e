#include "base/text/regex.h"

#include <string.h>
#include <wchar.h>

enum {
    FIRST_STRAY_BYTE = 0x110000
};

uint32_t regex_take_character(const char **text)
{
    unsigned char first = (unsigned char)**text;
    wchar_t code = first;
    size_t size = first < 0x80 ? 1 : mbrtowc(&code, *text, strnlen(*text, 4), &(mbstate_t){0});
    *text += size > 4 ? 1 : size;
    return size > 4 ? (uint32_t)FIRST_STRAY_BYTE + first : (uint32_t)code;
}

static bool is_word(uint32_t character)
{
    return character == '_' || iswalnum(character);
}

/* Beyond each end of the text the character is 0. */
static bool anchor_holds(char anchor, uint32_t before, uint32_t after)
{
    switch (anchor) {
    case '^':
    case '`':
        return !before;
    case '$':
    case '\'':
        return !after;
    case '<':
        return !is_word(before) && is_word(after);
    case '>':
        return is_word(before) && !is_word(after);
    default:
        return (is_word(before) != is_word(after)) == (anchor == 'b');
    }
}

static bool set_holds(const struct regex *regex, const struct regex_step *set, uint32_t character)
{
    for (uint32_t i = set->first; i < set->first + set->count; i++) {
        const struct regex_range *range = &regex->ranges.items[i];
        if (range->type ? iswctype(character, range->type) != 0
                        : character >= range->low && character <= range->high)
            return !set->is_negated;
    }
    return set->is_negated;
}

/* The steps that some path has reached at one place in the text. */
struct regex_paths {
    uint32_t *steps;
    size_t count;
};

/* `reached_at` holds for each step the last place at which it was added. */
static void add_path(struct regex_paths *paths, uint32_t *reached_at, uint32_t step, uint32_t place)
{
    if (reached_at[step] != place)
        paths->steps[paths->count++] = step;
    reached_at[step] = place;
}

bool regex_search(const struct regex *regex, const char *text)
{
    size_t size = regex->steps.count + 1;
    AUTO_FREE uint32_t *reached_at = xcalloc(3 * size, sizeof *reached_at);
    struct regex_paths paths = {reached_at + size, 0}, next = {reached_at + 2 * size, 0};
    for (uint32_t place = 1, before = 0;; place++) {
        uint32_t character = regex_take_character(&text);
        for (size_t i = 0; i < next.count; i++)
            add_path(&paths, reached_at, next.steps[i], place);
        add_path(&paths, reached_at, 0, place);
        next.count = 0;
        for (size_t i = 0; i < paths.count; i++) {
            uint32_t at = paths.steps[i];
            if (at == regex->steps.count)
                return true;
            const struct regex_step *step = &regex->steps.items[at];
            if (step->operation == REGEX_SET && set_holds(regex, step, character))
                next.steps[next.count++] = at + 1;
            if (step->operation == REGEX_JUMP || step->operation == REGEX_FORK)
                add_path(&paths, reached_at, at + (uint32_t)step->offset, place);
            if (step->operation == REGEX_FORK ||
                (step->operation == REGEX_ASSERT && anchor_holds(step->anchor, before, character)))
                add_path(&paths, reached_at, at + 1, place);
        }
        if (!character)
            return false;
        paths.count = 0;
        before = character;
    }
}
