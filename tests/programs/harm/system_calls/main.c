/* Makes each class of system call that a pending signal restarts, fails with EINTR or cuts short,
 * and prints a line for each case: "right", "unsupported", or the first thing that was wrong.
 *
 * Usage: system_calls [OPTION...] [PATTERN...], where the patterns choose cases by name.
 *   -d     below more stack than a perf sample holds
 *   -i     while signals arrive that the program ignores
 *   -t MS  repeat each case for so long (10)
 *   -b MS  all cases at once, each in a thread whose one call blocks for so long */
#include "channels.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FIRST_DELAY (3 * MS) /* long enough for ignored signals to arrive meanwhile */
#define LATER_DELAY 20000    /* short, for many rounds */
#define HANG (30 * SECOND)

_Thread_local struct trial *trial;
unsigned char pattern[SIZE];

static struct trial *trials, **trials_end = &trials;
static bool deep, ignoring;
static uint64_t repeat_for = 10 * MS, block_for;

void trial_register(struct trial *added)
{
    *trials_end = added;
    trials_end = &added->next;
}

bool expect_between(const char *what, int64_t got, int64_t least, int64_t most)
{
    bool right = least <= got && got <= most;
    if (right || trial->verdict[0])
        return right;
    snprintf(trial->verdict, sizeof trial->verdict,
             least == most ? "round %u: %.100s is %" PRId64 ", not %" PRId64
                           : "round %u: %.100s is %" PRId64 ", not %" PRId64 " to %" PRId64,
             trial->round, what, got, least, most);
    return false;
}

/* How late a busy machine may end a wait. One that was begun again in its second half is later. */
static uint64_t tolerance(void)
{
    return block_for ? block_for / 2 : 2 * SECOND;
}

void expect_timeout(uint64_t timeout)
{
    EXPECT_BETWEEN(trial->elapsed, timeout, timeout + tolerance());
}

void expect_coarse_timeout(uint64_t timeout)
{
    EXPECT_BETWEEN(trial->elapsed, timeout - 50 * MS, timeout + tolerance());
}

bool supported(long result)
{
    trial->unsupported = result == -ENOSYS || result == -EPERM;
    return !trial->unsupported;
}

struct timespec timespec_of(uint64_t span)
{
    return (struct timespec){.tv_sec = span / SECOND, .tv_nsec = span % SECOND};
}

void nap(uint64_t span)
{
    struct timespec time = timespec_of(span);
    nanosleep(&time, NULL);
}

pid_t fork_sharing_descriptors(void)
{
    pid_t child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (child < 0)
        abort();
    return child;
}

pid_t fork_napper(uint64_t span, int status)
{
    pid_t child = fork_sharing_descriptors();
    if (child == 0) {
        nap(span);
        _exit(status);
    }
    return child;
}

