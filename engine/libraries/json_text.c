#include "base/buffer.h"
#include "libraries/json_values.h"

#include <math.h>

static void append_string(struct buffer *out, const char *text)
{
    buffer_append_byte(out, '"');
    for (const char *plain = text;; text++) {
        if ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\')
            continue;
        buffer_append(out, plain, (size_t)(text - plain));
        if (!*text)
            break;
        buffer_printf(out, "\\u%04x", *text);
        plain = text + 1;
    }
    buffer_append_byte(out, '"');
}

/* printf() would take most of the time of a large answer. */
static void append_integer(struct buffer *out, json_int_t number)
{
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    buffer_append(out, first, (size_t)(digits + sizeof digits - first));
}

/* To six decimals, as the commands' JSON has it. */
static void append_real(struct buffer *out, double number)
{
    if (fabs(number) < 1e-3 || fabs(number) > 1e12) {
        buffer_printf(out, "%.15g", number);
        return;
    }
    append_integer(out, llround(number * 1e6));
    buffer_append_text(out, "e-6");
}

static void append_value(struct buffer *out, const json_t *json)
{
    const struct json_value *value = json_value_of(json);
    if (json_is_array(json) || json_is_object(json)) {
        buffer_append_byte(out, json_is_array(json) ? '[' : '{');
        vector_for_each (member, &value->members) {
            if (member != value->members.items)
                buffer_append_byte(out, ',');
            if (member->key) {
                append_string(out, member->key);
                buffer_append_byte(out, ':');
            }
            append_value(out, member->value);
        }
        buffer_append_byte(out, json_is_array(json) ? ']' : '}');
    } else if (json_is_string(json)) {
        append_string(out, value->text);
    } else if (json_is_integer(json)) {
        append_integer(out, value->integer);
    } else if (json_is_real(json)) {
        append_real(out, value->real);
    } else {
        buffer_append_text(out, json_is_true(json)    ? "true"
                                : json_is_false(json) ? "false"
                                                      : "null");
    }
}

char *json_dumps(const json_t *json, size_t flags)
{
    (void)flags;
    struct buffer out = {0};
    append_value(&out, json);
    return buffer_take_text(&out);
}
