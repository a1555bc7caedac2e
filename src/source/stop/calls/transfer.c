#include "source/stop/calls/transfer.h"

#include "base/memory.h"
#include "source/stop/calls/descriptor.h"
#include "source/stop/ignored_signals.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>

/* The words of a struct mmsghdr, which opens with a struct msghdr. */
enum {
    MESSAGE_VECTOR = 2,
    MESSAGE_VECTOR_COUNT,
    MESSAGE_CONTROL,
    MESSAGE_CONTROL_SIZE,
    MESSAGE_FLAGS,
    MESSAGE_WORDS,
    MESSAGE_TRANSFERRED = MESSAGE_WORDS,
    BATCH_ENTRY_WORDS,
};

/* The memory that one call reads or writes. */
struct transfer {
    const struct interrupted_call *interrupted;
    struct call call;       /* which the steps are modelled on */
    enum progress form;     /* a buffer, a vector or a message */
    uint64_t sum;           /* where the program finds how many bytes were moved */
    uint64_t vector, count; /* the program's array of struct iovec */
    uint64_t header[MESSAGE_WORDS];
    uint64_t size;
    uint64_t parts[IOV_MAX][2]; /* an address and a size */
};

static struct descriptor descriptor_of(const struct interrupted_call *interrupted)
{
    return (struct descriptor){interrupted->tracee.tid, (int)interrupted->call.arguments[0]};
}

static uint64_t flags_of(const struct interrupted_call *interrupted)
{
    return interrupted->kind->flags_at ? interrupted->call.arguments[interrupted->kind->flags_at]
                                       : 0;
}

static bool read_parts(struct transfer *transfer)
{
    struct tracee tracee = transfer->interrupted->tracee;
    transfer->vector = transfer->call.arguments[1];
    transfer->count = transfer->call.arguments[2];
    if (transfer->form == PROGRESS_MESSAGE) {
        if (!tracee_read_words(tracee, transfer->vector, transfer->header, MESSAGE_WORDS))
            return false;
        transfer->vector = transfer->header[MESSAGE_VECTOR];
        transfer->count = transfer->header[MESSAGE_VECTOR_COUNT];
    }
    if (transfer->form == PROGRESS_BUFFER) {
        memcpy(transfer->parts[0], &transfer->call.arguments[1], sizeof transfer->parts[0]);
        transfer->count = 1;
    } else if (transfer->count > IOV_MAX ||
               !tracee_read_words(tracee, transfer->vector, (uint64_t *)transfer->parts,
                                  2 * transfer->count)) {
        return false;
    }
    transfer->size = 0;
    for (size_t i = 0; i < transfer->count; i++)
        transfer->size += LESSER(transfer->parts[i][1], LARGEST_TRANSFER);
    transfer->size = LESSER(transfer->size, LARGEST_TRANSFER);
    return true;
}

static uint64_t put_words(const struct transfer *transfer, struct detour *detour, uint64_t *words,
                          size_t count)
{
    return detour_put(detour, words,
                      tracee_pack_words(transfer->interrupted->tracee, words, count));
}

static void add_step(const struct transfer *transfer, struct detour *detour, uint64_t address,
                     uint64_t count, uint64_t least)
{
    struct call call = transfer->call;
    call.arguments[1] = address;
    if (transfer->form == PROGRESS_MESSAGE) {
        /* An address and control data have been sent with the first bytes. The kernel has written
         * over the size of a receiver's control buffer, but none is too small for a descriptor. */
        uint64_t header[MESSAGE_WORDS] = {[MESSAGE_VECTOR] = address, count};
        size_t word = tracee_word_size(transfer->interrupted->tracee);
        if (interrupted_call_receives(transfer->interrupted) && transfer->header[MESSAGE_CONTROL]) {
            header[MESSAGE_CONTROL] = transfer->header[MESSAGE_CONTROL];
            header[MESSAGE_CONTROL_SIZE] =
                GREATER(transfer->header[MESSAGE_CONTROL_SIZE], 2 * word + 2 * sizeof(int));
        }
        call.arguments[1] = put_words(transfer, detour, header, MESSAGE_WORDS);
    } else {
        call.arguments[2] = count;
    }
    detour_add(detour, &call, (int64_t)least, transfer->sum);
}

