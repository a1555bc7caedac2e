/* The parsers of /proc, on texts as the kernel writes them. */
#include "process/procfs.h"
#include "support/unit.h"

#include <unistd.h>

TEST(a_name_in_stat_may_look_like_fields)
{
    struct procfs_stat stat;
    assert_true(procfs_parse_stat(
        "1 (a) R 1 (b) t 4 5 6 7 -1 9 10 11 12 13 14 15 16 17 -2 -20 20 21 22 23", &stat));
    assert_string_equal(stat.name, "a) R 1 (b");
    assert_true(stat.state == 't' && stat.session == 6 && stat.flags == 9 &&
                stat.start_ticks == 22);
    const struct procfs_costs own = {
        .minor_faults = 10, .major_faults = 12, .user_ticks = 14, .system_ticks = 15};
    const struct procfs_costs children = {11, 13, 16, 17};
    assert_memory_equal(&stat.own, &own, sizeof own);
    assert_memory_equal(&stat.children, &children, sizeof children);
    assert_false(procfs_parse_stat("1 (a) S 4 5", &stat));
    assert_false(procfs_parse_stat("", &stat));
}

TEST(this_thread_is_running)
{
    struct procfs_stat stat;
    assert_true(procfs_read_stat(getpid(), gettid(), &stat));
    assert_int_equal(stat.state, 'R');
    assert_int_equal(stat.session, getsid(0));
}

TEST(a_label_is_the_whole_start_of_a_line)
{
    const char *status = "Name:\tSigIgn: 1\nSeccomp_filters:\t3\nSeccomp:\t2\nSigIgn:\t0010";
    assert_int_equal(procfs_field_number(status, "Seccomp", 10), 2);
    assert_int_equal(procfs_field_number(status, "SigIgn", 16), 16);
    assert_ptr_equal(procfs_field(status, "Name"), status + 6);
    assert_null(procfs_field(status, "filters"));
    assert_null(procfs_field(NULL, "Name"));
}

TEST(a_mapped_path_keeps_its_spaces)
{
    struct maps_line line;
    assert_true(
        procfs_parse_maps_line("1000-3000 r-xp 00002000 08:01 42    /a b (deleted)", &line));
    assert_true(line.executable && line.map.start == 0x1000 && line.map.end == 0x3000 &&
                line.map.offset == 0x2000 && line.map.inode == 42);
    assert_string_equal(line.map.path, "/a b (deleted)");
    assert_false(procfs_parse_maps_line("1000-3000 r-", &line));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_in_stat_may_look_like_fields),
        cmocka_unit_test(this_thread_is_running),
        cmocka_unit_test(a_label_is_the_whole_start_of_a_line),
        cmocka_unit_test(a_mapped_path_keeps_its_spaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
