#include "store/foreign/callgrind.h"

#include "base/text/lines.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

enum {
    BYTES_TO_RECOGNISE = 1 << 20,
    LONGEST_NAME = 1 << 20,
    MOST_POSITIONS = 3,
};

#define LARGEST_TOTAL 9e15
#define SPACES " \t"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum name_kind {
    OBJECTS,
    FILES,
    FUNCTIONS,
    NAME_KINDS
};
enum position_kind {
    POSITION_LINE,
    POSITION_INSTRUCTION,
    POSITION_BLOCK
};

struct parser {
    struct callgrind_reader *reader;
    struct map names[NAME_KINDS];
    enum position_kind kinds[MOST_POSITIONS];
    size_t position_count;
    uint64_t positions[MOST_POSITIONS];
    struct callgrind_record record;
    struct callgrind_place target; /* as far as it was named for the next call or jump */
    bool has_target_object, has_target_file;
    double sums[CALLGRIND_MOST_EVENTS]; /* since the last line of totals */
};

bool callgrind_recognise(const void *data, size_t size)
{
    AUTO(lines_free) struct lines lines = lines_over(data, LESSER(size, BYTES_TO_RECOGNISE));
    for (char *line; (line = lines_next(&lines));) {
        line = text_trim(line);
        if (!strcmp(line, "# callgrind format") || text_starts_with(line, "events:"))
            return true;
        if (*line && *line != '#' && line[strspn(line, KEY_LETTERS)] != ':')
            return false;
    }
    return false;
}

static char *next_word(char **rest)
{
    *rest += strspn(*rest, SPACES);
    char *word = *rest;
    *rest += strcspn(word, SPACES);
    if (**rest)
        *(*rest)++ = '\0';
    return *word ? word : NULL;
}

static struct error *read_number(const char *word, uint64_t *number)
{
    if (!word)
        return error_new("a number is missing");
    char *end;
    errno = 0;
    *number = strtoull(word, &end, text_starts_with(word, "0x") ? 16 : 10);
    if (!isdigit((unsigned char)*word) || *end || errno)
        return error_new("'%.40s' is not a whole number of at most 64 bits", word);
    return NULL;
}

/* They count from those of the last line of costs. */
static struct error *read_positions(const struct parser *parser, char **rest, uint64_t *positions,
                                    struct callgrind_place *place)
{
    place->address = place->line = 0;
    for (size_t i = 0; i < parser->position_count; i++) {
        const char *word = next_word(rest);
        uint64_t number = 0, before = parser->positions[i];
        if (!word)
            return error_new("it lacks a position");
        if (strcmp(word, "*") != 0)
            TRY(read_number(word + (*word == '+' || *word == '-'), &number));
        positions[i] = *word == '-'                   ? before - number
                       : *word == '+' || *word == '*' ? before + number
                                                      : number;
        if (parser->kinds[i] != POSITION_BLOCK)
            *(parser->kinds[i] == POSITION_LINE ? &place->line : &place->address) = positions[i];
    }
    return NULL;
}

static struct error *read_costs(size_t count, char *rest, double *costs)
{
    memset(costs, 0, count * sizeof *costs);
    size_t index = 0;
    for (char *word, *end; (word = next_word(&rest)); index++) {
        if (index == count)
            return error_new("it has more costs than there are events (%zu)", count);
        if (!strcmp(word, "."))
            continue;
        costs[index] = strtod(word, &end);
        if (*end || !(costs[index] >= 0 && costs[index] < LARGEST_TOTAL))
            return error_new("the cost '%.40s' is not a number from 0 to %g", word, LARGEST_TOTAL);
    }
    return NULL;
}

static struct error *read_cost_line(struct parser *parser, char *line)
{
    struct callgrind_record *record = &parser->record;
    size_t count = record->header->event_count;
    if (!count)
        return error_new("costs come before any 'events:' line");
    TRY(read_positions(parser, &line, parser->positions, &record->from));
    TRY(read_costs(count, line, record->costs));
    for (size_t i = 0; record->kind == CALLGRIND_COST && i < count; i++)
        if ((parser->sums[i] += record->costs[i]) > LARGEST_TOTAL)
            return error_new("the costs add up to more than the limit of %g", LARGEST_TOTAL);
    parser->reader->take(parser->reader->context, record);
    record->kind = CALLGRIND_COST;
    return NULL;
}

