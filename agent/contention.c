#include "contention.h"

#include "capture.h"

#include <sched.h>
#include <string.h>

enum {
    SLOT_BITS = 16,
    LONGEST_PROBE = 32,
    MOST_FIRST_USES = 1 << (FIRST_USE_BITS - 1),
    SPINS_BEFORE_YIELD = 200,
    MOST_TRIES = 2000,
};

/* What this process knows of one contended lock. Its totals are in the shared area. */
struct slot {
    _Alignas(64) _Atomic uintptr_t key;
    _Atomic bool held; /* guards the rest but `waiters`, which must never be missed */
    _Atomic uint32_t waiters;
    uint32_t totals; /* index in the area's locks, plus one */
    uint32_t releaser;
    uint64_t accrued_ns, accrued_until, released_at;
    _Atomic uint64_t barrier_debt_ns;
    capture_budget budget;
};

_Atomic uint32_t contention_hints[1 << HINT_BITS];
_Atomic uintptr_t contention_seen[1 << FIRST_USE_BITS];
static _Atomic uint32_t first_uses, slots_used;
static struct slot slots[1 << SLOT_BITS];

static PER_THREAD struct wait {
    struct slot *slot; /* NULL when the thread is not waiting */
    uintptr_t address;
    uint64_t start;
} wait;

/* Set while it holds a slot, for a signal handler may post a semaphore. */
static PER_THREAD volatile bool inside;

void contention_note_first_use(const volatile void *lock)
{
    size_t at = lock_hash(lock, FIRST_USE_BITS);
    for (; atomic_load_explicit(&first_uses, memory_order_relaxed) < MOST_FIRST_USES;
         at = (at + 1) % (1 << FIRST_USE_BITS)) {
        uintptr_t found = contention_seen[at];
        if (!found &&
            atomic_compare_exchange_strong(&contention_seen[at], &found, (uintptr_t)lock)) {
            first_uses++;
            capture_stack(RECORD_LOCK_FIRST_USE,
                          &(struct agent_lock_event){.address = (uintptr_t)lock},
                          agent_monotonic());
            return;
        }
        if (found == (uintptr_t)lock)
            return;
    }
}

/* Memory that is reused for a lock of another kind gets another slot. */
static struct slot *slot_of(const volatile void *lock, enum lock_kind kind, bool create)
{
    uintptr_t key = (uintptr_t)lock << 3 | kind;
    for (size_t i = 0, at = lock_hash(lock, SLOT_BITS); i < LONGEST_PROBE; i++) {
        struct slot *slot = &slots[(at + i) % (1 << SLOT_BITS)];
        uintptr_t found = slot->key;
        if (!found && create && atomic_compare_exchange_strong(&slot->key, &found, key)) {
            slots_used++;
            return slot;
        }
        if (!found || found == key)
            return found ? slot : NULL;
    }
    return NULL;
}

/* Gives up in the end, since a thread of higher priority could spin here for ever. */
static bool slot_hold(struct slot *slot)
{
    if (inside)
        return false;
    inside = true;
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        if (!slot->held && !atomic_exchange_explicit(&slot->held, true, memory_order_acquire))
            return true;
        if (tries > SPINS_BEFORE_YIELD)
            sched_yield();
    }
    inside = false;
    return false;
}

static void slot_let_go(struct slot *slot)
{
    atomic_store_explicit(&slot->held, false, memory_order_release);
    inside = false;
}

static void accrue(struct slot *slot, uint64_t now)
{
    if (now <= slot->accrued_until)
        return;
    slot->accrued_ns += slot->waiters * (now - slot->accrued_until);
    slot->accrued_until = now;
}

static void claim_totals(struct slot *slot, const volatile void *lock, enum lock_kind kind)
{
    uint32_t index = area->lock_count < AGENT_LOCKS ? area->lock_count++ : AGENT_LOCKS;
    if (index >= AGENT_LOCKS)
        return;
    area->locks[index].pid = channel_pid();
    area->locks[index].address = (uintptr_t)lock;
    area->locks[index].kind = kind;
    slot->totals = index + 1;
}

