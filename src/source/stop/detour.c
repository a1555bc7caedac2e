#include "source/stop/detour.h"

#include "source/stop/routine.h"

#include <assert.h>
#include <string.h>

enum {
    STACK_ALIGNMENT = 16
};

static struct tracee tracee_of(const struct detour *detour, uint32_t tid)
{
    return (struct tracee){tid, detour->home.machine};
}

static uint64_t push(struct detour *detour, const void *bytes, size_t size)
{
    assert(detour->used + size <= DETOUR_BYTES);
    detour->used += size;
    memcpy(detour->bytes + DETOUR_BYTES - detour->used, bytes, size);
    return detour->top - detour->used;
}

static uint64_t push_words(struct detour *detour, uint64_t words[ROUTINE_STEP_WORDS])
{
    return push(detour, words, tracee_pack_words(tracee_of(detour, 0), words, ROUTINE_STEP_WORDS));
}

static uint64_t saved_at(const struct detour *detour)
{
    return detour->top - ROUTINE_STEP_WORDS * tracee_word_size(tracee_of(detour, 0));
}

void detour_open(struct detour *detour, const struct stopped_registers *home)
{
    struct registers registers = stopped_registers_numbered(home);
    struct call next = stopped_next_call(home);
    const uint64_t *held = next.arguments;
    *detour = (struct detour){.home = *home, .top = registers_sp(&registers) - ROUTINE_RED_ZONE};
    uint64_t saved =
        push_words(detour, (uint64_t[]){(uint64_t)next.number, held[0], held[1], held[2], held[3],
                                        held[4], held[5], registers.flags, registers_pc(&registers),
                                        registers_sp(&registers)});
    /* x86 returns a result in place of the number, AArch64 in place of the first argument. */
    detour->result_at = saved + (home->machine == MACHINE_AARCH64 ? sizeof(uint64_t) : 0);
}

uint64_t detour_put(struct detour *detour, const void *bytes, size_t size)
{
    detour->used += -size % STACK_ALIGNMENT;
    return push(detour, bytes, size);
}

void detour_add(struct detour *detour, const struct call *call, int64_t least, uint64_t sum)
{
    assert(detour->step_count < DETOUR_STEPS);
    detour->steps[detour->step_count++] = (struct detour_step){*call, least, sum};
}

bool detour_begin(struct detour *detour, uint32_t tid)
{
    struct tracee tracee = tracee_of(detour, tid);
    uint64_t never = UINT64_MAX >> (65 - 8 * tracee_word_size(tracee));
    uint64_t discarded = detour_put(detour, &(uint64_t){0}, sizeof discarded), sp = 0;
    for (size_t i = detour->step_count; i--;) {
        const struct detour_step *step = &detour->steps[i];
        const uint64_t *given = step->call.arguments;
        uint64_t sum = step->sum == DETOUR_NEXT_ARGUMENT ? sp + tracee_word_size(tracee)
                       : step->sum == DETOUR_INSTEAD     ? 0
                       : step->sum                       ? step->sum
                                                         : discarded;
        uint64_t least = sp || !sum ? (uint64_t)step->least : never;
        sp = push_words(detour,
                        (uint64_t[]){(uint64_t)step->call.number, given[0], given[1], given[2],
                                     given[3], given[4], given[5], sum, least, saved_at(detour)});
    }
    uint64_t pc = detour->room ? routine_install_at(tracee, detour->room) : routine_install(tracee);
    struct stopped_registers registers = detour->home;
    stopped_jump(&registers, pc, sp);
    return pc && sp &&
           tracee_write(tracee, sp, detour->bytes + DETOUR_BYTES - detour->used, detour->used) &&
           stopped_registers_write(tid, &registers);
}

void detour_hide(uint32_t tid, struct registers *registers)
{
    struct tracee tracee = {tid, registers->machine};
    uint64_t saved =
        routine_saved_registers(tracee, registers_pc(registers), registers_sp(registers));
    uint64_t home[2];
    if (saved &&
        tracee_read_words(tracee, saved + ROUTINE_SAVED_PC * tracee_word_size(tracee), home, 2)) {
        registers_set(registers, machine_pc_register(tracee.machine), home[0]);
        registers_set(registers, machine_sp_register(tracee.machine), home[1]);
    }
}