/* "(7) text" gives a text its number, and "(7)" stands for it from then on. */
static struct error *read_name(struct parser *parser, enum name_kind kind, char *text,
                               text_id *name)
{
    text = text_trim(text);
    size_t digits = *text == '(' ? strspn(text + 1, "0123456789") : 0;
    bool has_number = digits && text[digits + 1] == ')';
    uint64_t number = has_number ? strtoull(text + 1, NULL, 10) : 0;
    text = has_number ? text_trim(text + digits + 2) : text;
    if (has_number && !*text) {
        if (!map_find(&parser->names[kind], number))
            return error_new("the name (%llu) was never defined", (unsigned long long)number);
        *name = (text_id)map_value(&parser->names[kind], number);
        return NULL;
    }
    if (strlen(text) > LONGEST_NAME)
        return error_new("a name is longer than the limit of %d bytes", LONGEST_NAME);
    /* Callgrind tells the levels of a recursion apart as f, f'2 and so on. */
    char *level = kind == FUNCTIONS ? strrchr(text, '\'') : NULL;
    if (level && level[1] && !level[1 + strspn(level + 1, "0123456789")])
        *level = '\0';
    *name = strcmp(text, "???") != 0 ? text_intern(parser->reader->names, text) : 0;
    if (has_number)
        map_insert(&parser->names[kind], number)->value = *name;
    return NULL;
}

static struct error *read_association(struct parser *parser, const char *key, char *rest)
{
    struct callgrind_record *record = &parser->record;
    bool is_call = !strcmp(key, "calls");
    char *count = next_word(&rest);
    if (count && !strcmp(key, "jcnd")) {
        /* Callgrind writes "taken/run", and its manual "run taken". */
        char *slash = strchr(count, '/');
        if (slash)
            *slash = '\0';
        else
            count = next_word(&rest);
    }
    TRY(read_number(count, &record->count));
    record->kind = is_call ? CALLGRIND_CALL : CALLGRIND_JUMP;
    record->to = parser->target;
    record->to.object = parser->has_target_object ? record->to.object : record->from.object;
    record->to.file = parser->has_target_file ? record->to.file : record->from.file;
    record->to.function_file = record->to.file;
    parser->has_target_object = parser->has_target_file = false;
    uint64_t positions[MOST_POSITIONS];
    return rest[strspn(rest, SPACES)] ? read_positions(parser, &rest, positions, &record->to)
                                      : NULL;
}

static bool is_one_of(const char *key, const char *first, const char *second, const char *third)
{
    return !strcmp(key, first) || !strcmp(key, second) || (third && !strcmp(key, third));
}

static struct error *read_body_line(struct parser *parser, const char *key, char *rest)
{
    struct callgrind_place *from = &parser->record.from;
    if (is_one_of(key, "calls", "jump", "jcnd"))
        return read_association(parser, key, rest);
    if (!strcmp(key, "ob"))
        return read_name(parser, OBJECTS, rest, &from->object);
    if (is_one_of(key, "fl", "fi", "fe")) {
        TRY(read_name(parser, FILES, rest, &from->file));
        from->function_file = key[1] == 'l' ? from->file : from->function_file;
        return NULL;
    }
    if (!strcmp(key, "fn")) {
        from->file = from->function_file;
        return read_name(parser, FUNCTIONS, rest, &from->function);
    }
    if (!strcmp(key, "cob")) {
        parser->has_target_object = true;
        return read_name(parser, OBJECTS, rest, &parser->target.object);
    }
    if (is_one_of(key, "cfi", "cfl", "jfi")) {
        parser->has_target_file = true;
        return read_name(parser, FILES, rest, &parser->target.file);
    }
    if (is_one_of(key, "cfn", "jfn", NULL))
        return read_name(parser, FUNCTIONS, rest, &parser->target.function);
    return error_new("'%.40s=' is not supported", key);
}

