#include "contention.h"

#include "capture.h"
#include "script.h"

#include <pthread.h>
#include <string.h>

enum {
    INDEX_BITS = 16,
    LONGEST_PROBE = 32,
    MOST_FIRST_USES = 1 << (FIRST_USE_BITS - 1),
    WAITER_BITS = 16,
    TICK_NS = 64,
};

struct lock_slot {
    _Alignas(64) uintptr_t key;
    /* The low bits count the waiters. The rest, in ticks, is such that waiters * now less it is the
     * waiting that has accrued. Being one word it needs no lock, whose holder could be preempted.
     */
    _Atomic uint64_t state;
    _Atomic uint64_t released_at;
    _Atomic uint32_t releaser;
    uint32_t index; /* in the area's locks, and among the slots */
    _Atomic uint64_t barrier_debt_ns;
    capture_budget budget;
};

struct mapped_array contention_slots = {.item_size = sizeof(struct lock_slot), .most = AGENT_LOCKS};
_Atomic uint32_t contention_hints[1 << HINT_BITS];
_Atomic uintptr_t contention_seen[1 << FIRST_USE_BITS];
static _Atomic uint32_t first_uses;
static _Atomic uint16_t indexes[1 << INDEX_BITS]; /* of slots, plus one, by the hash of the lock */
static _Atomic bool has_slots;

static PER_THREAD struct lock_wait {
    struct lock_slot *slot; /* NULL when the thread is not waiting */
    uintptr_t address;
    uint64_t start;
} wait;

void contention_note_first_use(const volatile void *lock)
{
    size_t at = lock_hash(lock, FIRST_USE_BITS);
    for (; atomic_load_explicit(&first_uses, memory_order_relaxed) < MOST_FIRST_USES;
         at = (at + 1) % (1 << FIRST_USE_BITS)) {
        uintptr_t found = contention_seen[at];
        if (!found &&
            atomic_compare_exchange_strong(&contention_seen[at], &found, (uintptr_t)lock)) {
            first_uses++;
            struct agent_lock_event event = {.address = (uintptr_t)lock};
            capture_stack(RECORD_LOCK_FIRST_USE, &event, sizeof event, agent_monotonic());
            return;
        }
        if (found == (uintptr_t)lock)
            return;
    }
}

static struct agent_lock *totals_of(const struct lock_slot *slot)
{
    return mapped_array_at(&channel_locks, slot->index);
}

static bool can_reach(uint32_t index)
{
    return mapped_array_reach(&channel_locks, index) &&
           mapped_array_reach(&contention_slots, index);
}

/* AGENT_LOCKS when there is no room. */
static uint32_t claim_index(void)
{
    for (uint32_t index = 0; area->free_locks && index < area->lock_count && can_reach(index);
         index++) {
        struct agent_lock *totals = mapped_array_at(&channel_locks, index);
        if (totals->is_free && atomic_exchange(&totals->is_free, false)) {
            area->free_locks--;
            return index;
        }
    }
    uint32_t index = area->lock_count;
    do {
        if (!can_reach(index))
            return AGENT_LOCKS;
    } while (!atomic_compare_exchange_weak(&area->lock_count, &index, index + 1));
    return index;
}

/* Returns its index plus one, or 0 when there is no room. */
static uint16_t new_slot(uintptr_t key)
{
    uint32_t index = claim_index();
    if (index == AGENT_LOCKS)
        return 0;
    *(struct lock_slot *)mapped_array_at(&contention_slots, index) =
        (struct lock_slot){.key = key, .index = index};
    has_slots = true;
    return (uint16_t)(index + 1);
}

/* Memory that is reused for a lock of another kind gets another slot. */
static struct lock_slot *slot_of(const volatile void *lock, enum lock_kind kind, bool create)
{
    uintptr_t key = (uintptr_t)lock << 3 | kind;
    uint16_t made = 0;
    for (size_t i = 0, at = lock_hash(lock, INDEX_BITS); i < LONGEST_PROBE; i++) {
        _Atomic uint16_t *entry = &indexes[(at + i) % (1 << INDEX_BITS)];
        uint16_t found = *entry;
        if (!found && create && !made)
            made = new_slot(key);
        if (!found && !made)
            return NULL;
        if (!found && atomic_compare_exchange_strong(entry, &found, made)) {
            struct lock_slot *slot = mapped_array_at(&contention_slots, made - 1U);
            totals_of(slot)->pid = channel_pid();
            totals_of(slot)->address = (uintptr_t)lock;
            totals_of(slot)->kind = kind;
            return slot;
        }
        struct lock_slot *slot = mapped_array_at(&contention_slots, found - 1U);
        if (slot->key == key)
            return slot;
    }
    return NULL;
}

static uint64_t waiters_in(uint64_t state)
{
    return state % (1 << WAITER_BITS);
}

/* In ticks. Less than nothing where another thread read the clock later but came first. */
static uint64_t accrued_in(uint64_t state, uint64_t now)
{
    int64_t accrued =
        (int64_t)((waiters_in(state) * (now / TICK_NS) - (state >> WAITER_BITS)) << WAITER_BITS);
    return accrued > 0 ? (uint64_t)accrued >> WAITER_BITS : 0;
}

static uint64_t state_of(uint64_t waiters, uint64_t accrued, uint64_t now)
{
    return (waiters * (now / TICK_NS) - accrued) << WAITER_BITS | waiters_in(waiters);
}

