#include "collect/calls/inject/space.h"

#include "collect/calls/inject/allowance.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE UINT64_C(4096)
#define FIRST_VIEW (UINT64_C(2) << 20)

struct counting_space *space_open(const struct remote *remote)
{
    uint64_t allowance = allowance_for_counts(remote->tid), address;
    uint64_t size = LESSER(FIRST_VIEW, allowance) & ~(PAGE - 1);
    AUTO_CLOSE int file = remote_map_new_file(remote, size, &address);
    struct arena *arena = file < 0 ? NULL : arena_open(file, address);
    return arena ? space_fork(&(struct counting_space){.arena = arena},
                              (struct arena_view){address, size, size})
                 : NULL;
}

struct counting_space *space_fork(const struct counting_space *parent, struct arena_view view)
{
    struct counting_space space = {parent->arena, view, .users = 1};
    space.arena->users++;
    return xmemdup(&space, sizeof space);
}

struct counting_space *space_hold(struct counting_space *space)
{
    space->users++;
    return space;
}

bool space_release(struct counting_space *space)
{
    if (--space->users)
        return false;
    bool is_last = --space->arena->users == 0;
    if (is_last)
        arena_close(space->arena);
    free(space);
    return is_last;
}

bool space_reach(struct counting_space *space, const struct remote *remote, uint64_t size)
{
    struct arena_view old = space->view;
    if (size <= old.size)
        return true;
    uint64_t allowance = allowance_for_counts(remote->tid);
    uint64_t wanted = GREATER(size + PAGE, 4 * old.size),
             left = allowance - LESSER(allowance, old.total);
    uint64_t granted = LESSER(wanted, left) & ~(PAGE - 1);
    if (granted < size || thread_is_sandboxed(remote->tid))
        return false;
    /* With an old size of 0, this maps the file again and needs no descriptor. */
    int64_t address = remote_system_call(
        remote, SYS_mremap, (uint64_t[6]){space->arena->address, 0, granted, MREMAP_MAYMOVE});
    if (address > 0)
        space->view = (struct arena_view){(uint64_t)address, granted, old.total + granted};
    return address > 0;
}