static struct error *read_position_kinds(struct parser *parser, char *rest)
{
    static const char *const names[] = {"line", "instr", "bb"};
    parser->position_count = 0;
    for (const char *word; (word = next_word(&rest));) {
        enum position_kind kind = 0;
        while (kind < LENGTH(names) && strcmp(word, names[kind]) != 0)
            kind++;
        if (kind == LENGTH(names) || parser->position_count == MOST_POSITIONS)
            return error_new("the position '%.40s' is not supported", word);
        parser->kinds[parser->position_count++] = kind;
    }
    return NULL;
}

static struct error *read_events(struct callgrind_reader *reader, char *rest)
{
    struct callgrind_header *header = &reader->header;
    header->event_count = 0;
    for (const char *word; (word = next_word(&rest));) {
        if (header->event_count == CALLGRIND_MOST_EVENTS)
            return error_new("there are more events than the limit of %d", CALLGRIND_MOST_EVENTS);
        header->events[header->event_count++] = text_intern(reader->names, word);
    }
    return NULL;
}

static struct error *read_totals(struct parser *parser, char *rest)
{
    struct callgrind_header *header = &parser->reader->header;
    double totals[CALLGRIND_MOST_EVENTS];
    TRY(read_costs(header->event_count, rest, totals));
    /* Totals may also come first, where there is nothing to check yet. */
    for (size_t i = 0; i < header->event_count; i++)
        header->totals_differ |= parser->sums[i] > 0 && fabs(totals[i] - parser->sums[i]) >= 1;
    memset(parser->sums, 0, sizeof parser->sums);
    header->has_totals = true;
    return NULL;
}

static struct error *read_header_line(struct parser *parser, const char *key, char *rest)
{
    struct callgrind_reader *reader = parser->reader;
    struct callgrind_header *header = &reader->header;
    rest = text_trim(rest);
    if (!strcmp(key, "version") && strtod(rest, NULL) >= 2)
        return error_new("version %.20s of the format is not supported", rest);
    if (!strcmp(key, "positions"))
        return read_position_kinds(parser, rest);
    if (!strcmp(key, "events"))
        return read_events(reader, rest);
    if (!strcmp(key, "totals"))
        return read_totals(parser, rest);
    if (is_one_of(key, "pid", "thread", NULL))
        return read_number(rest, *key == 'p' ? &header->pid : &header->thread);
    if (is_one_of(key, "cmd", "creator", NULL))
        *(key[1] == 'm' ? &header->command : &header->creator) = text_intern(reader->names, rest);
    if (!strcmp(key, "desc"))
        vector_push(&header->descriptions, text_intern(reader->names, rest));
    return NULL;
}

static struct error *read_line(struct parser *parser, char *line)
{
    if (!*line || *line == '#')
        return NULL;
    if (isdigit((unsigned char)*line) || strchr("+-*", *line))
        return read_cost_line(parser, line);
    if (parser->record.kind == CALLGRIND_CALL)
        return error_new("a line of costs must follow 'calls='");
    parser->record.kind = CALLGRIND_COST;
    char *rest = line + strspn(line, KEY_LETTERS), sign = *rest;
    if (sign != '=' && sign != ':')
        return error_new("'%.40s' is neither a header, a name nor costs", line);
    *rest++ = '\0';
    return (sign == '=' ? read_body_line : read_header_line)(parser, line, rest);
}

static void parser_free(struct parser *parser)
{
    for (size_t i = 0; i < NAME_KINDS; i++)
        map_free(&parser->names[i]);
}

struct error *callgrind_read(struct callgrind_reader *reader, const void *data, size_t size)
{
    AUTO(parser_free)
    struct parser parser = {reader, .position_count = 1, .record = {.header = &reader->header}};
    AUTO(lines_free) struct lines lines = lines_over(data, size);
    for (char *line; (line = lines_next(&lines));) {
        if (strlen(line) != lines.line.size)
            return error_new("line %zu: it holds a NUL byte", lines.number);
        TRY(error_wrap(read_line(&parser, text_trim(line)), "line %zu", lines.number));
    }
    if (parser.record.kind == CALLGRIND_CALL)
        return error_new("line %zu: the file ends after 'calls='", lines.number);
    return NULL;
}

void callgrind_reader_free(struct callgrind_reader *reader)
{
    vector_free(&reader->header.descriptions);
}
