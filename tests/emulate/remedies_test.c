/* What each edit would save, on machine code and memory that are made here. */
#include "support/unit.h"

#include "collect/probe/trace_summary.h"
#include "emulate/rig.h"

/* The share of its cycles that a remedy takes off; -1 where it does not apply. */
static double saving(const struct probe *row, enum remedy remedy)
{
    struct probe_timing cured = row->remedies[remedy];
    double all = row->compute_cycles + row->branch_cycles + row->memory_cycles;
    return cured.compute ? 1 - (cured.compute + cured.branches + cured.memory) / all : -1;
}

static uint64_t zeros(uint64_t address)
{
    (void)address;
    return 0;
}

static uint64_t small_numbers(uint64_t address)
{
    return noise(address) % 4;
}

TEST(a_scalar_loop_would_gain_from_vectors_and_a_vectorised_one_would_not)
{
    /* again: movss xmm0, [rdi]; mulss xmm0, xmm1; movss [rdi], xmm0; add rdi, 4; jmp again */
    RIG("\xf3\x0f\x10\x07"
        "\xf3\x0f\x59\xc1"
        "\xf3\x0f\x11\x07"
        "\x48\x83\xc7\x04"
        "\xeb\xee",
        zeros);
    struct probe row = probe_around(rig, RDI, 4096, 4);
    assert_float_equal(saving(&row, REMEDY_VECTORS), 0.8, 0.03);
    assert_true(saving(&row, REMEDY_CHAINS) < 0);
    rig_free(&rig);
    /* again: movups xmm0, [rdi]; mulps xmm0, xmm1; movups [rdi], xmm0; add rdi, 16; jmp again */
    rig = RIG_NEW("\x0f\x10\x07"
                  "\x0f\x59\xc1"
                  "\x0f\x11\x07"
                  "\x48\x83\xc7\x10"
                  "\xeb\xf1",
                  zeros);
    row = probe_around(rig, RDI, 4096, 16);
    assert_true(saving(&row, REMEDY_VECTORS) < 0);
}

TEST(products_of_64_bits_keep_a_loop_scalar)
{
    for (unsigned is_wide = 0; is_wide < 2; is_wide++) {
        /* again: mov eax, [rdi]; imul eax, eax or imul rax, rax; add rdx, rax; add rdi, 4; jmp */
        char code[] = "\x8b\x07"
                      "\x40\x0f\xaf\xc0"
                      "\x48\x01\xc2"
                      "\x48\x83\xc7\x04"
                      "\xeb\xf1";
        code[2] = is_wide ? '\x48' : '\x40';
        RIG(code, noise);
        struct probe row = probe_around(rig, RDI, 4096, 4);
        assert_int_equal(saving(&row, REMEDY_VECTORS) > 0, !is_wide);
    }
}

TEST(a_running_sum_that_is_stored_can_neither_be_vectorised_nor_split)
{
    /* again: addsd xmm0, [rdi]; movsd [rdi], xmm0; add rdi, 8; jmp again */
    RIG("\xf2\x0f\x58\x07"
        "\xf2\x0f\x11\x07"
        "\x48\x83\xc7\x08"
        "\xeb\xf2",
        zeros);
    struct probe row = probe_around(rig, RDI, 4096, 8);
    assert_true(saving(&row, REMEDY_VECTORS) < 0);
    assert_true(saving(&row, REMEDY_CHAINS) < 0);
}

TEST(only_a_chain_that_mixes_operators_is_a_recurrence)
{
    /* again: addsd xmm0, [rdi]; addsd xmm0, xmm1; add rdi, 8; jmp again */
    RIG("\xf2\x0f\x58\x07"
        "\xf2\x0f\x58\xc1"
        "\x48\x83\xc7\x08"
        "\xeb\xf2",
        zeros);
    struct probe row = probe_around(rig, RDI, 4096, 8);
    assert_true(saving(&row, REMEDY_CHAINS) > 0.6);
    assert_false(row.chain_is_recurrence);
    rig_free(&rig);
    /* again: addsd xmm0, [rdi]; mulsd xmm0, xmm1; add rdi, 8; jmp again */
    rig = RIG_NEW("\xf2\x0f\x58\x07"
                  "\xf2\x0f\x59\xc1"
                  "\x48\x83\xc7\x08"
                  "\xeb\xf2",
                  zeros);
    row = probe_around(rig, RDI, 4096, 8);
    assert_true(saving(&row, REMEDY_CHAINS) > 0.6);
    assert_true(row.chain_is_recurrence);
}

