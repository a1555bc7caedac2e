#include "query/memo.h"

#include "base/buffer.h"
#include "base/string_map.h"

static struct VECTOR(const struct store *) enabled;
static struct string_map values;

void memo_enable(const struct store *store)
{
    if (!enabled.count)
        origins_remember(store);
    vector_push(&enabled, store);
}

void **memo_place(const struct store *store, const char *name, uint64_t variant)
{
    /* The key has the number of samples, since --metric critical adds some. */
    vector_for_each (each, &enabled)
        if (*each == store)
            return &string_map_insert(&values,
                                      TEXT_KEY(name, (uintptr_t)store, sample_end(store), variant))
                        ->pointer;
    return NULL;
}

void **memo_last(const struct store *store, const char *name, const char *key,
                 void (*release)(void *value))
{
    void **place = memo_place(store, name, 0);
    if (!place)
        return NULL;
    struct {
        char *key;
        void *value;
    } *last = *place = *place ?: xcalloc(1, sizeof *last);
    if (!last->key || strcmp(last->key, key) != 0) {
        if (last->value)
            release(TAKE(last->value));
        free(last->key);
        last->key = xstrdup(key);
    }
    return &last->value;
}

char *memo_key(const char *const *texts, size_t count)
{
    struct buffer key = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&key, "%zu:%s", texts[i] ? strlen(texts[i]) + 1 : 0, texts[i] ?: "");
    return buffer_take_text(&key);
}
