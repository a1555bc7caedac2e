/* The C loops on which the rules were worked out. */
#include "twins/twin.h"

#include <pthread.h>
#include <sys/mman.h>

struct slot {
    uint64_t key, value;
};

REAL uint64_t hash_probe(const struct slot *table, size_t mask, uint64_t first, size_t count)
{
    uint64_t sum = 0;
    for (uint64_t key = first; key < first + count; key++) {
        const struct slot *slot = &table[scramble(key) & mask];
        sum += slot->key == key ? 1 : slot->value;
    }
    return sum;
}

static void run_hash_probe(void)
{
    size_t size = is_twin ? 1 << 10 : 1 << 24, count = 1 << 20;
    struct slot *table = touched(size * sizeof *table);
    uint64_t first = 1;
    MEASURE(count, hash_probe(table, size - 1, first += count, count));
}

struct particle {
    double x, velocity;
    double mass, charge, spin[3];
    char label[40];
};

REAL double move_particles(struct particle *particles, size_t count, size_t passes)
{
    while (passes--)
        for (size_t i = 0; i < count; i++)
            particles[i].x += particles[i].velocity;
    return particles->x;
}

static void run_move_particles(void)
{
    size_t all = 1 << 21, count = is_twin ? 256 : all;
    struct particle *particles = touched(count * sizeof *particles);
    MEASURE(all, move_particles(particles, count, all / count));
}

REAL double multiply_naively(size_t side, double (*a)[side], double (*b)[side], size_t row,
                             size_t passes)
{
    double total = 0;
    while (passes--)
        for (size_t j = 0; j < side; j++)
            for (size_t k = 0; k < side; k++)
                total += a[row][k] * b[k][j];
    return total;
}

static void run_multiply_naively(void)
{
    size_t most = 4000, side = is_twin ? 40 : most, bytes = side * side * sizeof(double);
    void *a = touched(bytes), *b = touched(bytes);
    MEASURE(most * most, multiply_naively(side, a, b, 1, most * most / side / side));
}

REAL uint32_t checksum_bytes(const uint32_t *table, const uint8_t *bytes, size_t count,
                             size_t passes)
{
    uint32_t sum = 1;
    while (passes--)
        for (size_t i = 0; i < count; i++)
            sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
    return sum;
}

/* It streams through much memory, but far more slowly than memory could. */
static void run_checksum_bytes(void)
{
    size_t all = 1 << 26, count = is_twin ? 4096 : all;
    uint32_t table[256];
    for (size_t i = 0; i < 256; i++)
        table[i] = (uint32_t)scramble(i + 1);
    uint8_t *bytes = touched(count);
    MEASURE(all, checksum_bytes(table, bytes, count, all / count));
}

enum {
    BLOCK = 32
};

REAL float blur_in_blocks(float *image, size_t blocks, size_t passes)
{
    while (passes--)
        for (float *block = image; block < image + blocks * BLOCK * BLOCK; block += BLOCK * BLOCK)
            for (int round = 0; round < 200; round++)
                for (size_t i = 0; i < BLOCK * BLOCK; i++)
                    block[i] = block[i] * 0.5f + 1;
    return *image;
}

/* Its addresses span much memory, but each block is reused while it is in level 1. */
static void run_blur_in_blocks(void)
{
    size_t all = 1 << 13, blocks = is_twin ? 1 : all;
    float *image = touched(blocks * BLOCK * BLOCK * sizeof *image);
    MEASURE(all, blur_in_blocks(image, blocks, all / blocks));
}

REAL uint64_t interpret(const uint8_t *code, size_t count)
{
    uint64_t a = 1, b = 2;
    for (size_t i = 0; i < count; i++) {
        switch (code[i]) {
        case 0:
            a += b;
            break;
        case 1:
            b ^= a;
            break;
        case 2:
            a = a << 1 | 1;
            break;
        case 3:
            b -= 7;
            break;
        case 4:
            a *= 3;
            break;
        default:
            b = b >> 1 ^ i;
        }
    }
    return a + b;
}

static void run_interpret(void)
{
    size_t count = 1 << 20;
    uint8_t *code = touched(count);
    for (size_t i = 0; i < count; i++)
        code[i] = (uint8_t)((is_twin ? i : scramble(i)) % 6);
    MEASURE(count, interpret(code, count));
}

struct traffic {
    _Alignas(128) uint64_t sent;
    uint64_t received;
    _Alignas(128) uint64_t received_apart;
};

static struct traffic traffic;
static volatile int is_over;

REAL uint64_t count_traffic(uint64_t *counter)
{
    for (int i = 0; i < 100000; i++)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return 0;
}

static void *receive(void *counter)
{
    while (!is_over)
        count_traffic(counter);
    return NULL;
}

static void run_count_traffic(void)
{
    pthread_t other;
    pthread_create(&other, NULL, receive, is_twin ? &traffic.received_apart : &traffic.received);
    MEASURE(100000, count_traffic(&traffic.sent));
    is_over = 1;
    pthread_join(other, NULL);
}

REAL char fill_fresh_pages(char *reused, size_t bytes)
{
    char *block =
        reused ? reused
               : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < bytes; i += 512)
        block[i] = 1;
    if (!reused)
        munmap(block, bytes);
    return 0;
}

static void run_fill_fresh_pages(void)
{
    size_t bytes = 1 << 20;
    char *reused = is_twin ? touched(bytes) : NULL;
    MEASURE(bytes, fill_fresh_pages(reused, bytes));
}

int main(int argc, char **argv)
{
    static const struct twin_case cases[] = {
        CASE(hash_probe),     CASE(move_particles), CASE(multiply_naively), CASE(checksum_bytes),
        CASE(blur_in_blocks), CASE(interpret),      CASE(count_traffic),    CASE(fill_fresh_pages)};
    return run_case(argc, argv, cases, sizeof cases / sizeof *cases);
}