TEST(a_histogram_is_a_chain_through_memory_only_when_its_values_repeat)
{
    for (unsigned repeats = 0; repeats < 2; repeats++) {
        /* again: movzx eax, byte [rdi]; inc dword [rsi+rax*4]; inc rdi; jmp again */
        RIG("\x0f\xb6\x07"
            "\xff\x04\x86"
            "\x48\xff\xc7"
            "\xeb\xf5",
            repeats ? zeros : noise);
        set(rig, RSI, DATA - MEGABYTE);
        struct probe row = probe_around(rig, RDI, 8192, 1);
        assert_int_equal(saving(&row, REMEDY_CHAINS) > 0.5, repeats);
    }
}

TEST(a_division_is_replaced_by_what_its_divisor_allows)
{
    double savings[2];
    for (unsigned is_odd = 0; is_odd < 2; is_odd++) {
        /* again: mov eax, edx; add eax, [rdi]; xor edx, edx; div ecx; add rdi, 4; jmp again */
        RIG("\x89\xd0"
            "\x03\x07"
            "\x31\xd2"
            "\xf7\xf1"
            "\x48\x83\xc7\x04"
            "\xeb\xf2",
            noise);
        set(rig, RDX, 0);
        set(rig, RCX, 1024 + is_odd);
        struct probe row = probe_around(rig, RDI, 4096, 4);
        assert_true(row.has_fixed_divisor);
        savings[is_odd] = saving(&row, REMEDY_DIVISIONS);
    }
    assert_true(savings[0] > 0.8 && savings[1] > 0.2 && savings[1] < 0.5);
}

TEST(a_row_of_tests_on_one_small_value_is_a_choice_by_kind)
{
    for (unsigned is_small = 0; is_small < 2; is_small++) {
        /* again: mov rax, [rdi]; add rdi, 8; test al, 1; jz again; test al, 2; jz again; inc rcx;
         * jmp again */
        RIG("\x48\x8b\x07"
            "\x48\x83\xc7\x08"
            "\xa8\x01"
            "\x74\xf5"
            "\xa8\x02"
            "\x74\xf1"
            "\x48\xff\xc1"
            "\xeb\xec",
            is_small ? small_numbers : noise);
        struct probe row = probe_around(rig, RDI, MEGABYTE, 8);
        assert_int_equal(row.tests_kind, is_small);
        assert_true(saving(&row, REMEDY_PREDICTED) > 0.6);
    }
}

TEST(only_a_walk_that_changes_its_offset_goes_by_columns)
{
    for (unsigned alignment = 8; alignment <= 512; alignment *= 64) {
        /* again: add rax, [rdi]; add rdi, 512; jmp again */
        RIG("\x48\x03\x07"
            "\x48\x81\xc7\x00\x02\x00\x00"
            "\xeb\xf4",
            noise);
        struct probe row = probe_around(rig, RDI, 256 * MEGABYTE, alignment);
        assert_int_equal(row.changes_column, alignment == 8);
        assert_true(saving(&row, REMEDY_SHRUNK) > 0.7);
    }
}

TEST(wide_integers_are_narrowed_only_if_their_values_are_small)
{
    for (unsigned is_small = 0; is_small < 2; is_small++) {
        /* again: movdqu xmm1, [rdi]; paddq xmm0, xmm1; add rdi, 16; jmp again */
        RIG("\xf3\x0f\x6f\x0f"
            "\x66\x0f\xd4\xc1"
            "\x48\x83\xc7\x10"
            "\xeb\xf2",
            is_small ? small_numbers : noise);
        struct probe row = probe_around(rig, RDI, 256 * MEGABYTE, 16);
        assert_int_equal(saving(&row, REMEDY_SHRUNK) > 0.5, is_small);
        assert_int_equal(row.needed_bytes, is_small);
    }
}

