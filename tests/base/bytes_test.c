/* Writing bytes to a buffer, and reading them back with a cursor. */
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/random.h"
#include "support/unit.h"

TEST(printed_text_of_any_length_is_appended_whole)
{
    for (int length = 0; length < 600; length++) {
        AUTO(buffer_free) struct buffer buffer = {0};
        buffer_append_byte(&buffer, '<');
        buffer_printf(&buffer, "%*s", length, "");
        buffer_append_text(&buffer, ">");
        assert_int_equal(buffer.size, length + 2);
        assert_int_equal(strspn(buffer_text(&buffer) + 1, " "), length);
        assert_string_equal(buffer_text(&buffer) + 1 + length, ">");
    }
}

TEST(taking_the_text_empties_the_buffer)
{
    AUTO(buffer_free) struct buffer buffer = {0};
    buffer_append_text(&buffer, "text");
    AUTO_FREE char *first = buffer_take_text(&buffer);
    AUTO_FREE char *second = buffer_take_text(&buffer);
    assert_string_equal(first, "text");
    assert_string_equal(second, "");
}

TEST(a_uleb_reads_back_and_fails_when_cut_short)
{
    struct random random = {3};
    for (int i = 0; i < 640; i++) {
        uint64_t value = random_next(&random) >> i % 64;
        AUTO(buffer_free) struct buffer buffer = {0};
        buffer_append_uleb(&buffer, value);
        struct cursor whole = cursor_over(buffer.data, buffer.size),
                      cut = cursor_over(buffer.data, buffer.size - 1);
        assert_int_equal(cursor_uleb(&whole), value);
        assert_true(!whole.failed && !cursor_left(&whole));
        assert_int_equal(cursor_uleb(&cut), 0);
        assert_true(cut.failed);
    }
}

TEST(a_read_past_the_end_gives_zero_and_so_do_all_later_ones)
{
    struct cursor cursor = cursor_over("\1\2\3\4\5", 5);
    assert_int_equal(cursor_u16(&cursor), 0x0201);
    assert_false(cursor.failed);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

TEST(a_slice_keeps_to_its_own_bytes)
{
    struct cursor cursor = cursor_over("\1\2\3", 3), slice = cursor_slice(&cursor, 1);
    assert_int_equal(cursor_u16(&slice), 0);
    assert_true(slice.failed && !cursor.failed);
    assert_int_equal(cursor_u8(&cursor), 2);
    assert_true(cursor_slice(&cursor, UINT64_MAX).failed);
    assert_true(cursor.failed);
}

TEST(a_text_needs_its_nul)
{
    struct cursor cursor = cursor_over("one\0two", 7);
    assert_string_equal(cursor_text(&cursor), "one");
    assert_false(cursor.failed);
    assert_string_equal(cursor_text(&cursor), "");
    assert_true(cursor.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_text_of_any_length_is_appended_whole),
        cmocka_unit_test(taking_the_text_empties_the_buffer),
        cmocka_unit_test(a_uleb_reads_back_and_fails_when_cut_short),
        cmocka_unit_test(a_read_past_the_end_gives_zero_and_so_do_all_later_ones),
        cmocka_unit_test(a_slice_keeps_to_its_own_bytes),
        cmocka_unit_test(a_text_needs_its_nul),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
