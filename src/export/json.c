#include "export/json.h"

#include "base/buffer.h"
#include "base/glyph.h"

json_t *json_of_text(const char *text)
{
    json_t *json = text ? json_string(text) : json_null();
    if (json)
        return json;
    AUTO(buffer_free) struct buffer valid = {0};
    for (struct glyph glyph; text && *text; text += glyph.size) {
        glyph = glyph_at(text);
        if (glyph.is_valid)
            buffer_append(&valid, text, glyph.size);
        else
            buffer_append_text(&valid, "\ufffd");
    }
    return json_string(buffer_text(&valid));
}

void json_print(FILE *stream, const char *before, json_t *json)
{
    fputs(before, stream);
    json_dumpf(json, stream, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(json);
}