TEST(a_stream_that_sweeps_one_block_again_and_again_does_not_wait_for_memory)
{
    /* again: addps xmm0, [rdi+rax]; add eax, 64; and eax, 4095; jmp again */
    RIG("\x0f\x58\x04\x07"
        "\x83\xc0\x40"
        "\x25\xff\x0f\x00\x00"
        "\xeb\xf2",
        zeros);
    set(rig, RAX, 0);
    assert_int_equal(probe_around(rig, RDI, 256 * MEGABYTE, 4096).memory_cycles, 0);
}

static bool is_always_huge(uint32_t pid, uint64_t address)
{
    return pid || address;
}

TEST(huge_pages_help_a_walk_beyond_the_reach_of_the_tlb_that_has_none)
{
    const struct {
        unsigned megabytes;
        bool is_huge, gains;
    } cases[] = {{4, false, false}, {512, false, true}, {512, true, false}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        /* again: mov rax, [rsi+rdi]; add rdi, rax; and rdi, rcx; jmp again */
        RIG("\x48\x8b\x04\x3e"
            "\x48\x01\xc7"
            "\x48\x21\xcf"
            "\xeb\xf4",
            noise);
        rig->caches.has_huge_page = cases[i].is_huge ? is_always_huge : NULL;
        set(rig, RSI, DATA);
        set(rig, RCX, (uint64_t)cases[i].megabytes * MEGABYTE - 8);
        struct probe row = probe_around(rig, RDI, 4 * MEGABYTE, 8);
        assert_int_equal(saving(&row, REMEDY_HUGE_PAGES) > 0.1, cases[i].gains);
        assert_true(saving(&row, REMEDY_PREFETCHED) < 0);
    }
}

TEST(a_prefetch_helps_only_where_the_core_cannot_reach_the_next_miss_itself)
{
    for (unsigned work = 1; work <= 64; work *= 64) {
        /* again: mov eax, [rdi]; add rdi, 4; and eax, 0xfffffc0; mov rax, [rsi+rax]; mov ecx, edx;
         * work: add rbx, rax; dec ecx; jnz work; jmp again */
        RIG("\x8b\x07"
            "\x48\x83\xc7\x04"
            "\x25\xc0\xff\xff\x0f"
            "\x48\x8b\x04\x06"
            "\x89\xd1"
            "\x48\x01\xc3"
            "\xff\xc9"
            "\x75\xf9"
            "\xeb\xe6",
            noise);
        set(rig, RSI, 2 * DATA);
        set(rig, RDX, work);
        struct probe row = probe_around(rig, RDI, MEGABYTE, 4);
        assert_int_equal(saving(&row, REMEDY_PREFETCHED) > 0.4, work > 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scalar_loop_would_gain_from_vectors_and_a_vectorised_one_would_not),
        cmocka_unit_test(products_of_64_bits_keep_a_loop_scalar),
        cmocka_unit_test(a_running_sum_that_is_stored_can_neither_be_vectorised_nor_split),
        cmocka_unit_test(only_a_chain_that_mixes_operators_is_a_recurrence),
        cmocka_unit_test(a_histogram_is_a_chain_through_memory_only_when_its_values_repeat),
        cmocka_unit_test(a_division_is_replaced_by_what_its_divisor_allows),
        cmocka_unit_test(a_row_of_tests_on_one_small_value_is_a_choice_by_kind),
        cmocka_unit_test(only_a_walk_that_changes_its_offset_goes_by_columns),
        cmocka_unit_test(wide_integers_are_narrowed_only_if_their_values_are_small),
        cmocka_unit_test(a_stream_that_sweeps_one_block_again_and_again_does_not_wait_for_memory),
        cmocka_unit_test(huge_pages_help_a_walk_beyond_the_reach_of_the_tlb_that_has_none),
        cmocka_unit_test(a_prefetch_helps_only_where_the_core_cannot_reach_the_next_miss_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
