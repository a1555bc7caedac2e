/* Runs a command under perf events and does nothing with their records, to show what the kernel
 * alone charges for them. No profiler that asks for the same can cost less.
 *
 * Usage: bare_events [-s BYTES] [-w] [-n EVENTS] [-r] COMMAND...
 *   -s  each tick of the 1 kHz clock copies the registers, and so much of the stack
 *   -w  the same event records context switches
 *   -n  so many events, as for that many CPUs. Those that this machine lacks go on its last one
 *   -r  every 16 ms, as dwell does to meet waits, it wakes and copies the stacks out of the rings.
 *       Every 100 ms it reads the kernel's count of the command's CPU time, switches and memory
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RING_BYTES = 4 << 20,
    MOST_RINGS = 4096,
    ROUND_US = 16000,
    ROUNDS_A_READING = 6,
    FIRST_REGISTERS = 0x1ff,
};

static void fail(const char *what)
{
    perror(what);
    exit(1);
}

/* Nothing is decoded, so a record that the ring's end cuts in two is passed over. */
static void copy_stacks(struct perf_event_mmap_page *ring, size_t room)
{
    static char copy[1 << 16];
    const char *data = (const char *)ring + getpagesize();
    while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        size_t offset = ring->data_tail % RING_BYTES;
        size_t size = ((const struct perf_event_header *)(data + offset))->size;
        if (size > room && offset + size <= RING_BYTES) {
            const uint64_t *used = (const uint64_t *)(data + offset + size) - 1;
            memcpy(copy, (const char *)used - room, *used);
            __asm__ volatile("" : : "r"(copy) : "memory");
        }
        ring->data_tail += size;
    }
}

static void read_accounts(pid_t pid)
{
    static const char *const names[] = {"stat", "schedstat", "status"};
    static int files[sizeof names / sizeof *names];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        char text[4096];
        snprintf(text, sizeof text, "/proc/%d/%s", pid, names[i]);
        if ((!files[i] && (files[i] = open(text, O_RDONLY)) < 0) ||
            pread(files[i], text, sizeof text, 0) < 0)
            fail(names[i]);
    }
}

int main(int argc, char **argv)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = 1000000,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                         .sample_id_all = 1,
                                         .disabled = 1,
                                         .inherit = 1,
                                         .enable_on_exec = 1,
                                         .exclude_kernel = geteuid() != 0};
    long cpus = sysconf(_SC_NPROCESSORS_ONLN), events = cpus;
    bool reads = false;
    for (int option; (option = getopt(argc, argv, "+s:wn:r")) > 0;) {
        if (option == 's') {
            attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
            attributes.sample_regs_user = FIRST_REGISTERS;
            attributes.sample_stack_user = (unsigned)strtol(optarg, NULL, 10);
        } else if (option == 'w') {
            attributes.context_switch = 1;
        } else if (option == 'n') {
            events = strtol(optarg, NULL, 10);
        } else if (option == 'r') {
            reads = true;
        } else {
            return 2;
        }
    }
    static struct perf_event_mmap_page *rings[MOST_RINGS];
    /* The child inherits them. A ring that is mapped read-only overwrites itself. */
    for (long i = 0; i < events; i++) {
        int event = (int)syscall(SYS_perf_event_open, &attributes, 0, i < cpus ? i : cpus - 1, -1,
                                 PERF_FLAG_FD_CLOEXEC);
        if (event < 0)
            fail("perf_event_open");
        if (i < cpus && (rings[i] = mmap(NULL, RING_BYTES + (size_t)getpagesize(),
                                         PROT_READ | (reads ? PROT_WRITE : 0), MAP_SHARED, event,
                                         0)) == MAP_FAILED)
            fail("mmap");
    }
    pid_t child = fork();
    if (!child) {
        execvp(argv[optind], argv + optind);
        fail(argv[optind]);
    }
    int status = 1;
    for (long round = 0; !waitpid(child, &status, reads ? WNOHANG : 0); round++) {
        usleep(ROUND_US);
        if (round % ROUNDS_A_READING == 0)
            read_accounts(child);
        for (long i = 0; i < cpus && i < events; i++)
            copy_stacks(rings[i], attributes.sample_stack_user);
    }
    return status != 0;
}
