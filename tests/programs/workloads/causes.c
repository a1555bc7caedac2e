/* Loops that are slow for a known reason, and their cured twins. README.md gives each cause.
 * Usage: causes FUNCTION [TOTAL_MS] */
#include "truth.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct Rec {
    uint64_t id, ts;
    uint32_t flags;
    char tag[12];
    double v[2];
};

struct Node {
    struct Node *next;
    uint64_t payload[7];
};

enum {
    RECORDS = 8 << 20,
    RUN_LENGTH = 1024,
    SIDE = 6000,
    FLAGS = 1 << 19
};

static _Alignas(128) uint64_t counters[32];
static volatile uint64_t sink;
static volatile size_t record_size = sizeof(struct Rec); /* keeps memcpy a real call */
static uint64_t budget_ns;

#define REPEAT(work)                                                                               \
    for (uint64_t stop = cpu_ns() + budget_ns; cpu_ns() < stop;)                                   \
    sink = (uint64_t)(work)

REAL uint64_t scan_records(const struct Rec *records, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += records[i].id ^ records[i].ts;
    return sum;
}

REAL uint64_t scan_columns(const uint64_t *id, const uint64_t *ts, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += id[i] ^ ts[i];
    return sum;
}

REAL size_t merge_records(const struct Rec *a, const struct Rec *b, size_t count, struct Rec *out)
{
    size_t i = 0, j = 0, size = record_size;
    while (i < count && j < count) {
        /* Each turn reads both keys, and so does any short stretch of them. */
        int first = (a[i].id << 32 | a[i].ts) <= (b[j].id << 32 | b[j].ts);
        memcpy(out++, first ? &a[i++] : &b[j++], size);
    }
    return i + j;
}

#define CHASE(name)                                                                                \
    REAL struct Node *name(struct Node *node)                                                      \
    {                                                                                              \
        for (int i = 0; i < 300000; i++)                                                           \
            node = node->next;                                                                     \
        return node;                                                                               \
    }
CHASE(chase_far)
CHASE(chase_near)

REAL uint64_t walk_columns(const uint64_t *matrix, size_t side)
{
    uint64_t sum = 0;
    for (size_t column = 0; column < side; column++)
        for (size_t row = 0; row < side; row++)
            sum += matrix[row * side + column];
    return sum;
}

#define BRANCH(name)                                                                               \
    REAL uint64_t name(const uint8_t *flags, size_t count)                                         \
    {                                                                                              \
        uint64_t sum = 0;                                                                          \
        for (size_t i = 0; i < count; i++)                                                         \
            if (flags[i] >= 128) {                                                                 \
                sum += flags[i];                                                                   \
                __asm__ volatile("" : "+r"(sum));                                                  \
            }                                                                                      \
        return sum;                                                                                \
    }
BRANCH(random_branches)
BRANCH(sorted_branches)

REAL double divide_chain(double x)
{
    for (int i = 0; i < 300000; i++)
        x = 3.7 / x + 1.1;
    return x;
}

#define COUNT(name)                                                                                \
    REAL void *name(void *counter)                                                                 \
    {                                                                                              \
        for (uint64_t stop = cpu_ns() + budget_ns; cpu_ns() < stop;)                               \
            for (int i = 0; i < 300000; i++)                                                       \
                __atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);                      \
        return NULL;                                                                               \
    }
COUNT(shared_counters)
COUNT(padded_counters)

REAL long small_writes(int fd)
{
    long written = 0;
    for (int i = 0; i < 10000; i++)
        written += write(fd, "x", 1);
    return written;
}

static void *filled(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return memset(block, 1, bytes);
}

static struct Rec *sorted_runs(size_t count, uint64_t first_id)
{
    struct Rec *records = filled(count * sizeof *records);
    for (size_t i = 0; i < count; i++) {
        uint64_t run_start = i / RUN_LENGTH * RUN_LENGTH;
        records[i].id = first_id + run_start + i / 2;
        records[i].ts = i;
    }
    return records;
}

static struct Node *ring(size_t count)
{
    struct Node *nodes = filled(count * sizeof *nodes);
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % count];
    return nodes;
}

static uint8_t *make_flags(int shuffled)
{
    uint8_t *flags = filled(FLAGS);
    for (size_t i = 0; i < FLAGS; i++)
        flags[i] = shuffled ? (uint8_t)(rand() >> 8) : (uint8_t)(i >> 11);
    return flags;
}

static void on_two_threads(void *(*work)(void *), size_t distance)
{
    pthread_t other;
    pthread_create(&other, NULL, work, &counters[distance]);
    work(&counters[0]);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    budget_ns = argument(argc, argv, 2, 1500) * MS;

    if (!strcmp(name, "scan_records")) {
        struct Rec *records = sorted_runs(RECORDS, 0);
        REPEAT(scan_records(records, RECORDS));
    } else if (!strcmp(name, "scan_columns")) {
        uint64_t *id = filled(RECORDS * sizeof *id), *ts = filled(RECORDS * sizeof *ts);
        REPEAT(scan_columns(id, ts, RECORDS));
    } else if (!strcmp(name, "merge_records")) {
        struct Rec *a = sorted_runs(RECORDS / 4, 0),
                   *b = sorted_runs(RECORDS / 4, RUN_LENGTH / 2 - 1);
        struct Rec *out = filled(RECORDS / 2 * sizeof *out);
        REPEAT(merge_records(a, b, RECORDS / 4, out));
    } else if (!strcmp(name, "chase_far")) {
        struct Node *node = ring(8 << 20);
        REPEAT(node = chase_far(node));
    } else if (!strcmp(name, "chase_near")) {
        struct Node *node = ring(256);
        REPEAT(node = chase_near(node));
    } else if (!strcmp(name, "walk_columns")) {
        uint64_t *matrix = filled((size_t)SIDE * SIDE * sizeof *matrix);
        REPEAT(walk_columns(matrix, SIDE));
    } else if (!strcmp(name, "random_branches")) {
        uint8_t *flags = make_flags(1);
        REPEAT(random_branches(flags, FLAGS));
    } else if (!strcmp(name, "sorted_branches")) {
        uint8_t *flags = make_flags(0);
        REPEAT(sorted_branches(flags, FLAGS));
    } else if (!strcmp(name, "divide_chain")) {
        REPEAT(divide_chain(1.5 + (double)sink));
    } else if (!strcmp(name, "shared_counters")) {
        on_two_threads(shared_counters, 1);
    } else if (!strcmp(name, "padded_counters")) {
        on_two_threads(padded_counters, 16);
    } else if (!strcmp(name, "small_writes")) {
        int fd = open("/dev/null", O_WRONLY);
        REPEAT(small_writes(fd));
    } else {
        fprintf(stderr, "causes: no function named '%s'\n", name);
        return 2;
    }
    return 0;
}
