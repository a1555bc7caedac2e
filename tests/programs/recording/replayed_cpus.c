/* Preloaded into dwell by bench/cores.py, this plays the kernel of a machine with MANY_CPUS busy
 * CPUs.
 *
 * The first CPU is real, and its samples are kept until there are enough. Then the program is
 * stopped, and for some seconds each other CPU's ring gets one of them in every period, as from a
 * thread of its own. A record that does not fit is lost, as it would be. The rings are filled
 * beforehand, so that playing takes next to no time from the recorder.
 * Truth, in replayed.txt: what was offered, and the CPU time of the recorder's threads meanwhile.
 */
static long open_replayed(const long *arguments);
#define OPEN_ELSEWHERE open_replayed
#include "recording/many_cpus.c" /* NOLINT(bugprone-suspicious-include) */
#include "workloads/truth.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    MOST_DESCRIPTORS = 1 << 14,
    KEPT_SAMPLES = 2000,
    LONGEST_RECORD = 32 << 10,
    SECONDS = 3,
    FIRST_TID = 5000000, /* above any real one */
    /* The words of a sample, after its header, its event's id and its address. */
    IDS_WORD = 3,
    TIME_WORD = 4,
};

#define LONGEST_RUSH (8 * MS)

struct ring {
    struct perf_event_mmap_page *header;
    char *data;
    size_t size;
};

static bool is_replayed[MOST_DESCRIPTORS];
static struct ring real, rings[MOST_DESCRIPTORS];
static size_t ring_count;
static char kept[KEPT_SAMPLES][LONGEST_RECORD];
static size_t record_bytes =
    LONGEST_RECORD; /* a power of two, so that each keeps its place in a ring */
static uint64_t period_ns, stack_room;
static pid_t program;

static long open_replayed(const long *arguments)
{
    const struct perf_event_attr *attributes = (const struct perf_event_attr *)arguments[0];
    if (attributes->sample_period && !period_ns) {
        period_ns = attributes->sample_period;
        stack_room = attributes->sample_stack_user;
        program = (pid_t)arguments[1];
        while (record_bytes > stack_room)
            record_bytes /= 2;
    }
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    is_replayed[descriptor] = true;
    return descriptor;
}

int ioctl(int descriptor, unsigned long request, void *argument)
{
    if (descriptor >= 0 && is_replayed[descriptor])
        return 0;
    return (int)real_syscall(SYS_ioctl, descriptor, request, argument);
}

static void copy_out(const struct ring *ring, uint64_t at, void *bytes, size_t size)
{
    size_t offset = at % ring->size,
           first = size < ring->size - offset ? size : ring->size - offset;
    memcpy(bytes, ring->data + offset, first);
    memcpy((char *)bytes + first, ring->data, size - first);
}

/* Each is cut to record_bytes by leaving out room that the stack does not use. */
static void keep_real_samples(void)
{
    static uint64_t words[(1 << 16) / 8];
    uint64_t at = 0;
    for (size_t count = 0; count < KEPT_SAMPLES; usleep(2000))
        while (count < KEPT_SAMPLES &&
               at < __atomic_load_n(&real.header->data_head, __ATOMIC_ACQUIRE)) {
            struct perf_event_header header;
            copy_out(&real, at, &header, sizeof header);
            copy_out(&real, at, words, header.size);
            at += header.size;
            if (header.type != PERF_RECORD_SAMPLE || header.size < record_bytes)
                continue;
            uint64_t used = words[header.size / 8 - 1];
            uint64_t room = stack_room - (header.size - record_bytes);
            words[(header.size - stack_room) / 8 - 2] = room;
            words[record_bytes / 8 - 1] = used < room ? used : room;
            header.size = record_bytes;
            memcpy(words, &header, sizeof header);
            memcpy(kept[count++], words, record_bytes);
        }
}

static void fill_rings(void)
{
    size_t next = 0;
    for (size_t cpu = 0; cpu < ring_count; cpu++)
        for (size_t at = 0; at < rings[cpu].size; at += record_bytes) {
            uint64_t *words =
                memcpy(rings[cpu].data + at, kept[next++ * 7 % KEPT_SAMPLES], record_bytes);
            words[IDS_WORD] = (uint64_t)(FIRST_TID + cpu) << 32 | (uint32_t)program;
        }
}

static bool offer(const struct ring *ring, uint64_t time)
{
    uint64_t head = ring->header->data_head;
    if (head - __atomic_load_n(&ring->header->data_tail, __ATOMIC_ACQUIRE) == ring->size)
        return false;
    ((uint64_t *)(ring->data + head % ring->size))[TIME_WORD] = time;
    __atomic_store_n(&ring->header->data_head, head + record_bytes, __ATOMIC_RELEASE);
    return true;
}

static void *play(void *unused)
{
    keep_real_samples();
    kill(program, SIGSTOP);
    fill_rings();
    setpriority(PRIO_PROCESS, 0, -20);
    uint64_t offered = 0, lost = 0;
    uint64_t start = wall_ns(), cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns();
    for (uint64_t tick = 0, due = start; tick < SECONDS * 1000 * MS / period_ns; tick++) {
        /* The kernel would not be late, so a delay here is not made up for in a rush. */
        uint64_t now = wall_ns();
        due = (due + LONGEST_RUSH < now ? now : due) + period_ns;
        if (now < due)
            usleep((due - now) / 1000);
        for (size_t i = 0; i < ring_count; i++, offered++)
            lost += !offer(&rings[i], wall_ns());
    }
    /* The recorder has given its own output away. */
    if (!freopen("replayed.txt", "w", stdout))
        abort();
    truth("seconds", (wall_ns() - start) / 1e9);
    truth("offered", offered);
    truth("offered_us", offered * period_ns / 1e3);
    truth("lost", lost);
    truth("recorder_us", (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns() - cpu) / 1e3);
    fflush(stdout);
    usleep(100000);
    kill(program, SIGKILL);
    return unused;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *mmap64(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    bool replays = descriptor >= 0 && is_replayed[descriptor];
    char *mapped =
        (char *)real_syscall(SYS_mmap, address, size, protection,
                             replays ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE : flags,
                             replays ? -1 : descriptor, offset);
    size_t page = (size_t)getpagesize();
    struct ring ring = {(struct perf_event_mmap_page *)mapped, mapped + page, size - page};
    if (replays)
        rings[ring_count++] = ring;
    else if (!ring_count && descriptor >= 0 && (flags & MAP_SHARED))
        real = ring;
    pthread_t player;
    if (replays && ring_count == (size_t)cpus - 1 && pthread_create(&player, NULL, play, NULL))
        abort();
    return mapped;
}
