#include "record/count/tallies.h"

#include "source/procfs.h"

#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_SLOT offsetof(struct tally_block, slots)

/* A program that root started may have become another user. */
static void hand_over(int segment, uint32_t tid)
{
    AUTO_FREE char *users = geteuid() == 0 ? procfs_status_text(tid, "Uid") : NULL;
    const char *effective = users ? strchr(users, '\t') : NULL;
    struct shmid_ds status;
    if (effective && shmctl(segment, IPC_STAT, &status) == 0) {
        status.shm_perm.uid = (uid_t)strtoul(effective, NULL, 10);
        shmctl(segment, IPC_SET, &status);
    }
}

static bool add_block(struct shared_tallies *tallies, struct remote *remote, uint64_t address)
{
    int segment = shmget(IPC_PRIVATE, sizeof(struct tally_block), 0600 | SHM_NORESERVE);
    if (segment < 0)
        return false;
    struct tally_block *block = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    if ((intptr_t)block == -1)
        return false;
    block->magic = TALLY_MAGIC;
    block->used = FIRST_SLOT;
    hand_over(segment, remote->tid);
    int64_t result = remote_call(
        remote, SYS_shmat, (uint64_t[6]){(uint64_t)segment, address, address ? SHM_REMAP : 0});
    /* In another IPC namespace, the number may be that of the program's own memory. */
    struct shmid_ds status;
    if (result > 0 && shmctl(segment, IPC_STAT, &status) == 0 && status.shm_nattch > 1) {
        vector_push(tallies, (struct shared_tally){block, .address = (uint64_t)result});
        return true;
    }
    shmdt(block);
    return false;
}

bool tallies_give(struct shared_tallies *tallies, struct remote *remote, uint64_t address)
{
    size_t index = 0;
    while (index < tallies->count && tallies->items[index].tid)
        index++;
    if (index == tallies->count && !add_block(tallies, remote, address))
        return false;
    tallies->items[index].tid = remote->tid;
    return remote_set_gs(remote, tallies->items[index].address);
}

static void tell(struct shared_tally *tally, const struct news_desk *desk, uint32_t pid)
{
    AUTO(vector_free) struct VECTOR(struct tally_slot) calls = {0};
    const volatile struct tally_block *block = tally->block;
    uint64_t used = (block->used - FIRST_SLOT) / sizeof *block->slots;
    if (block->magic != TALLY_MAGIC)
        news_send_inexact(desk, "the program overwrote the counts");
    else if (used > TALLY_SLOTS)
        news_send_inexact(desk, "a thread had more than 500,000 pairs of call site and callee");
    for (size_t i = 0; i < LESSER(used, TALLY_SLOTS); i++) {
        if (i == tally->told.count)
            vector_push(&tally->told, 0);
        uint64_t count = block->slots[i].count;
        if (count <= tally->told.items[i])
            continue;
        vector_push(&calls, (struct tally_slot){0, block->slots[i].function, block->slots[i].caller,
                                                count - tally->told.items[i]});
        tally->told.items[i] = count;
    }
    if (calls.count)
        news_send(desk, pid, tally->tid, &(struct news){NEWS_CALLS, .call_count = calls.count},
                  calls.items);
}

void tallies_take_back(struct shared_tallies *tallies, const struct news_desk *desk, uint32_t pid,
                       uint32_t tid)
{
    vector_for_each (tally, tallies)
        if (tally->tid == tid) {
            tell(tally, desk, pid);
            tally->tid = 0;
        }
}

void tallies_tell(struct shared_tallies *tallies, const struct news_desk *desk, uint32_t pid)
{
    vector_for_each (tally, tallies)
        if (tally->tid)
            tell(tally, desk, pid);
}

void shared_tallies_free(struct shared_tallies *tallies)
{
    vector_for_each (tally, tallies) {
        shmdt(tally->block);
        vector_free(&tally->told);
    }
    vector_free(tallies);
}
