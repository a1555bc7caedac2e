/* Folded stacks: on each line, frames from the root joined by ';', then a space and a weight. */
#include "base/text/lines.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "store/script.h"

#include <math.h>

enum {
    BYTES_TO_RECOGNISE = 16 << 20,
    LINES_TO_RECOGNISE = 20,
    SUFFIX_LENGTH = sizeof "_[i]" - 1,
};

#define LARGEST_TOTAL_NS 9e18

/* Cuts the weight from the end of a trimmed line, which may hold nothing else. False when there is
 * none. */
static bool take_weight(char *line, double *weight)
{
    char *number = line + strlen(line), *end;
    while (number > line && number[-1] != ' ' && number[-1] != '\t')
        number--;
    *weight = strtod(number, &end);
    if (end == number || *end || number[strspn(number, "0123456789.eE+-")])
        return false;
    number[number == line ? 0 : -1] = '\0';
    return true;
}

static bool recognise(const struct import_input *input)
{
    size_t size = LESSER(input->size, BYTES_TO_RECOGNISE);
    AUTO(lines_free) struct lines lines = lines_over(input->data, size);
    bool is_first = true;
    for (char *line; lines.number < LINES_TO_RECOGNISE && (line = lines_next(&lines));) {
        for (size_t i = 0; i < lines.line.size; i++)
            if (lines.line.data[i] < '\t')
                return false;
        line = text_trim(line);
        double weight;
        bool is_blank = !*line || *line == '#';
        bool has_weight = !is_blank && take_weight(line, &weight);
        if (is_blank || !*line)
            lines.number--;
        else if (has_weight && (is_first || strchr(line, ';')))
            return true;
        else
            is_first = false;
    }
    return false;
}

/* Cuts off a script's suffix, such as _[py], and gives its language; or NULL. */
static const char *take_language(char *name)
{
    char *opening = strrchr(name, '[');
    size_t length = opening ? strspn(opening + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
    if (length < 2 || opening < name + 2 || opening[-1] != '_' ||
        strcmp(opening + 1 + length, "]") != 0)
        return NULL;
    opening[-1] = opening[1 + length] = '\0';
    return opening + 1;
}

static void add_frame(struct named_stack *stack, char *name)
{
    const char *language = take_language(name);
    if (language) {
        location_id location = location_of_script_line(
            stack->store, &(struct script_line){language, .file = "", .function = name});
        named_stack_add(stack, *site_at(stack->store, location_at(stack->store, location)->site),
                        false);
        return;
    }
    bool is_inlined = text_ends_with(name, "_[i]"), is_kernel = text_ends_with(name, "_[k]");
    if (is_inlined || is_kernel)
        name[strlen(name) - SUFFIX_LENGTH] = '\0';
    module_id module = is_kernel ? module_named(stack->store, MARKER_KERNEL, "") : 0;
    function_id function =
        function_named(stack->store, module, *name ? name : MARKER_UNKNOWN, NULL, 0);
    named_stack_add(stack, (struct site){.function = function}, is_inlined);
}

static struct error *read_frames(struct store *store, char *frames, stack_id *result)
{
    struct named_stack stack = {.store = store};
    size_t depth = 0;
    for (char *name; (name = strsep(&frames, ";"));) {
        if (++depth > MOST_IMPORTED_FRAMES)
            return error_new("the stack is deeper than the limit of %d frames",
                             MOST_IMPORTED_FRAMES);
        if (strlen(name) > LONGEST_IMPORTED_NAME)
            return error_new("a name is longer than the limit of %d bytes", LONGEST_IMPORTED_NAME);
        name = text_trim(name);
        /* Some tools end every frame with the separator. */
        if (*name || frames || depth == 1)
            add_frame(&stack, name);
    }
    *result = named_stack_finish(&stack);
    return NULL;
}

struct totals {
    double weight_ns, rounding_ns;
};

static struct error *read_line(struct store *store, char *line, struct sample sample,
                               struct totals *totals)
{
    double weight;
    if (!take_weight(line, &weight))
        return error_new("it does not end in a space and a weight, such as 12 or 0.5");
    if (weight < 0)
        return error_new("the weight is negative; dwell diff compares two profiles");
    double weight_ns = weight * 1000;
    totals->weight_ns += weight_ns;
    if (totals->weight_ns > LARGEST_TOTAL_NS)
        return error_new("the weights add up to more than the limit of %g",
                         LARGEST_TOTAL_NS / 1000);
    sample.weight = (uint64_t)round(weight_ns);
    totals->rounding_ns += fabs(weight_ns - round(weight_ns));
    TRY(read_frames(store, line, &sample.stack));
    if (sample.weight)
        sample_add(store, &sample);
    return NULL;
}

static struct error *read_folded(const struct import_input *input, struct store *store)
{
    run_id run =
        run_add(store, &(struct run){.source = text_intern(store, "folded"), .finished = true});
    struct sample sample = {.thread = only_thread(store, run, ""),
                            .measure = measure_of_cpu(store)};
    struct totals totals = {0};
    AUTO(lines_free) struct lines lines = lines_over(input->data, input->size);
    for (char *line; (line = lines_next(&lines));) {
        if (strlen(line) != lines.line.size)
            return error_new("line %zu: it holds a NUL byte", lines.number);
        line = text_trim(line);
        bool is_comment = line[0] == '#' && (line[1] == ' ' || !strchr(line, ' '));
        if (*line && !is_comment)
            TRY(error_wrap(read_line(store, line, sample, &totals), "line %zu", lines.number));
    }
    if (totals.rounding_ns > totals.weight_ns / 1000)
        return error_new("its weights are too small: three decimals are kept, so scale them up");
    run_warn(store, run,
             "Folded stacks do not give their unit. The weights are shown as microseconds, which "
             "is what dwell writes; the shares are right in any unit.");
    return NULL;
}

const struct importer importer_folded = {
    .name = "folded",
    .lacks_signature = true,
    .recognise = recognise,
    .read = read_folded,
};
