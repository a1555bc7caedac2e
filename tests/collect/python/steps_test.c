/* Steps through a script one instruction at a time, and reads its frames after each. That meets
 * every moment at which a sample could find them halfway changed. */
#include "base/string_map.h"
#include "base/text/lines.h"
#include "collect/python/reader.h"
#include "collect/python/walk/snapshot.h"
#include "process/procfs.h"
#include "source/stop/stopped_registers.h"
#include "source/threads/stack_copy.h"
#include "support/unit.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static pid_t start_stopped(const char *python)
{
    AUTO_FREE char *script = xformat("%s/tests/programs/python/paths.py", getenv("DWELL_SOURCE"));
    pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execl(python, python, "-I", "-S", script, "stop", NULL);
        _exit(127);
    }
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP)
        ptrace(PTRACE_CONT, child, NULL, NULL);
    assert_true(WIFSTOPPED(status));
    ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_EXITKILL);
    return child;
}

static void note_pushed(void *interpreters, const struct event *event)
{
    interpreters_note(interpreters, event);
}

static bool is_possible(const char *caller, const char *callee)
{
    const char *last = strrchr(callee, '_');
    if (!last)
        return !strcmp(caller, strcmp(callee, "main") ? "main" : "<module>");
    return strlen(caller) == (size_t)(last - callee) && text_starts_with(callee, caller);
}

/* Fails for an impossible stack. */
static void check_frames(const struct buffer *snapshot, struct string_map *seen)
{
    struct cursor records = cursor_over(snapshot->data, snapshot->size);
    cursor_bytes(&records, sizeof(struct python_snapshot));
    const char *callee = NULL;
    bool is_joined = false;
    while (cursor_left(&records)) {
        struct python_record record;
        memcpy(&record, cursor_bytes(&records, sizeof record), sizeof record);
        const char *name =
            (const char *)cursor_bytes(&records, record.name_size + record.file_size);
        is_joined = record.joint;
        if (is_joined)
            continue;
        if (callee && !is_possible(name, callee))
            fail_msg("%s never calls %s", name, callee);
        string_map_insert(seen, TEXT_KEY(name));
        callee = name;
    }
    /* 3.10 has no link from a generator that passes an exception on. */
    if (is_joined)
        assert_string_equal(callee ? callee : "", "<module>");
}

static void step_through(const char *python)
{
    pid_t child = start_stopped(python);
    struct interpreters *interpreters = interpreters_new();
    struct script_reader *reader = python_reader_new(interpreters);
    struct event_queue *queue = event_queue_new();
    event_queue_observe(queue, note_pushed, interpreters);
    procfs_push_maps(queue, (uint32_t)child, 1);

    struct watch watch = watch_new((uint32_t)child, (uint32_t)child);
    AUTO(stack_copy_free) struct stack_copy copy = {0};
    AUTO(string_map_free) struct string_map seen = {0};
    int steps = 0, unread = 0;
    for (; !string_map_find(&seen, TEXT_KEY("last")); steps++) {
        assert_in_range(steps, 0, 1000000);
        struct stopped_registers stopped;
        assert_true(stopped_registers_read((uint32_t)child, &stopped));
        struct registers registers = stopped_registers_numbered(&stopped);
        stack_copy_take(&copy, &watch, &registers);
        if (stack_copy_add_script(&copy, &watch, reader, true) == SCRIPT_READ &&
            stack_copy_finish_stop(&copy, &watch, reader))
            check_frames(&copy.script, &seen);
        else
            unread++;
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
        waitpid(child, NULL, 0);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    event_queue_free(queue);
    python_reader_free(reader);
    interpreters_free(interpreters);
    print_message("%s: %d of %d steps could not be read\n", python, unread, steps);
    assert_int_equal(string_map_count(&seen), 29); /* every function of the script */
    assert_in_range(unread, 0, steps / 50);
}

TEST(no_instruction_shows_an_impossible_stack)
{
    AUTO_FREE char *list =
        xformat("/usr/bin/python3:%s", getenv("DWELL_PYTHONS") ? getenv("DWELL_PYTHONS") : "");
    for (char *rest = list, *python; (python = strsep(&rest, ":"));)
        if (*python)
            step_through(python);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_instruction_shows_an_impossible_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
