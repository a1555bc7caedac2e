/* Qualified names for Python 3.10, from a script's text. */
#include "collect/python/names/qualified.h"
#include "support/unit.h"

static char *source[] = {
    "class Shape:",
    "    '''A text with",
    "def decoy(): # and a quote: \\'''",
    "    '''",
    "    @property",
    "    @cached(size=[1,",
    "2])",
    "    async def area(self, key=lambda x: x,",
    "                   other='('):",
    "# A comment further left.",
    "",
    "        def inner(): return [x for x in self]",
    "        return sum(x for x in \\",
    "self)",
    "    define = 1",
    "def area(): pass",
};

static void assert_name(const char *name, uint32_t first_line, const char *expected)
{
    struct python_scopes *scopes =
        python_scopes_of_lines(&(struct strings){source, .count = LENGTH(source)});
    AUTO_FREE char *qualified = python_scopes_qualify(scopes, name, first_line);
    python_scopes_free(scopes);
    assert_string_equal(qualified ? qualified : "none", expected);
}

TEST(a_definition_is_found_at_its_first_decorator)
{
    assert_name("area", 5, "Shape.area");
    assert_name("inner", 12, "Shape.area.<locals>.inner");
    assert_name("area", 16, "area");
}

TEST(an_expression_belongs_to_the_body_that_it_is_in)
{
    assert_name("<lambda>", 8, "Shape.<lambda>");
    assert_name("<listcomp>", 12, "Shape.area.<locals>.inner.<locals>.<listcomp>");
    assert_name("<genexpr>", 13, "Shape.area.<locals>.<genexpr>");
}

TEST(a_source_that_has_changed_qualifies_nothing)
{
    assert_name("decoy", 3, "none");
    assert_name("volume", 5, "none");
    assert_name("area", 8, "none");
    assert_name("<module>", 1, "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_definition_is_found_at_its_first_decorator),
        cmocka_unit_test(an_expression_belongs_to_the_body_that_it_is_in),
        cmocka_unit_test(a_source_that_has_changed_qualifies_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
