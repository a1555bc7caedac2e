#include "source/obstacle.h"
#include "support/unit.h"

#include <errno.h>
#include <string.h>

static void expect(struct obstacle obstacle, const char *cause, const char *remedy)
{
    if (!strstr(obstacle.cause, cause) || !strstr(obstacle.remedy, remedy))
        fail_msg("'%s. %s' lacks '%s' or '%s'", obstacle.cause, obstacle.remedy, cause, remedy);
    obstacle_free(&obstacle);
}

#define PERF(...) obstacle_judge_perf(&(struct refusal_facts){__VA_ARGS__})
#define PTRACE(...) obstacle_judge_ptrace(&(struct refusal_facts){__VA_ARGS__})

TEST(one_errno_of_perf_has_many_causes)
{
    expect(PERF(.code = EPERM, .has_filter = true, .call_is_blocked = true, .paranoid = 2),
           "seccomp", "--cap-add PERFMON");
    expect(PERF(.code = EPERM, .has_filter = true, .call_is_blocked = true, .paranoid = 4),
           "seccomp", "with `--cap-add SYS_ADMIN`");
    expect(PERF(.code = EACCES, .paranoid = 3, .may_monitor = true), "not CAP_PERFMON",
           "SYS_ADMIN");
    expect(PERF(.code = EACCES, .has_filter = true, .paranoid = 4), "paranoid is 4", "paranoid=2");
    expect(PERF(.code = EACCES, .pid = -1, .paranoid = 2, .opens_on_self = true), "paranoid is 2",
           "paranoid=0");
    expect(PERF(.code = EACCES, .pid = 9, .is_foreign = true, .opens_on_self = true, .paranoid = 2),
           "another user's", "sudo");
    expect(PERF(.code = EPERM, .opens_on_self = true, .paranoid = 2, .mlock_kb = 516),
           "locked memory", "ulimit -l");
    expect(PERF(.code = EACCES, .paranoid = 4, .may_monitor = true, .may_administer = true),
           "security module", "audit");
}

TEST(perf_may_be_absent_or_out_of_descriptors)
{
    expect(PERF(.code = ENOSYS, .has_filter = true, .call_is_blocked = true), "seccomp", "PERFMON");
    expect(PERF(.code = ENOSYS, .call_is_blocked = true), "no perf events", "CONFIG_PERF_EVENTS");
    expect(PERF(.code = ENODEV, .call_is_blocked = true), "no perf events", "gVisor");
    expect(PERF(.code = EMFILE, .descriptors = 64), "64 open descriptors", "ulimit -n");
    expect(PERF(.code = ENOENT), "does not offer", "PMU");
}

TEST(each_level_of_yama_has_its_own_remedy)
{
    expect(PTRACE(.code = EPERM, .pid = 9, .yama_scope = 1), "ptrace_scope is 1", "ptrace_scope=0");
    expect(PTRACE(.code = EPERM, .yama_scope = 2), "ptrace_scope is 2", "ptrace_scope=1");
    expect(PTRACE(.code = EPERM, .yama_scope = 3, .may_trace = true), "is 3", "reboot");
    expect(PTRACE(.code = EPERM, .yama_scope = 1), "security module", "audit");
    expect(PTRACE(.code = EPERM, .pid = 9, .yama_scope = 1, .tracer_pid = 77), "77", "Detach");
    expect(PTRACE(.code = EPERM, .pid = 9, .yama_scope = 1, .is_foreign = true), "another user's",
           "SYS_PTRACE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_errno_of_perf_has_many_causes),
        cmocka_unit_test(perf_may_be_absent_or_out_of_descriptors),
        cmocka_unit_test(each_level_of_yama_has_its_own_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
