#include "cli/doctor/trial.h"

#include "base/clock.h"
#include "source/perf/ring.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_FREQUENCY = 1000,
    CYCLES_A_SAMPLE = 1000003,
    MOST_EMPTY_STACKS = 4,
    STACK_BYTES = 2048,
};

#define STACK_MARK UINT64_C(0x6477656c6c206d6b)
#define TURN_NS (5 * MILLISECOND)
#define LONG_WAIT_NS (200 * MILLISECOND) /* not to be missed on a busy machine */
#define PATIENCE_NS (10 * SECOND)

/* What the sampling process leaves for its parent. */
struct verdict {
    char cause[512], remedy[512];
};

static _Noreturn void be_sampled(enum proof proof)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (uint64_t end = clock_now() + 2 * PATIENCE_NS; clock_now() < end;) {
        volatile uint64_t mark = STACK_MARK;
        for (uint64_t until = clock_now() + TURN_NS; mark && clock_now() < until;)
            getppid();
        usleep((proof == PROOF_WAIT ? LONG_WAIT_NS : TURN_NS) / MICROSECOND);
    }
    _exit(0);
}

static pid_t start_subject(enum proof proof)
{
    pid_t pid = fork();
    if (pid == 0)
        be_sampled(proof);
    return pid;
}

static void end_subject(pid_t pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
}

static struct obstacle no_child(void)
{
    return (struct obstacle){xformat("no child can be started: %m"), xstrdup("Raise `ulimit -u`.")};
}

/* The state in an event of the kind that the trial waits for, or NULL. */
static const struct thread_state *candidate(enum proof proof, const struct event *event)
{
    if (proof == PROOF_WAIT)
        return event->type == EVENT_BLOCKED ? &event->blocked.state : NULL;
    bool fits = event->type == EVENT_SAMPLE && event->sample.series == (proof == PROOF_CYCLES) &&
                (proof != PROOF_KERNEL_FRAMES || event->sample.state.kernel_depth);
    return fits ? &event->sample.state : NULL;
}

static bool has_mark(const void *stack, size_t size)
{
    return size && memmem(stack, size, &(uint64_t){STACK_MARK}, 8);
}

static struct obstacle no_sample(void)
{
    return (struct obstacle){xstrdup("the kernel accepts the request, but no sample comes"),
                             xstrdup("A sandbox or hypervisor may only pretend to offer it.")};
}

static struct obstacle await_proof(enum proof proof, struct event_queue *queue, pid_t subject)
{
    unsigned empty_stacks = 0;
    for (uint64_t end = clock_now() + PATIENCE_NS; clock_now() < end;) {
        AUTO_FREE struct event *event = event_queue_take(queue);
        const struct thread_state *state = event ? candidate(proof, event) : NULL;
        if (!event)
            usleep(TURN_NS / MICROSECOND);
        else if (state && has_mark(state->stacks[0].bytes, state->stacks[0].size))
            return (struct obstacle){0};
        else if (state && !state->stacks[0].size && ++empty_stacks == MOST_EMPTY_STACKS)
            return obstacle_to_memory(subject);
    }
    return no_sample();
}

/* A clock on a whole CPU would sample other people's programs. A watchpoint there needs the same
 * right, and fires only for a word of this process. */
static struct obstacle sample_whole_cpu(void)
{
    volatile uint64_t mark = STACK_MARK;
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_BREAKPOINT,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (uintptr_t)&mark,
                                         .bp_len = sizeof mark,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_STACK_USER,
                                         .sample_stack_user = STACK_BYTES,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    int cpu = sched_getcpu();
    cpu_set_t only = {0};
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    AUTO(ring_close) struct ring ring = {.descriptor = perf_open(&attributes, -1, cpu, -1, 0)};
    if (ring.descriptor < 0)
        return (struct obstacle){
            xformat("it is allowed, but there is no watchpoint to prove it with (%m)"),
            xstrdup("Try `dwell record --all --duration 1`.")};
    if (!ring_map(&ring, (size_t)getpagesize()))
        return obstacle_to_perf(-1, errno);
    mark = STACK_MARK;
    ring_refresh(&ring);
    struct cursor record;
    return ring_next(&ring, &record) && has_mark(record.at, cursor_left(&record))
               ? (struct obstacle){0}
               : no_sample();
}

static struct obstacle sample(const struct trial *trial, pid_t subject)
{
    if (trial->proof == PROOF_WHOLE_CPU)
        return sample_whole_cpu();
    struct target target = {.kind = TARGET_PROCESS, .pid = subject};
    const struct extra_event cycles = {{.type = PERF_TYPE_HARDWARE,
                                        .config = PERF_COUNT_HW_CPU_CYCLES,
                                        .sample_period = CYCLES_A_SAMPLE,
                                        .exclude_hv = true},
                                       .name = "cycles"};
    struct source_options options = {.target = &target,
                                     .frequency = trial->frequency ?: USUAL_FREQUENCY,
                                     .waits = true,
                                     .sharers = 1,
                                     .extra_events = &cycles,
                                     .extra_event_count = trial->proof == PROOF_CYCLES};
    struct event_queue *queue = event_queue_new();
    struct source *source = NULL;
    AUTO_ERROR struct error *error =
        (trial->by_ptrace ? ptrace_source_open : perf_source_open)(&options, queue, &source);
    struct obstacle obstacle = !error             ? await_proof(trial->proof, queue, subject)
                               : trial->by_ptrace ? obstacle_to_ptrace(subject, error->code)
                                                  : obstacle_to_perf(0, error->code);
    if (!error)
        source->close(source);
    event_queue_free(queue);
    return obstacle;
}

/* Without a `sibling` it samples a child. */
static _Noreturn void be_sampler(const struct trial *trial, pid_t sibling, struct verdict *verdict)
{
    pid_t child = sibling ? 0 : start_subject(trial->proof);
    struct obstacle obstacle = child < 0 ? no_child() : sample(trial, sibling ?: child);
    end_subject(child);
    snprintf(verdict->cause, sizeof verdict->cause, "%s", obstacle.cause ?: "");
    snprintf(verdict->remedy, sizeof verdict->remedy, "%s", obstacle.remedy ?: "");
    _exit(0);
}

/* The sampler is a process of its own, since Yama tells an ancestor from a stranger, and a seccomp
 * filter may kill where others refuse. */
struct obstacle trial_run(struct trial trial)
{
    struct verdict *verdict =
        mmap(NULL, sizeof *verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (verdict == MAP_FAILED)
        return no_child();
    pid_t sibling = trial.as_stranger ? start_subject(trial.proof) : 0,
          sampler = sibling < 0 ? -1 : fork();
    if (sampler == 0)
        be_sampler(&trial, sibling, verdict);
    int status = 0;
    struct obstacle obstacle = {0};
    if (sampler < 0 || waitpid(sampler, &status, 0) < 0)
        obstacle = no_child();
    else if (WIFSIGNALED(status))
        obstacle = (struct obstacle){
            xformat("the attempt was killed (%s)", strsignal(WTERMSIG(status))),
            xstrdup("A seccomp filter may do that: allow the call in its profile.")};
    else if (*verdict->cause)
        obstacle = (struct obstacle){xstrdup(verdict->cause), xstrdup(verdict->remedy)};
    end_subject(sibling);
    munmap(verdict, sizeof *verdict);
    return obstacle;
}