/* Withdraws the thread from its lock, and notes in `event` who ended its wait. */
static struct lock_slot *stop_waiting(uint64_t now, struct agent_lock_event *event)
{
    struct lock_slot *slot = wait.slot;
    wait.slot = NULL;
    event->woken_ns = slot->released_at;
    bool released = event->woken_ns > wait.start;
    event->waker = released ? slot->releaser : 0;
    /* What it waited since the last release was nobody's doing. */
    uint64_t since = released ? event->woken_ns : wait.start;
    uint64_t own = now > since ? now / TICK_NS - since / TICK_NS : 0;
    uint64_t state = slot->state, after;
    do {
        uint64_t others = waiters_in(state) - 1, accrued = accrued_in(state, now);
        after = state_of(others, others && accrued > own ? accrued - own : 0, now);
    } while (!atomic_compare_exchange_weak(&slot->state, &state, after));
    totals_of(slot)->waiters--;
    contention_hints[lock_hash((void *)wait.address, HINT_BITS)]--;
    return slot;
}

/* glibc notes the owner of a mutex and the writer of a rwlock. */
static uint32_t owner_of(const volatile void *lock, enum lock_kind kind)
{
    if (kind == LOCK_RWLOCK)
        return (uint32_t)((const volatile pthread_rwlock_t *)lock)->__data.__cur_writer;
    return (uint32_t)((const volatile pthread_mutex_t *)lock)->__data.__owner;
}

void contention_note_holder(const volatile void *lock, enum lock_kind kind)
{
    struct lock_slot *slot =
        kind == LOCK_MUTEX || kind == LOCK_RWLOCK ? slot_of(lock, kind, false) : NULL;
    /* Read again, for a newer holder may have been written over. */
    for (uint32_t owner; slot && totals_of(slot)->holder != (owner = owner_of(lock, kind));)
        totals_of(slot)->holder = owner;
}

void contention_wait_begin(const volatile void *lock, enum lock_kind kind)
{
    /* A longjmp out of a signal handler leaves a wait without its end. */
    if (wait.slot)
        contention_wait_end(false);
    if (area->paused || script_owns_lock(lock))
        return;
    struct lock_slot *slot = slot_of(lock, kind, true);
    if (!slot) {
        area->lost_locks++;
        return;
    }
    uint64_t now = agent_monotonic();
    slot->state += state_of(1, 0, now);
    totals_of(slot)->waiters++;
    contention_hints[lock_hash(lock, HINT_BITS)]++;
    wait = (struct lock_wait){slot, (uintptr_t)lock, now};
    contention_note_holder(lock, kind);
}

void contention_wait_end(bool succeeded)
{
    if (!wait.slot)
        return;
    uint64_t now = agent_monotonic();
    struct agent_lock_event event = {.address = wait.address, .weight_ns = now - wait.start};
    struct lock_slot *slot = stop_waiting(now, &event);
    event.lock = slot->index;
    event.waker = succeeded ? event.waker : 0;
    if (area->paused)
        return;

    struct agent_lock *totals = totals_of(slot);
    totals->waits++;
    totals->wait_ns += event.weight_ns;
    uint64_t longest = totals->longest_ns;
    while (longest < event.weight_ns &&
           !atomic_compare_exchange_weak(&totals->longest_ns, &longest, event.weight_ns))
        continue;
    if (capture_is_due(&slot->budget, &event.weight_ns, now))
        capture_stack(RECORD_LOCK_WAITED, &event, sizeof event, now);
}

static uint64_t take_accrued(struct lock_slot *slot, enum release release, uint64_t now)
{
    uint64_t state = slot->state, taken;
    do {
        if (!waiters_in(state))
            return 0;
        taken = accrued_in(state, now) / (release == RELEASE_ONE ? waiters_in(state) : 1);
    } while (!atomic_compare_exchange_weak(&slot->state, &state, state + (taken << WAITER_BITS)));
    slot->releaser = channel_tid();
    slot->released_at = now;
    return taken * TICK_NS;
}

static void charge(struct lock_slot *slot, uintptr_t address, uint64_t weight_ns, uint64_t now)
{
    if (!weight_ns || area->paused || !capture_is_due(&slot->budget, &weight_ns, now))
        return;
    struct agent_lock_event event = {
        .address = address, .weight_ns = weight_ns, .lock = slot->index};
    capture_stack(RECORD_LOCK_RELEASED, &event, sizeof event, now);
}

void contention_charge(const volatile void *lock, enum lock_kind kind, enum release release)
{
    struct lock_slot *slot = slot_of(lock, kind, false);
    if (!slot || !waiters_in(slot->state))
        return;
    totals_of(slot)->holder = 0;
    uint64_t now = agent_monotonic();
    charge(slot, (uintptr_t)lock, take_accrued(slot, release, now), now);
}

void contention_barrier_begin(const volatile void *barrier)
{
    struct lock_slot *slot = slot_of(barrier, LOCK_BARRIER, false);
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
    struct lock_slot *slot = stop_waiting(now, &(struct agent_lock_event){0});
    charge(slot, wait.address, atomic_exchange(&slot->barrier_debt_ns, 0), now);
}

void contention_forget(void)
{
    wait.slot = NULL;
    /* The tables are large, and in most processes untouched. */
    if (atomic_exchange(&has_slots, false)) {
        memset(indexes, 0, sizeof indexes);
        memset(contention_hints, 0, sizeof contention_hints);
    }
}
