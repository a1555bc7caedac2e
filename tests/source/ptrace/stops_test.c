/* Stops that are handled outside the tracer's loop over all threads. */
#include "source/ptrace/state.h"
#include "support/unit.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* Handles one stop of a child by its id, as a round of sampling does. */
static bool looks_for_more_after_one_stop(struct tracer_hooks *hooks)
{
    struct target target = {0};
    struct tracer tracer = {.options = {.target = &target, .hooks = hooks}};
    pid_t child = fork();
    if (!child)
        _exit(pause());
    assert_true(child > 0);
    siginfo_t stop;
    bool was_handled = ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0 &&
                       ptrace(PTRACE_INTERRUPT, child, NULL, NULL) == 0 &&
                       waitid(P_PID, (id_t)child, &stop, WSTOPPED | WNOWAIT) == 0 &&
                       stops_handle_next(&tracer, child);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_true(was_handled);
    return tracer.has_backlog;
}

TEST(all_threads_are_looked_at_when_hooks_may_have_taken_their_signals)
{
    assert_true(looks_for_more_after_one_stop(&(struct tracer_hooks){0}));
    assert_false(looks_for_more_after_one_stop(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_threads_are_looked_at_when_hooks_may_have_taken_their_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
