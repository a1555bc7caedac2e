#include "import/perf/script_lines.h"

#include "base/clock.h"
#include "base/text/lines.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

enum {
    MOST_HEADER_WORDS = 16,
    LATEST_ID = 40, /* the column, after the longest name and two padded ids */
};

struct word {
    char *start, *end;
};

static struct word word_after(char *text)
{
    text += strspn(text, BLANKS);
    return (struct word){text, text + strcspn(text, BLANKS)};
}

static bool is_made_of(struct word word, const char *characters)
{
    return word.start < word.end && word.start + strspn(word.start, characters) == word.end;
}

static bool is_label(struct word word)
{
    return word.end - word.start > 1 && word.end[-1] == ':';
}

static bool is_time(struct word word)
{
    return is_label(word) && is_made_of(word, DIGITS ".:") &&
           word.start[strspn(word.start, DIGITS)] == '.';
}

static bool is_cpu(struct word word)
{
    return *word.start == '[' && is_made_of(word, "[]-" DIGITS);
}

static bool is_ids(struct word word)
{
    return is_made_of(word, "/-" DIGITS);
}

static uint64_t time_of(struct word word)
{
    char *at;
    uint64_t time = strtoull(word.start, &at, 10) * SECOND;
    for (uint64_t unit = SECOND / 10; *++at >= '0' && *at <= '9'; unit /= 10)
        time += (uint64_t)(*at - '0') * unit;
    return time;
}

static void read_ids(struct word word, struct script_header *header)
{
    char *end;
    header->pid = header->tid = (uint32_t)strtol(word.start, &end, 10);
    header->has_pid = *end == '/';
    if (header->has_pid)
        header->tid = (uint32_t)strtol(end + 1, NULL, 10);
}

static void read_event(struct word word, struct script_header *header)
{
    if (is_made_of(word, DIGITS)) {
        struct word next = word_after(word.end);
        /* Without an event's name, an address of digits alone would pass for the period. */
        header->has_period = is_label(next) || !*next.start || is_made_of(next, HEX_DIGITS);
        if (header->has_period) {
            header->period = strtoull(word.start, NULL, 10);
            word = next;
        }
    }
    header->rest = is_label(word) ? word.end : word.start;
    if (is_label(word)) {
        header->event = word.start;
        word.end[-1] = '\0';
    }
}

/* The index of the word that ends the ids of a header, or 0. A thread's name may hold spaces,
 * digits and colons, so a time after an id counts for more than an earlier word with a colon. */
static size_t find_label(const struct word *words)
{
    size_t first = 0;
    for (size_t i = 1; i < MOST_HEADER_WORDS; i++) {
        bool follows_id = is_ids(words[i - 1]) || is_cpu(words[i - 1]);
        if (is_time(words[i]) && follows_id && words[i - 1].start - words[0].start <= LATEST_ID)
            return i;
        if (!first && is_label(words[i]) && (follows_id || is_time(words[i])))
            first = i;
    }
    return first;
}

/* The line is read backward from its label to the name. */
bool script_header_parse(char *line, struct script_header *header)
{
    struct word words[MOST_HEADER_WORDS];
    for (size_t i = 0; i < MOST_HEADER_WORDS; i++)
        words[i] = word_after(i ? words[i - 1].end : line);
    size_t label = find_label(words);
    if (!label)
        return false;
    *header = (struct script_header){.has_time = is_time(words[label])};
    size_t at = label;
    if (!header->has_time && at > 2 && (is_ids(words[at - 2]) || is_cpu(words[at - 2])))
        at--;
    struct word event = header->has_time ? word_after(words[label].end) : words[at];
    at -= is_cpu(words[at - 1]);
    if (at && is_ids(words[at - 1]))
        read_ids(words[--at], header);
    if (!at && !header->has_time)
        return false;
    if (header->has_time)
        header->time_ns = time_of(words[label]);
    read_event(event, header);
    header->command = words[0].start;
    *(at ? words[at - 1].end : words[0].start) = '\0';
    return true;
}

/* Paths and C++ names may hold parentheses of their own. */
static char *take_module(char *text)
{
    if (!text_ends_with(text, ")"))
        return NULL;
    char *last = text + strlen(text) - 1, *open = last;
    for (size_t depth = 1; depth && open > text;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    if (*open != '(' || (open > text && open[-1] != ' '))
        return NULL;
    *open = *last = '\0';
    return open + 1;
}

bool script_frame_parse(char *line, struct script_frame *frame)
{
    struct word address = word_after(line);
    if (!is_made_of(address, HEX_DIGITS))
        return false;
    *frame = (struct script_frame){.address = strtoull(address.start, NULL, 16)};
    char *symbol = text_trim(address.end), *module = take_module(symbol);
    symbol = text_trim(symbol);
    char *offset = strrchr(symbol, '+');
    if (offset && text_starts_with(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    char *version = strstr(symbol, "@@") ?: strstr(symbol, "@GLIBC");
    if (version && !text_ends_with(version, "@plt"))
        *version = '\0';
    if (*symbol && strcmp(symbol, "[unknown]") != 0)
        frame->symbol = symbol;
    frame->is_inlined = module && !strcmp(module, "inlined");
    frame->is_unmapped = module && !frame->symbol && !strcmp(module, "[unknown]");
    if (module && !frame->is_inlined && strcmp(module, "[unknown]") != 0)
        frame->module = module;
    return true;
}
