/* Compares the emulator with single-stepping, at random moments of a program.
 * Usage: emulator-check WINDOWS LENGTH DELAY_MS COMMAND...
 *
 * With a delay the emulator starts from the same registers and stack, but reads the rest of memory
 * that much later, as the recorder does. A window ends where the two paths part. Every other
 * window starts with the vector registers too. */
#include "tracee.h"

#include "base/random.h"
#include "collect/probe/thread_pointer.h"
#include "emulate/emulator.h"
#include "process/live_files.h"
#include "source/threads/vector_copy.h"

#include <inttypes.h>

enum {
    STACK_COPY = 8192,
    LONGEST_INSTRUCTION = 15
};

struct emulated {
    uint64_t pc, next_pc;
    bool transfers;
    struct step_effects step;
    struct registers after;
    struct slot_value flags, vectors[CHECKED_VECTORS];
};

struct emulation VECTOR(struct emulated);

struct score {
    uint64_t checked, wrong;
};

struct scores {
    uint64_t windows, instructions, unknown_addresses;
    struct score addresses, branches, values;
    bool shows_faults;
};

static bool read_memory(void *pid, uint64_t address, void *bytes, size_t size)
{
    return process_read(*(uint32_t *)pid, address, bytes, size) == size;
}

static void emulate(uint32_t pid, const struct registers *registers,
                    const struct vector_registers *vectors, struct overlay_source source,
                    size_t length, struct emulation *emulation)
{
    struct overlay *memory = overlay_new();
    struct emulator *emulator = emulator_new(memory);
    source.read = read_memory;
    source.context = &pid;
    source.most_reads = UINT32_MAX;
    overlay_start(memory, &source);
    emulator_start(emulator, registers, thread_pointer_find(pid, pid));
    if (vectors)
        emulator_set_vectors(emulator, vectors);
    emulation->count = 0;
    while (length-- && !overlay_is_full(memory)) {
        struct emulated done = {.pc = emulator_pc(emulator)};
        uint8_t bytes[LONGEST_INSTRUCTION];
        AUTO_FREE struct operation *operation =
            operation_decode(bytes, process_read(pid, done.pc, bytes, sizeof bytes));
        if (emulator_step(emulator, operation, &done.step) != STEP_DONE)
            break;
        done.next_pc = emulator_pc(emulator);
        done.transfers = operation->kind == OPERATION_BRANCH ||
                         operation->kind == OPERATION_RETURN || operation->is_indirect;
        emulator_save(emulator, &done.after);
        emulator_get(emulator, SLOT_FLAGS, &done.flags);
        for (unsigned i = 0; i < CHECKED_VECTORS; i++)
            emulator_get(emulator, SLOT_VECTORS + i, &done.vectors[i]);
        if (done.next_pc != done.pc)
            vector_push(emulation, done);
    }
    emulator_free(emulator);
    overlay_free(memory);
}

static bool values_agree(const struct emulated *done, const struct moment *after)
{
    bool agree = !((done->flags.words[0] ^ after->registers.flags) & done->flags.known);
    for (uint64_t rest = done->after.known; rest; rest &= rest - 1)
        agree &= done->after.value[__builtin_ctzll(rest)] ==
                 after->registers.value[__builtin_ctzll(rest)];
    for (size_t i = 0; i < CHECKED_VECTORS; i++)
        for (size_t at = 0; at < CHECKED_VECTOR_BYTES; at++)
            agree &= !(done->vectors[i].known >> at & 1) ||
                     done->vectors[i].bytes[at] == after->vectors[i][at];
    return agree;
}

static bool mark(struct score *score, bool is_right)
{
    score->checked++;
    score->wrong += !is_right;
    return is_right;
}

static void show_fault(pid_t pid, uint64_t pc)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = process_read((uint32_t)pid, pc, bytes, sizeof bytes);
    fprintf(stderr, "wrong result of the instruction that begins");
    for (size_t i = 0; i < size; i++)
        fprintf(stderr, " %02x", bytes[i]);
    fputc('\n', stderr);
}

static void compare(pid_t pid, const struct emulation *emulation, const struct moments *moments,
                    struct scores *scores)
{
    bool is_faultless = scores->shows_faults;
    scores->windows++;
    for (size_t i = 0; i < emulation->count && i + 1 < moments->count; i++) {
        const struct emulated *done = &emulation->items[i];
        const struct moment *before = &moments->items[i], *after = before + 1;
        scores->instructions++;
        scores->unknown_addresses += done->step.has_unknown_address;
        /* A push or a pop of memory makes two accesses. */
        if (before->address && done->step.access_count && !done->step.has_unknown_address)
            mark(&scores->addresses,
                 done->step.accesses[0].address == before->address ||
                     done->step.accesses[done->step.access_count - 1].address == before->address);
        if (!mark(&scores->values, values_agree(done, after)) && is_faultless) {
            show_fault(pid, done->pc);
            is_faultless = false;
        }
        if (done->transfers &&
            !mark(&scores->branches, done->next_pc == registers_pc(&after->registers)))
            return;
    }
}

static bool check_window(pid_t pid, size_t length, uint64_t delay, struct scores *scores)
{
    AUTO(vector_free) struct emulation emulation = {0};
    AUTO(vector_free) struct moments moments = {0};
    struct registers registers = tracee_registers(pid);
    /* A system call that the stop broke into is started anew, which no register shows. */
    uint16_t before = 0;
    process_read((uint32_t)pid, registers_pc(&registers) - sizeof before, &before, sizeof before);
    if (before == 0x050f)
        return true;
    uint8_t stack[STACK_COPY];
    struct overlay_source source = {.stack_address = registers_sp(&registers), .stack = stack};
    source.stack_size = process_read((uint32_t)pid, source.stack_address, stack, sizeof stack);
    struct vector_registers copy;
    const struct vector_registers *vectors =
        scores->windows % 2 && vector_copy_take((uint32_t)pid, &copy) ? &copy : NULL;
    if (!delay)
        emulate((uint32_t)pid, &registers, vectors, source, length, &emulation);
    tracee_step(pid, delay ? length : emulation.count + 1, &moments);
    if (delay && !tracee_run(pid, delay))
        return false;
    if (delay)
        emulate((uint32_t)pid, &registers, vectors, source, length, &emulation);
    compare(pid, &emulation, &moments, scores);
    return true;
}

static void print_score(const char *name, struct score score)
{
    printf("truth %s %" PRIu64 "\ntruth wrong_%s %" PRIu64 "\n", name, score.checked, name,
           score.wrong);
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        fputs("usage: emulator-check WINDOWS LENGTH DELAY_MS COMMAND...\n", stderr);
        return 2;
    }
    uint64_t windows = strtoull(argv[1], NULL, 10), length = strtoull(argv[2], NULL, 10);
    uint64_t delay = strtoull(argv[3], NULL, 10) * MILLISECOND;
    struct scores scores = {.shows_faults = !delay};
    struct random random = {1};
    pid_t pid = tracee_start(argv + 4);
    while (scores.windows < windows && tracee_run(pid, random_below(&random, 4 * MILLISECOND)) &&
           check_window(pid, length, delay, &scores))
        continue;
    tracee_end(pid);
    printf("truth windows %" PRIu64 "\ntruth instructions %" PRIu64
           "\ntruth unknown_addresses %" PRIu64 "\n",
           scores.windows, scores.instructions, scores.unknown_addresses);
    print_score("addresses", scores.addresses);
    print_score("branches", scores.branches);
    print_score("values", scores.values);
    return !scores.windows;
}
