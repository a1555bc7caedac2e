/* Readable names, and the lists of the kernel and of JIT compilers. */
#include "base/system/file.h"
#include "support/unit.h"
#include "symbols/demangle.h"
#include "symbols/jit_map.h"
#include "symbols/kernel.h"

TEST(symbols_become_readable)
{
    static const char *const pairs[][2] = {
        {"_ZN5space4MeshIdE6refineEv", "space::Mesh<double>::refine"},
        {"_ZN5space4workEi.isra.0.cold", "space::work"},
        {"_Z4worki._omp_fn.0", "work._omp_fn.0"},
        {"_Znwm@plt", "operator new@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_RNvCs1234_5sieve4main", "sieve::main"},
        {"__plate_MOD_relax", "plate::relax"},
        {"plate_mp_relax_", "plate::relax"},
        {"_QMplatePrelax", "plate::relax"},
        {"parse.constprop.3", "parse"},
        {"runtime.mcall.abi0", "runtime.mcall"},
        {"main.part", "main.part"},
        {"_Znot_mangled", "_Znot_mangled"},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        AUTO_FREE char *name = demangle(pairs[i][0]);
        assert_string_equal(name, pairs[i][1]);
    }
}

TEST(a_name_is_split_outside_its_brackets)
{
    static const char *const pairs[][2] = {
        {"plain", "plain"},
        {"(anonymous namespace)::Mesh<a::b>::refine<c::d>", "refine<c::d>"},
        {"space::operator<< <a::b>", "operator<< <a::b>"},
        {"run(a::b)::{lambda(c::d)#1}::operator()", "operator()"},
        {"<fn() -> a::b as c::d>::call", "call"},
    };
    for (size_t i = 0; i < LENGTH(pairs); i++)
        assert_string_equal(unqualified_name(pairs[i][0]), pairs[i][1]);
}

TEST(a_map_names_only_what_one_function_covers)
{
    static const char text[] = "1000 20 first one\r\n"
                               "not a line\n"
                               "0x2000 0x10 second\n"
                               "2008 10 third\n"
                               "1000 20 first one\n";
    AUTO(jit_map_free) struct jit_map map = {0};
    jit_map_parse(text, strlen(text), &map);
    assert_string_equal(jit_function_at(&map, 0x101f), "first one");
    assert_null(jit_function_at(&map, 0x1020));
    assert_string_equal(jit_function_at(&map, 0x2007), "second");
    assert_null(jit_function_at(&map, 0x2008));
    assert_string_equal(jit_function_at(&map, 0x2010), "third");
}

TEST(the_kernels_functions_end_where_its_code_does)
{
    AUTO_FREE char *path = scratch_path("kallsyms");
    FILE *list = fopen(path, "we");
    fputs("ffff1000 T _stext\nffff1000 T start\nffff1100 t schedule\nffff1200 T _etext\n"
          "ffff2000 D jiffies\nffffa100 t later\t[disk]\nffffa000 t earlier\t[disk]\n",
          list);
    fclose(list);
    AUTO(kernel_symbols_free) struct kernel_symbols kernel = {.path = path};
    assert_int_equal(kernel_text_start(path), 0xffff1000);
    assert_string_equal(kernel_function_at(&kernel, 0xffff10ff), "start");
    assert_string_equal(kernel_function_at(&kernel, 0xffff1100), "schedule");
    assert_null(kernel_function_at(&kernel, 0xffff1200));
    assert_null(kernel_function_at(&kernel, 0xffff2004));
    assert_string_equal(kernel_function_at(&kernel, 0xffffa010), "earlier");
    assert_null(kernel_function_at(&kernel, 0xffffc000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_readable),
        cmocka_unit_test(a_name_is_split_outside_its_brackets),
        cmocka_unit_test(a_map_names_only_what_one_function_covers),
        cmocka_unit_test(the_kernels_functions_end_where_its_code_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