void await_sleep(pid_t tid, const atomic_int *unless)
{
    char path[64], status[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    int file = open(path, O_RDONLY);
    while (!*unless && pread(file, status, sizeof status - 1, 0) > 0 && !strstr(status, ") S "))
        nap(LATER_DELAY);
    close(file);
}

static void *run_errands(void *served)
{
    trial = served;
    while (sem_wait(&trial->errand_given) == 0 && trial->errand) {
        trial->errand();
        sem_post(&trial->errand_done);
    }
    return NULL;
}

void peer_start(void (*errand)(void))
{
    trial->errand = errand;
    sem_post(&trial->errand_given);
}

void peer_finish(void)
{
    while (trial->errand && sem_wait(&trial->errand_done) != 0)
        continue;
    trial->errand = NULL;
}

static void play_round(void)
{
    trial->delay = block_for ? block_for : trial->round ? LATER_DELAY : FIRST_DELAY;
    trial->round_start = wall_ns();
    trial->handled = trial->broken_pipes = trial->word = 0;
    trial->size = SIZE;
    /* For a SIGCHLD in the middle of the call. */
    pid_t child = ignoring && !block_for && !trial->round ? fork_napper(trial->delay / 2, 0) : 0;
    trial->play();
    peer_finish();
    while (trial->descriptor_count)
        close(trial->descriptors[--trial->descriptor_count]);
    if (child)
        EXPECT(waitpid(child, NULL, 0), child);
}

static void *run_trial(void *chosen)
{
    pthread_t peer;
    trial = chosen;
    trial->buffer = malloc(SIZE);
    sem_init(&trial->errand_given, 0, 0);
    sem_init(&trial->errand_done, 0, 0);
    pthread_create(&peer, NULL, run_errands, trial);
    trial->round_start = wall_ns();
    trial->tid = gettid();
    uint64_t end = wall_ns() + repeat_for;
    do {
        play_round();
        trial->round++;
    } while (!block_for && !trial->verdict[0] && !trial->unsupported && wall_ns() < end);
    trial->tid = 0;
    peer_start(NULL);
    pthread_join(peer, NULL);
    free(trial->buffer);
    return NULL;
}

/* Sends the ignored signals, which wake a thread only if it is traced. It leaves off when a wait is
 * overdue, since one that each signal begins again would never end. */
static void *oversee(void *unused)
{
    static const int ignored[] = {SIGWINCH, SIGUSR1, SIGCHLD, SIGURG};
    for (unsigned turn = 0;; turn++) {
        nap(block_for ? block_for / 5 : ignoring ? MS / 2 : SECOND);
        for (struct trial *each = trials; each; each = each->next) {
            pid_t tid = each->tid;
            uint64_t start = each->round_start, age = wall_ns() - start;
            if (tid && age > block_for + HANG) {
                printf("%s: hangs; %s\n", each->name, each->verdict);
                _exit(1);
            }
            if (!tid || !ignoring || age > block_for + tolerance() + 200 * MS)
                continue;
            /* One sent to the process wakes some thread even alone, while the first blocks it to
             * start a thread. With one case at a time, no call is under way then. */
            if (!block_for && turn % 3 == 0)
                kill(getpid(), ignored[turn % COUNT(ignored)]);
            else
                tgkill(getpid(), tid, ignored[turn % COUNT(ignored)]);
        }
    }
    return unused;
}

static bool print_verdict(const struct trial *ended)
{
    const char *good = ended->unsupported ? "unsupported" : "right";
    printf("%s: %s\n", ended->name, ended->verdict[0] ? ended->verdict : good);
    return !ended->verdict[0];
}

static bool run_in_turn(void)
{
    bool right = true;
    for (struct trial *each = trials; each; each = each->next) {
        run_trial(each);
        right &= print_verdict(each);
    }
    return right;
}

REAL static bool run_deep(void)
{
    volatile char room[200 << 10];
    room[0] = 0;
    BURN_CPU(50 * MS);
    return run_in_turn() && !room[0];
}

static bool run_together(struct trial *first)
{
    pthread_t thread;
    if (!first)
        return true;
    pthread_create(&thread, NULL, run_trial, first);
    bool right = run_together(first->next);
    pthread_join(thread, NULL);
    return print_verdict(first) && right;
}

static void choose(char **patterns)
{
    for (struct trial **link = &trials; *link;) {
        char **match = patterns;
        while (*match && fnmatch(*match, (*link)->name, FNM_EXTMATCH))
            match++;
        if (*match)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

static void count_signal(int signal)
{
    ++*(signal == SIGPIPE ? &trial->broken_pipes : &trial->handled);
}

int main(int count, char **arguments)
{
    for (int option; (option = getopt(count, arguments, "dit:b:")) != -1;) {
        if (option == '?')
            return 2;
        deep |= option == 'd';
        ignoring |= option == 'i';
        if (option == 't' || option == 'b')
            *(option == 't' ? &repeat_for : &block_for) = strtol(optarg, NULL, 10) * MS;
    }
    if (optind < count)
        choose(arguments + optind);
    if (!trials)
        return 2;

    for (uint32_t i = 0; i < SIZE; i++)
        pattern[i] = i * 2654435761U >> 24;
    signal(SIGUSR1, SIG_IGN);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
              NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would keep dwell from attaching */
    setlinebuf(stdout);
    pthread_t overseer;
    pthread_create(&overseer, NULL, oversee, NULL);
    return !(block_for ? run_together(trials) : deep ? run_deep() : run_in_turn());
}