/* Withdraws the thread from its lock, and notes in `event` who ended its wait. */
static struct slot *stop_waiting(uint64_t now, struct agent_lock_event *event)
{
    struct slot *slot = wait.slot;
    wait.slot = NULL;
    bool held = slot_hold(slot);
    if (held) {
        accrue(slot, now);
        bool released = slot->released_at > wait.start;
        /* What it waited since the last release was nobody's doing. */
        uint64_t since = released ? slot->released_at : wait.start;
        uint64_t own = now > since ? now - since : 0;
        slot->accrued_ns -= slot->waiters == 1 || own > slot->accrued_ns ? slot->accrued_ns : own;
        event->waker = released ? slot->releaser : 0;
        event->woken_ns = slot->released_at;
    }
    slot->waiters--;
    area->locks[slot->totals - 1].waiters--;
    contention_hints[lock_hash((void *)wait.address, HINT_BITS)]--;
    if (held)
        slot_let_go(slot);
    return slot;
}

void contention_wait_begin(const volatile void *lock, enum lock_kind kind)
{
    /* A longjmp out of a signal handler leaves a wait without its end. */
    if (wait.slot)
        contention_wait_end(false);
    if (area->paused)
        return;
    struct slot *slot = slot_of(lock, kind, true);
    uint64_t now = agent_monotonic();
    if (slot && slot_hold(slot)) {
        if (!slot->totals)
            claim_totals(slot, lock, kind);
        if (slot->totals) {
            accrue(slot, now);
            slot->waiters++;
            area->locks[slot->totals - 1].waiters++;
            contention_hints[lock_hash(lock, HINT_BITS)]++;
            wait = (struct wait){slot, (uintptr_t)lock, now};
        }
        slot_let_go(slot);
    }
    if (!wait.slot)
        area->lost_locks++;
}

void contention_wait_end(bool succeeded)
{
    if (!wait.slot)
        return;
    uint64_t now = agent_monotonic();
    struct agent_lock_event event = {.address = wait.address, .weight_ns = now - wait.start};
    struct slot *slot = stop_waiting(now, &event);
    event.lock = slot->totals - 1;
    event.waker = succeeded ? event.waker : 0;
    if (area->paused)
        return;

    struct agent_lock *totals = &area->locks[event.lock];
    totals->waits++;
    totals->wait_ns += event.weight_ns;
    uint64_t longest = totals->longest_ns;
    while (longest < event.weight_ns &&
           !atomic_compare_exchange_weak(&totals->longest_ns, &longest, event.weight_ns))
        continue;
    if (capture_is_due(&slot->budget, &event.weight_ns, now))
        capture_stack(RECORD_LOCK_WAITED, &event, now);
}

static uint64_t take_accrued(struct slot *slot, enum release release, uint64_t now)
{
    if (!slot || !slot->waiters || !slot_hold(slot))
        return 0;
    accrue(slot, now);
    uint32_t waiters = slot->waiters;
    uint64_t taken = slot->accrued_ns / (release == RELEASE_ONE && waiters ? waiters : 1);
    slot->accrued_ns -= taken;
    slot->released_at = now;
    slot->releaser = channel_tid();
    slot_let_go(slot);
    return taken;
}

static void charge(struct slot *slot, uintptr_t address, uint64_t weight_ns, uint64_t now)
{
    if (!weight_ns || area->paused || !capture_is_due(&slot->budget, &weight_ns, now))
        return;
    struct agent_lock_event event = {
        .address = address, .weight_ns = weight_ns, .lock = slot->totals - 1};
    capture_stack(RECORD_LOCK_RELEASED, &event, now);
}

void contention_charge(const volatile void *lock, enum lock_kind kind, enum release release)
{
    struct slot *slot = slot_of(lock, kind, false);
    if (!slot || !slot->waiters)
        return;
    uint64_t now = agent_monotonic();
    charge(slot, (uintptr_t)lock, take_accrued(slot, release, now), now);
}

void contention_barrier_begin(const volatile void *barrier)
{
    struct slot *slot = slot_of(barrier, LOCK_BARRIER, false);
    if (slot)
        slot->barrier_debt_ns += take_accrued(slot, RELEASE_ALL, agent_monotonic());
    contention_wait_begin(barrier, LOCK_BARRIER);
}

void contention_barrier_end(bool came_last)
{
    if (!came_last || !wait.slot) {
        contention_wait_end(true);
        return;
    }
    uint64_t now = agent_monotonic();
    struct slot *slot = stop_waiting(now, &(struct agent_lock_event){0});
    charge(slot, wait.address, atomic_exchange(&slot->barrier_debt_ns, 0), now);
}

void contention_forget(void)
{
    wait.slot = NULL;
    /* The tables are large, and in most processes untouched. */
    if (atomic_exchange(&slots_used, 0)) {
        for (struct slot *slot = slots; slot < slots + (1 << SLOT_BITS); slot++)
            if (slot->key)
                memset(slot, 0, sizeof *slot);
        memset(contention_hints, 0, sizeof contention_hints);
    }
}
