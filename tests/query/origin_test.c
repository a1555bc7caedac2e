#include "query/origin.h"
#include "query/own_code.h"
#include "support/unit.h"

static bool is_programs_without_a_line(const char *name, const char *declared_in)
{
    AUTO(auto_store) struct store *store = store_new();
    struct function function = {
        .name = text_intern(store, name),
        .module = module_intern(store, &(struct module){.path = text_intern(store, "/opt/app")}),
        .file = text_intern(store, declared_in),
    };
    return site_is_programs(store, &(struct site){.function = function_intern(store, &function)});
}

TEST(code_without_a_line_belongs_where_its_function_is_declared)
{
    assert_false(is_programs_without_a_line("hashbrown::map::insert", "/rust/deps/map.rs"));
    assert_true(is_programs_without_a_line("app::insert", "/home/app/main.rs"));
}

TEST(an_unnamed_function_is_called_as_the_tables_spell_it)
{
    const char *name = "_json.cpython-311-x86_64-linux-gnu.so+0x5d80";
    AUTO_FREE char *called = name_as_called(name);
    assert_string_equal(called, name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_without_a_line_belongs_where_its_function_is_declared),
        cmocka_unit_test(an_unnamed_function_is_called_as_the_tables_spell_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
