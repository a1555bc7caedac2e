/* Who woke whom. Only the viewer shows that, so this reads the recording itself. */
#include "support/unit.h"

#include "base/clock.h"
#include "format/tables/wakeup.h"
#include "import/load.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(char *const *command)
{
    pid_t pid;
    int status;
    assert_int_equal(posix_spawnp(&pid, command[0], NULL, NULL, command, environ), 0);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

TEST(the_thread_that_unlocks_wakes_the_waiter)
{
    AUTO_FREE char *source =
        xformat("%s/tests/programs/threads/tail_unlock.c", getenv("DWELL_SOURCE"));
    AUTO_FREE char *dwell = xformat("%s/dwell", getenv("DWELL_BUILD"));
    AUTO_FREE char *program = scratch_path("program");
    AUTO_FREE char *path = scratch_path("profile.dwell");
    run((char *[]){"cc", "-pthread", source, "-o", program, NULL});
    run((char *[]){dwell, "record", "--locks", "-o", path, "--", program, NULL});

    AUTO(profile_free) struct profile profile = {0};
    assert_success(
        profile_load((const char *[]){path, NULL}, &(struct import_options){0}, &profile));
    const struct store *store = profile.store;
    assert_int_equal(wakeup_end(store), 2);
    const struct wakeup *wakeup = wakeup_at(store, 1);
    const struct thread *waker = thread_at(store, wakeup->waker);
    const struct thread *woken = thread_at(store, wakeup->woken);
    assert_int_equal(waker->tid, process_at(store, waker->process)->pid);
    assert_int_not_equal(woken->tid, waker->tid);
    assert_in_range(wakeup->time_ns, woken->start_ns + 300 * MILLISECOND, woken->end_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_thread_that_unlocks_wakes_the_waiter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
