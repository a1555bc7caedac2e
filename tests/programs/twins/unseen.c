/* The C loops that only score the rules. Never change a rule to suit one of them. */
#include "twins/twin.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

struct node {
    struct node *children[2];
    uint64_t key, value;
};

REAL uint64_t descend_tree(const struct node *root, uint64_t mask, uint64_t first, size_t count)
{
    uint64_t sum = 0;
    for (uint64_t i = first; i < first + count; i++) {
        uint64_t key = scramble(i + sum) & mask;
        for (const struct node *node = root; node; node = node->children[key > node->key])
            sum += node->value;
    }
    return sum;
}

static struct node *grow(struct node *nodes, uint64_t mask, uint64_t low, uint64_t high)
{
    if (low == high)
        return NULL;
    uint64_t key = (low + high) / 2;
    struct node *node = &nodes[key * 2654435761u & mask];
    *node = (struct node){{grow(nodes, mask, low, key), grow(nodes, mask, key + 1, high)}, key, 1};
    return node;
}

static void run_descend_tree(void)
{
    size_t depth = is_twin ? 9 : 22, size = (size_t)1 << depth, count = 100000;
    const struct node *root = grow(touched(size * sizeof *root), size - 1, 0, size - 1);
    uint64_t first = 0;
    MEASURE(count * depth, descend_tree(root, size - 1, first += count, count));
}

REAL double multiply_sparse(const uint32_t *columns, const float *values, const float *x, float *y,
                            size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        float sum = 0;
        for (size_t i = 8 * row; i < 8 * row + 8; i++)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
    return *y;
}

static void run_multiply_sparse(void)
{
    size_t rows = 1 << 19, width = is_twin ? 1 << 10 : 1 << 25;
    uint32_t *columns = touched(8 * rows * sizeof *columns);
    for (size_t i = 0; i < 8 * rows; i++)
        columns[i] = (uint32_t)(scramble(i) % width);
    float *values = touched(8 * rows * sizeof *values), *x = touched(width * sizeof *x),
          *y = touched(rows * sizeof *y);
    MEASURE(rows, multiply_sparse(columns, values, x, y, rows));
}

/* The rows are walked across, as a careless port from Fortran would. */
REAL double relax_across(const double *from, double *to, size_t side, size_t passes)
{
    while (passes--)
        for (size_t x = 1; x < side - 1; x++)
            for (size_t y = 1; y < side - 1; y++)
                to[y * side + x] = 0.5 * (from[(y - 1) * side + x] + from[(y + 1) * side + x]);
    return to[side];
}

static void run_relax_across(void)
{
    size_t most = 3000, side = is_twin ? 40 : most;
    double *from = touched(side * side * sizeof *from), *to = touched(side * side * sizeof *to);
    MEASURE(most * most, relax_across(from, to, side, most * most / side / side));
}

REAL size_t count_tokens(const char *text, size_t size)
{
    size_t score = 0;
    for (size_t i = 0; i < size;) {
        if (text[i] >= 'a') {
            while (i < size && text[i] >= 'a')
                i++;
            score += 3;
        } else if (text[i] >= '0') {
            while (i < size && text[i] >= '0' && text[i] <= '9')
                score += (size_t)text[i++];
        } else {
            i++;
        }
    }
    return score;
}

static void run_count_tokens(void)
{
    size_t size = 1 << 20;
    char *text = touched(size);
    for (size_t i = 0; i < size; i++)
        text[i] = "abcd 12 "[(is_twin ? i : scramble(i)) % 8];
    MEASURE(size, count_tokens(text, size));
}

REAL size_t count_escapes(size_t side, double scale)
{
    size_t steps = 0;
    for (size_t point = 0; point < side * side; point++) {
        double re = scale * (double)(point % side), im = scale * (double)(point % 7), x = 0, y = 0;
        for (int i = 0; i < 500 && x * x + y * y < 4; i++, steps++) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
    }
    return steps;
}

static void run_count_escapes(void)
{
    volatile size_t side = is_twin ? 4 : 100; /* or Clang moves the call out of the loop */
    MEASURE(side * side, count_escapes(side, 0.001));
}

REAL uint64_t hash_words(const uint64_t *words, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = scramble(hash + words[i]);
    return hash;
}

static void run_hash_words(void)
{
    size_t count = is_twin ? 4096 : 1 << 24;
    uint64_t *words = touched(count * sizeof *words);
    MEASURE(count, hash_words(words, count));
}

static struct {
    _Alignas(128) uint64_t value;
} tickets[2];
static volatile int is_over;

REAL uint64_t take_tickets(uint64_t *next)
{
    uint64_t sum = 0;
    for (int i = 0; i < 100000; i++) {
        uint64_t seen = __atomic_load_n(next, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(next, &seen, seen + 1, 0, __ATOMIC_ACQ_REL,
                                            __ATOMIC_RELAXED))
            sum++;
    }
    return sum;
}

static void *compete(void *next)
{
    while (!is_over)
        take_tickets(next);
    return NULL;
}

static void run_take_tickets(void)
{
    pthread_t other;
    pthread_create(&other, NULL, compete, &tickets[is_twin].value);
    MEASURE(100000, take_tickets(&tickets[0].value));
    is_over = 1;
    pthread_join(other, NULL);
}

REAL long read_in_pieces(int descriptor, char *bytes, size_t size, size_t piece)
{
    long got = 0;
    for (size_t at = 0; at < size; at += piece)
        got += read(descriptor, bytes + at, piece);
    return got;
}

static void run_read_in_pieces(void)
{
    size_t size = 1 << 16;
    char *bytes = touched(size);
    int descriptor = open("/dev/zero", O_RDONLY);
    MEASURE(size, read_in_pieces(descriptor, bytes, size, is_twin ? size : 8));
}

int main(int argc, char **argv)
{
    static const struct twin_case cases[] = {
        CASE(descend_tree),  CASE(multiply_sparse), CASE(relax_across), CASE(count_tokens),
        CASE(count_escapes), CASE(hash_words),      CASE(take_tickets), CASE(read_in_pieces)};
    return run_case(argc, argv, cases, sizeof cases / sizeof *cases);
}
