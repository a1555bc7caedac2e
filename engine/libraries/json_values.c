#include "libraries/json_values.h"

#include "base/buffer.h"
#include "base/text/glyph.h"

#include <math.h>
#include <string.h>

/* An answer has a value for each cell, and malloc() would take a fifth of its time. */
static struct VECTOR(struct json_value *) spare_values;

static json_t *value_new(json_type type, struct json_value contents)
{
    contents.head = (json_t){type, 1};
    struct json_value *value =
        spare_values.count ? spare_values.items[--spare_values.count] : xmalloc(sizeof *value);
    *value = contents;
    return &value->head;
}

void json_delete(json_t *json)
{
    struct json_value *value = json_value_of(json);
    if (json_is_string(json))
        free(value->text);
    if (json_is_array(json) || json_is_object(json)) {
        vector_for_each (member, &value->members) {
            free(member->key);
            json_decref(member->value);
        }
        vector_free(&value->members);
    }
    vector_push(&spare_values, value);
}

#define CONSTANT(name, type)                                                                       \
    json_t *name(void)                                                                             \
    {                                                                                              \
        static json_t constant = {type, (size_t)-1};                                               \
        return &constant;                                                                          \
    }
CONSTANT(json_true, JSON_TRUE)
CONSTANT(json_false, JSON_FALSE)
CONSTANT(json_null, JSON_NULL)

json_t *json_integer(json_int_t value)
{
    return value_new(JSON_INTEGER, (struct json_value){.integer = value});
}

json_t *json_real(double value)
{
    return isfinite(value) ? value_new(JSON_REAL, (struct json_value){.real = value}) : NULL;
}

/* As jansson does, it refuses what is not UTF-8. */
json_t *json_string(const char *value)
{
    for (const char *at = value; at && *at;) {
        if ((unsigned char)*at < 0x80) {
            at++;
            continue;
        }
        struct glyph glyph = glyph_at(at);
        if (!glyph.is_valid)
            return NULL;
        at += glyph.size;
    }
    return value ? value_new(JSON_STRING, (struct json_value){.text = xstrdup(value)}) : NULL;
}

json_t *json_sprintf(const char *fmt, ...)
{
    AUTO(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, fmt);
    buffer_vprintf(&text, fmt, arguments);
    va_end(arguments);
    return json_string(buffer_text(&text));
}

json_t *json_array(void)
{
    return value_new(JSON_ARRAY, (struct json_value){.members = {0}});
}

size_t json_array_size(const json_t *array)
{
    return json_is_array(array) ? json_value_of(array)->members.count : 0;
}

json_t *json_array_get(const json_t *array, size_t index)
{
    return index < json_array_size(array) ? json_value_of(array)->members.items[index].value : NULL;
}

int json_array_append_new(json_t *array, json_t *value)
{
    if (!value)
        return -1;
    vector_push(&json_value_of(array)->members, (struct json_member){NULL, value});
    return 0;
}

json_t *json_object(void)
{
    return value_new(JSON_OBJECT, (struct json_value){.members = {0}});
}

/* Objects here have a few fields each. */
static struct json_member *member_named(const json_t *object, const char *key)
{
    if (json_is_object(object))
        vector_for_each (member, &json_value_of(object)->members)
            if (strcmp(member->key, key) == 0)
                return member;
    return NULL;
}

json_t *json_object_get(const json_t *object, const char *key)
{
    const struct json_member *member = member_named(object, key);
    return member ? member->value : NULL;
}

int json_object_set_new(json_t *object, const char *key, json_t *value)
{
    if (!value)
        return -1;
    struct json_member *member = member_named(object, key);
    if (member) {
        json_decref(member->value);
        member->value = value;
    } else {
        vector_push(&json_value_of(object)->members, (struct json_member){xstrdup(key), value});
    }
    return 0;
}

static char next_letter(const char **format)
{
    *format += strspn(*format, " ,:");
    return **format;
}

/* Recurs as deep as the format's brackets. */
static json_t *pack_value(const char **format, va_list *arguments)
{
    char letter = next_letter(format);
    ++*format;
    if (letter == '[' || letter == '{') {
        json_t *list = letter == '[' ? json_array() : json_object();
        while (!strchr("]}", next_letter(format))) {
            if (letter == '[') {
                json_array_append_new(list, pack_value(format, arguments));
                continue;
            }
            ++*format;
            const char *key = va_arg(*arguments, const char *);
            json_object_set_new(list, key, pack_value(format, arguments));
        }
        ++*format;
        return list;
    }
    bool may_be_null = **format == '?';
    *format += may_be_null;
    json_t *value = letter == 's'   ? json_string(va_arg(*arguments, const char *))
                    : letter == 'o' ? va_arg(*arguments, json_t *)
                    : letter == 'O' ? json_incref(va_arg(*arguments, json_t *))
                    : letter == 'i' ? json_integer(va_arg(*arguments, int))
                    : letter == 'I' ? json_integer(va_arg(*arguments, json_int_t))
                    : letter == 'f' ? json_real(va_arg(*arguments, double))
                    : letter == 'b' ? json_boolean(va_arg(*arguments, int))
                                    : json_null();
    return value ? value : json_null();
}

json_t *json_pack(const char *fmt, ...)
{
    va_list arguments;
    va_start(arguments, fmt);
    json_t *value = pack_value(&fmt, &arguments);
    va_end(arguments);
    return value;
}
