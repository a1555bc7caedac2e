/* Merges two sorted logs of events. A profile shows memcpy on top, but memcpy is not the fault.
 * Usage: merge_records [keys]
 *
 * With "keys" it runs the cure: the merge moves only the keys, and the rest of each record stays
 * where it is. Both print the same checksum of the merged order. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Rec {
    uint64_t id, ts;
    uint32_t flags;
    char tag[12];
    double v[2];
};

/* An id is also the index at which the rest of its record is kept. */
struct Key {
    uint64_t id, ts;
};

enum {
    COUNT = 4 << 20,
    BURST = 1024,
    ROUNDS = 80
};

/* As in a library that merges records of any type, the size is known only at run time. */
size_t record_size = sizeof(struct Rec);

#define BEFORE(a, b) ((a).ts < (b).ts || ((a).ts == (b).ts && (a).id <= (b).id))

__attribute__((noinline)) void merge_records(const struct Rec *a, const struct Rec *b,
                                             struct Rec *out)
{
    size_t i = 0, j = 0, size = record_size;
    while (i < COUNT && j < COUNT)
        memcpy(out++, BEFORE(a[i], b[j]) ? &a[i++] : &b[j++], size);
    memcpy(out, i < COUNT ? &a[i] : &b[j], (2 * COUNT - i - j) * size);
}

__attribute__((noinline)) void merge_keys(const struct Key *a, const struct Key *b, struct Key *out)
{
    size_t i = 0, j = 0;
    while (i < COUNT && j < COUNT)
        *out++ = BEFORE(a[i], b[j]) ? a[i++] : b[j++];
    memcpy(out, i < COUNT ? &a[i] : &b[j], (2 * COUNT - i - j) * sizeof *out);
}

/* The two logs take turns, in bursts. */
static struct Key key_of(size_t index)
{
    size_t log = index / COUNT, place = index % COUNT;
    return (struct Key){index, (2 * (place / BURST) + log) * BURST + place % BURST};
}

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block) {
        perror("merge_records");
        exit(1);
    }
    return block;
}

static uint64_t run_with_records(void)
{
    struct Rec *logs = allocate(2 * COUNT, sizeof *logs), *out = allocate(2 * COUNT, sizeof *out);
    for (size_t i = 0; i < 2 * COUNT; i++)
        logs[i] = (struct Rec){.id = key_of(i).id, .ts = key_of(i).ts, .tag = "event"};
    for (int round = 0; round < ROUNDS; round++)
        merge_records(logs, logs + COUNT, out);
    uint64_t checksum = 0;
    for (size_t i = 0; i < 2 * COUNT; i++)
        checksum = checksum * 31 + out[i].id;
    free(logs);
    free(out);
    return checksum;
}

static uint64_t run_with_keys(void)
{
    struct Key *logs = allocate(2 * COUNT, sizeof *logs), *out = allocate(2 * COUNT, sizeof *out);
    for (size_t i = 0; i < 2 * COUNT; i++)
        logs[i] = key_of(i);
    for (int round = 0; round < ROUNDS; round++)
        merge_keys(logs, logs + COUNT, out);
    uint64_t checksum = 0;
    for (size_t i = 0; i < 2 * COUNT; i++)
        checksum = checksum * 31 + out[i].id;
    free(logs);
    free(out);
    return checksum;
}

int main(int argc, char **argv)
{
    int cured = argc > 1 && !strcmp(argv[1], "keys");
    printf("checksum %016llx\n",
           (unsigned long long)(cured ? run_with_keys() : run_with_records()));
    return 0;
}