/* One step for the rest of the part that was begun, and one for the parts after it. */
static void add_steps(const struct transfer *transfer, struct detour *detour, uint64_t done,
                      uint64_t goal)
{
    uint64_t left = goal - done, later = 0;
    size_t first = 0, count = 0;
    for (; done >= transfer->parts[first][1]; first++)
        done -= transfer->parts[first][1];
    if (done || transfer->parts[first][1] > left) {
        uint64_t size = LESSER(transfer->parts[first][1] - done, left);
        uint64_t rest[] = {transfer->parts[first++][0] + done, size};
        if (transfer->form == PROGRESS_BUFFER)
            add_step(transfer, detour, rest[0], size, size);
        else
            add_step(transfer, detour, put_words(transfer, detour, rest, 2), 1, size);
        left -= size;
    }
    while (first + count < transfer->count && transfer->parts[first + count][1] <= left - later)
        later += transfer->parts[first + count++][1];
    if (later)
        add_step(transfer, detour,
                 transfer->vector + 2 * first * tracee_word_size(transfer->interrupted->tracee),
                 count, later);
}

/* A local socket ends a read with the bytes that descriptors came with. */
static bool has_received_descriptors(const struct transfer *transfer)
{
    struct tracee tracee = transfer->interrupted->tracee;
    size_t word = tracee_word_size(tracee);
    uint64_t control = transfer->header[MESSAGE_CONTROL], size;
    int kind[2];
    for (uint64_t at = 0; at < transfer->header[MESSAGE_CONTROL_SIZE]; at += size + -size % word) {
        if (!tracee_read_words(tracee, control + at, &size, 1) || !size ||
            !tracee_read(tracee, control + at + word, kind, sizeof kind) ||
            (kind[0] == SOL_SOCKET && kind[1] == SCM_RIGHTS))
            return true;
    }
    return transfer->header[MESSAGE_FLAGS] & MSG_CTRUNC;
}

static bool waits(const struct interrupted_call *interrupted)
{
    return !(flags_of(interrupted) & MSG_DONTWAIT) && descriptor_blocks(descriptor_of(interrupted));
}

/* How many bytes the call goes on to before it returns. Files heed only fatal signals. */
static uint64_t goal_of(const struct transfer *transfer)
{
    const struct interrupted_call *interrupted = transfer->interrupted;
    struct descriptor descriptor = descriptor_of(interrupted);
    enum descriptor_type type = descriptor_type(descriptor);
    if (type == DESCRIPTOR_ENDLESS || interrupted->kind->progress == PROGRESS_VMSPLICE)
        return transfer->size;
    if (!interrupted_call_receives(interrupted))
        return type != DESCRIPTOR_OTHER && waits(interrupted) ? transfer->size : 0;
    if ((type != DESCRIPTOR_SOCKET && type != DESCRIPTOR_TERMINAL) || !waits(interrupted))
        return 0;
    uint64_t least =
        flags_of(interrupted) & MSG_WAITALL ? UINT64_MAX : descriptor_low_water(descriptor);
    if (least <= 1 || (type == DESCRIPTOR_SOCKET && (!descriptor_is_byte_stream(descriptor) ||
                                                     has_received_descriptors(transfer))))
        return 0;
    return LESSER(least, transfer->size);
}

static void transfer_open(struct transfer *transfer, const struct interrupted_call *interrupted,
                          const struct call *call, enum progress form, uint64_t sum)
{
    transfer->interrupted = interrupted;
    transfer->call = *call;
    transfer->form = form;
    transfer->sum = sum;
    memset(transfer->header, 0, sizeof transfer->header);
}

