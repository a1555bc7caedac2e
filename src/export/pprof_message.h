/* Builds one pprof message, giving ids to texts, functions and locations as samples use them. */
#pragma once

#include "base/buffer.h"
#include "query/query.h"

#include "profile.pb-c.h"

struct pprof_message {
    const struct query *query;
    Pprof__Profile profile; /* its single fields; message_pack() fills in the lists */
    struct VECTOR(Pprof__ValueType *) types;
    struct VECTOR(Pprof__Sample *) samples;
    struct VECTOR(Pprof__Mapping *) mappings;
    struct VECTOR(Pprof__Location *) locations;
    struct VECTOR(Pprof__Function *) functions;
    struct VECTOR(int64_t) comments;
    struct store *texts;
    text_id last_text;
    struct map mapping_of_module, id_of_location, id_of_function;
    struct VECTOR(void *) blocks;
};

void message_start(struct pprof_message *message, const struct query *query);
void message_free(struct pprof_message *message);

int64_t message_text(struct pprof_message *message, const char *text);
Pprof__ValueType *message_value_type(struct pprof_message *message, const char *type,
                                     const char *unit);

/* `most_frames` may be 0. The sample has room for MOST_PPROF_LABELS labels. */
Pprof__Sample *message_add_sample(struct pprof_message *message, stack_id stack,
                                  const double *values, size_t most_frames);
enum {
    MOST_PPROF_LABELS = 12
};
/* An empty text adds nothing. */
void message_label(struct pprof_message *message, Pprof__Sample *sample, const char *key,
                   const char *text);

void message_pack(struct pprof_message *message, struct buffer *packed);
