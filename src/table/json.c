#include "table/json.h"

#include "base/memory.h"
#include "base/text/glyph.h"

json_t *json_of_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    AUTO_FREE char *valid = json || !text ? NULL : text_as_utf8(text);
    return valid ? json_string(valid) : json;
}

json_t *json_of_strings(const struct strings *strings)
{
    json_t *list = json_array();
    vector_for_each (text, strings)
        json_array_append_new(list, json_of_text(*text));
    return list;
}

void json_write(FILE *stream, const json_t *json, size_t style)
{
    AUTO_FREE char *text = json_dumps(json, style | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    const char *plain = text ? text : "null";
    /* jansson escapes only the controls below the space. */
    for (const char *at = plain; *at;) {
        struct glyph glyph = glyph_at(at);
        if (glyph.is_control) {
            fprintf(stream, "%.*s\\u%04X", (int)(at - plain), plain, glyph.code);
            plain = at + glyph.size;
        }
        at += glyph.size;
    }
    fputs(plain, stream);
}

void json_print(FILE *stream, const char *before, json_t *json)
{
    fputs(before, stream);
    json_write(stream, json, JSON_COMPACT);
    json_decref(json);
}