enum remainder transfer_plan_bytes(const struct interrupted_call *interrupted, uint64_t done,
                                   struct detour *detour)
{
    struct transfer transfer;
    const struct interruptible *kind = interrupted->kind;
    transfer_open(&transfer, interrupted, &interrupted->call, kind->progress, detour->result_at);
    if (kind->progress == PROGRESS_VMSPLICE) {
        /* It waits only while it has moved nothing. */
        transfer.form = PROGRESS_VECTOR;
        transfer.call.arguments[3] |= SPLICE_F_NONBLOCK;
    }
    uint64_t goal = read_parts(&transfer) && done < transfer.size ? goal_of(&transfer) : 0;
    if (done >= goal)
        return REMAINDER_NONE;
    if (flags_of(interrupted) & MSG_PEEK)
        return REMAINDER_ALL;
    /* The connection is made, and the kernel is to report one zero-copy call, not two. */
    if (kind->flags_at)
        transfer.call.arguments[kind->flags_at] &= ~(uint64_t)(MSG_FASTOPEN | MSG_ZEROCOPY);
    add_steps(&transfer, detour, done, goal);
    return REMAINDER_PLANNED;
}

/* sendmmsg stops at a message that was sent in part, and counts it. */
static void finish_message(const struct interrupted_call *interrupted, uint64_t entry,
                           struct detour *detour)
{
    struct tracee tracee = interrupted->tracee;
    struct call call = {call_number(tracee.machine, "sendmsg"),
                        {interrupted->call.arguments[0], entry, flags_of(interrupted)}};
    struct transfer transfer;
    uint32_t done;
    transfer_open(&transfer, interrupted, &call, PROGRESS_MESSAGE,
                  entry + MESSAGE_TRANSFERRED * tracee_word_size(tracee));
    if (read_parts(&transfer) && tracee_read(tracee, transfer.sum, &done, sizeof done) &&
        done < transfer.size)
        add_steps(&transfer, detour, done, transfer.size);
}

bool transfer_may_skip_bytes(const struct interrupted_call *interrupted)
{
    return interrupted->kind->progress == PROGRESS_MESSAGES && !signal_actions_are_shown() &&
           !interrupted_call_receives(interrupted) && waits(interrupted) &&
           descriptor_is_byte_stream(descriptor_of(interrupted));
}

/* recvmmsg counts its timeout down in place. */
static bool has_expired(const struct interrupted_call *interrupted)
{
    struct tracee tracee = interrupted->tracee;
    uint64_t time[2];
    if (strstr(interrupted->kind->name, "time64"))
        tracee.machine = MACHINE_X86_64;
    return tracee_read_words(tracee, interrupted->call.arguments[4], time, 2) && !time[0] &&
           !(uint32_t)time[1];
}

enum remainder transfer_plan_messages(const struct interrupted_call *interrupted, uint64_t done,
                                      struct detour *detour)
{
    struct call rest = interrupted->call;
    uint64_t entry_size = BATCH_ENTRY_WORDS * tracee_word_size(interrupted->tracee);
    uint64_t count = (uint32_t)rest.arguments[2];
    rest.arguments[1] += done * entry_size;
    if (!interrupted_call_receives(interrupted)) {
        count = LESSER(count, IOV_MAX);
        finish_message(interrupted, rest.arguments[1] - entry_size, detour);
    } else if (flags_of(interrupted) & MSG_WAITFORONE || has_expired(interrupted)) {
        return REMAINDER_NONE;
    }
    rest.arguments[2] = count - done;
    if (done < count)
        detour_add(detour, &rest, (int64_t)(count - done), detour->result_at);
    return detour->step_count && waits(interrupted) ? REMAINDER_PLANNED : REMAINDER_NONE;
}

void remainder_pass_on(const struct interrupted_call *interrupted, const struct call *step)
{
    struct tracee tracee = interrupted->tracee;
    uint64_t header[MESSAGE_WORDS], *changed = &header[MESSAGE_CONTROL_SIZE];
    if (interrupted->kind->progress == PROGRESS_MESSAGE && interrupted_call_receives(interrupted) &&
        tracee_read_words(tracee, step->arguments[1], header, MESSAGE_WORDS))
        tracee_write(tracee,
                     interrupted->call.arguments[1] +
                         MESSAGE_CONTROL_SIZE * tracee_word_size(tracee),
                     changed, tracee_pack_words(tracee, changed, 2));
}
