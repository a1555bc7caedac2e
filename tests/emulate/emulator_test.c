/* The emulator and the passes over its traces, on machine code and memory that are made here. */
#include "support/unit.h"

#include "collect/probe/progress.h"
#include "collect/probe/sharing.h"
#include "emulate/rig.h"

TEST(what_is_not_implemented_is_unknown)
{
    /* crc32 rax, rcx; mov rdx, [rax]; mov ebx, 7 */
    RIG("\xf2\x48\x0f\x38\xf1\xc1"
        "\x48\x8b\x10"
        "\xbb\x07\x00\x00\x00",
        noise);
    set(rig, RAX, DATA);
    set(rig, RCX, 1);
    set(rig, RDX, 1);
    probe(rig, 3);
    uint64_t value;
    assert_false(emulator_get_general(rig->emulator, RAX, &value));
    assert_false(emulator_get_general(rig->emulator, RDX, &value));
    assert_true(rig->trace.steps.items[1].has_unknown_address);
    assert_int_equal(rig->trace.accesses.count, 0);
    assert_true(emulator_get_general(rig->emulator, RBX, &value));
    assert_int_equal(value, 7);
}

TEST(stores_stay_in_the_overlay)
{
    /* mov [rdi], esi; mov rax, [rdi] */
    RIG("\x89\x37"
        "\x48\x8b\x07",
        noise);
    set(rig, RDI, DATA + 62);
    set(rig, RSI, 0x11223344);
    probe(rig, 2);
    uint64_t value;
    assert_true(emulator_get_general(rig->emulator, RAX, &value));
    assert_int_equal(value, noise(DATA + 64) >> 16 << 32 | 0x11223344);
}

TEST(a_branch_on_unreadable_memory_is_charged_to_the_unknown)
{
    /* again: cmp dword [rdi], 0; jne +0; jmp again */
    RIG("\x83\x3f\x00"
        "\x75\x00"
        "\xeb\xf9",
        NULL);
    set(rig, RDI, DATA);
    struct probe row = probe(rig, 1600).row;
    assert_true(rig->trace.steps.items[1].is_undecided);
    assert_int_equal(row.branch_cycles, 0);
    assert_true(row.unknown_cycles > 2 * row.compute_cycles);
}

TEST(a_trace_ends_where_a_pointer_has_gone_stale)
{
    /* again: dec ecx; jnz again; cmp dword [rdi], 0; jne again */
    RIG("\xff\xc9\x75\xfc\x83\x3f\x00\x75\xf7", NULL);
    set(rig, RCX, 100);
    set(rig, RDI, DATA);
    probe(rig, 1600);
    assert_int_equal(rig->trace.steps.count, 200);
    assert_int_equal(rig->trace.unknowns + rig->trace.is_cut, 0);
}

TEST(a_load_depends_on_the_stores_to_its_own_bytes)
{
    /* mov [rdi], eax; mov [rdi+4], eax; mov ecx, [rdi]; movzx ecx, byte [rdi+5]; mov rcx, [rdi];
     * mov ecx, [rdi+8] */
    RIG("\x89\x07\x89\x47\x04\x8b\x0f\x0f\xb6\x4f\x05\x48\x8b\x0f\x8b\x4f\x08", noise);
    static const uint32_t producers[] = {0, 0, 1, 2, 2, 0};
    for (uint64_t offset = 0; offset < LINE_SIZE; offset++) {
        set(rig, RDI, DATA + offset);
        probe(rig, 6);
        for (size_t i = 0; i < LENGTH(producers); i++) {
            assert_int_equal(rig->trace.accesses.items[i].producer, producers[i]);
            assert_int_equal(rig->trace.accesses.items[i].is_torn, i == 4);
        }
    }
}

TEST(only_work_on_several_values_is_packed)
{
    static const struct {
        const char *code;
        bool is_packed;
        uint8_t flops;
    } cases[] = {
        {"\x66\x0f\x28\xc1", false, 0},     /* movapd xmm0, xmm1 */
        {"\x66\x0f\xef\xc0", false, 0},     /* pxor xmm0, xmm0 */
        {"\x66\x0f\x54\xc1", false, 0},     /* andpd xmm0, xmm1 */
        {"\xc5\xf3\x59\xc2", false, 1},     /* vmulsd xmm0, xmm1, xmm2 */
        {"\xc4\xe2\xf1\xb9\xc2", false, 2}, /* vfmadd231sd xmm0, xmm1, xmm2 */
        {"\x66\x0f\x58\xc1", true, 2},      /* addpd xmm0, xmm1 */
        {"\xc4\xe2\x75\xb8\xc2", true, 16}, /* vfmadd231ps ymm0, ymm1, ymm2 */
        {"\x66\x0f\x38\x3d\xc1", true, 0},  /* pmaxsd xmm0, xmm1 */
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_FREE struct operation *operation =
            operation_decode((const uint8_t *)cases[i].code, strlen(cases[i].code));
        assert_int_equal(operation->is_packed, cases[i].is_packed);
        assert_int_equal(operation->flops, cases[i].flops);
    }
}

TEST(a_gather_costs_what_it_does_on_the_machine)
{
    /* Clear xmm0 and xmm1; vpcmpeqd ymm2, ymm2, ymm2; vgatherqpd ymm0, [rdi+ymm1], ymm2; jmp */
    RIG("\xc5\xf9\xef\xc0"
        "\xc5\xf1\xef\xc9"
        "\xc5\xed\x76\xd2"
        "\xc4\xe2\xed\x93\x04\x0f"
        "\xeb\xec",
        noise);
    set(rig, RDI, DATA);
    for (unsigned cycles = 3; cycles <= 48; cycles *= 4) {
        rig->caches.speed.gather_of_four = (float)cycles;
        struct probe row = probe(rig, 500).row;
        assert_int_equal(rig->trace.unknowns, 0);
        assert_int_equal(row.unknown_cycles, 0);
        assert_in_range(row.compute_cycles, 100 * cycles, 100 * cycles + 30);
    }
}

TEST(scatters_are_not_taken_for_plain_computing)
{
    /* vpxor xmm1, xmm1, xmm1; kxnorw k1, k0, k0; vscatterqpd [rdi+ymm1]{k1}, ymm0; jmp */
    RIG("\xc5\xf1\xef\xc9"
        "\xc5\xfc\x46\xc8"
        "\x62\xf2\xfd\x29\xa3\x04\x0f"
        "\xeb\xef",
        noise);
    set(rig, RDI, DATA);
    struct probe row = probe(rig, 400).row;
    assert_int_equal(row.instructions, 400);
    assert_int_equal(rig->trace.unknowns, 0);
    assert_int_equal(row.unknown_cycles, 100 * 20);
}

TEST(any_bytes_can_be_emulated)
{
    struct random random = {7};
    size_t steps = 0;
    for (unsigned round = 0; round < 400; round++) {
        uint64_t code[8];
        for (size_t i = 0; i < LENGTH(code); i++)
            code[i] = random_next(&random);
        AUTO(rig_free) struct rig *rig = rig_new((const char *)code, sizeof code, noise);
        for (unsigned slot = 0; slot < GENERAL_SLOTS; slot++)
            set(rig, slot, random_next(&random) >> random_below(&random, 64));
        for (unsigned start = 0; start < sizeof code; start++) {
            registers_set(&rig->registers, machine_pc_register(MACHINE_X86_64), CODE + start);
            steps += probe(rig, 50).whole_steps;
        }
    }
    assert_true(steps > 20000);
}

/* again: mov rax, [rdi]; xor rax, [rdi+8]; add rdx, rax; add rdi, 48; jmp again */
#define SCAN                                                                                       \
    "\x48\x8b\x07"                                                                                 \
    "\x48\x33\x47\x08"                                                                             \
    "\x48\x01\xc2"                                                                                 \
    "\x48\x83\xc7\x30"                                                                             \
    "\xeb\xf0"

TEST(a_scan_of_records_waits_for_memory_and_uses_a_third_of_it)
{
    RIG(SCAN, noise);
    struct probe row = probe_around(rig, RDI, 400 * MEGABYTE, 48);
    assert_int_equal(row.pattern, PATTERN_STREAM);
    assert_int_equal(row.stride, 48);
    assert_in_range(row.working_set, 300 * MEGABYTE, 401 * MEGABYTE);
    assert_in_range(100 * row.used_bytes / (LINE_SIZE * row.fetched_lines), 32, 34);
    assert_true(row.memory_cycles > 3 * row.compute_cycles);
}

/* Any 32 aligned bytes are the offsets of four records of 240 bytes. */
static uint64_t record_offset(uint64_t address)
{
    return address % 32 / 8 * 240;
}

/* vpcmpeqd ymm2, ymm2, ymm2; vgatherqpd ymm0, [rdi+ymm1+offset], ymm2 */
#define GATHER_AT(offset) "\xc5\xed\x76\xd2\xc4\xe2\xed\x93\x84\x0f" offset "\x00\x00"

TEST(unrolled_gathers_are_not_the_rows_of_a_stencil)
{
    /* again: vmovdqu ymm1, [rsi]; gather at 0, 960, 1920 and 2880; add rdi, 3840; jmp again */
    RIG("\xc5\xfe\x6f\x0e" GATHER_AT("\x00\x00") GATHER_AT("\xc0\x03") GATHER_AT("\x80\x07")
            GATHER_AT("\x40\x0b") "\x48\x81\xc7\x00\x0f\x00\x00\xeb\xbb",
        record_offset);
    set(rig, RSI, DATA);
    struct probe row = probe_around(rig, RDI, 400 * MEGABYTE, 240);
    assert_int_equal(rig->trace.unknowns, 0);
    assert_int_equal(row.fetched_lines, rig->trace.lines.count - 1); /* all but the offsets */
    assert_true(row.memory_cycles > row.compute_cycles);
}

TEST(a_vast_last_level_does_not_hide_memory)
{
    uint32_t cycles[2];
    for (unsigned is_vast = 0; is_vast < 2; is_vast++) {
        RIG(SCAN, noise);
        rig->caches.bytes[CACHE_LEVELS - 1] = (is_vast ? 300 : 32) * MEGABYTE;
        cycles[is_vast] = probe_around(rig, RDI, 120 * MEGABYTE, 48).memory_cycles;
    }
    assert_true(cycles[0] > 0);
    assert_int_equal(cycles[1], cycles[0]);
}

TEST(bytes_that_are_only_copied_are_not_used)
{
    /* again: movups xmm0, [rdi]; movups [rdi+0x8000000], xmm0; add rdi, 16; jmp again */
    RIG("\x0f\x10\x07"
        "\x0f\x11\x87\x00\x00\x00\x08"
        "\x48\x83\xc7\x10"
        "\xeb\xf0",
        noise);
    struct probe row = probe_around(rig, RDI, 100 * MEGABYTE, 64);
    assert_int_equal(row.used_bytes, 0);
    assert_int_equal(row.copied_bytes, LINE_SIZE * row.fetched_lines);
}

static uint64_t far_link(uint64_t address)
{
    return DATA + noise(address) % (8 * MEGABYTE) * 64;
}

/* A ring of 256 lines, each a megabyte from the next. */
static uint64_t near_link(uint64_t address)
{
    return DATA + ((address - DATA) / MEGABYTE * 5 + 1) % 256 * MEGABYTE;
}

/* again: mov rdi, [rdi]; jmp again */
#define CHASE                                                                                      \
    "\x48\x8b\x3f"                                                                                 \
    "\xeb\xfb"

TEST(a_long_chain_of_pointers_is_dependent_loads)
{
    RIG(CHASE, far_link);
    struct probe row = probe_around(rig, RDI, 512 * MEGABYTE, 64);
    assert_int_equal(row.pattern, PATTERN_DEPENDENT);
    assert_in_range(row.working_set, 480 * MEGABYTE, 520 * MEGABYTE);
    assert_true(row.memory_cycles > 20 * row.compute_cycles);
}

TEST(a_few_lines_far_apart_are_a_small_working_set)
{
    RIG(CHASE, near_link);
    struct probe row = probe_around(rig, RDI, 256 * MEGABYTE, MEGABYTE);
    assert_in_range(row.working_set, 14 << 10, 20 << 10);
    assert_int_equal(row.memory_cycles, 0);
}

TEST(an_unrolled_loop_shows_the_stride_of_its_source)
{
    /* again: add rax, [rdi]; add rax, [rdi+8000]; add rdi, 16000; jmp again */
    RIG("\x48\x03\x07"
        "\x48\x03\x87\x40\x1f\x00\x00"
        "\x48\x81\xc7\x80\x3e\x00\x00"
        "\xeb\xed",
        noise);
    struct probe row = probe_around(rig, RDI, 100 * MEGABYTE, 8);
    assert_int_equal(row.pattern, PATTERN_STRIDED);
    assert_int_equal(row.stride, 8000);
}

TEST(the_stride_does_not_depend_on_the_order_of_the_unrolled_steps)
{
    /* again: add rdi, 32000; add rax, [rdi + 0, 16000, 8000 and 24000]; jmp again */
    RIG("\x48\x81\xc7\x00\x7d\x00\x00"
        "\x48\x03\x07"
        "\x48\x03\x87\x80\x3e\x00\x00"
        "\x48\x03\x87\x40\x1f\x00\x00"
        "\x48\x03\x87\xc0\x5d\x00\x00"
        "\xeb\xdf",
        noise);
    probe_around(rig, RDI, 100 * MEGABYTE, 8);
    for (uint32_t length = 30; length < 60; length++) {
        set(rig, RDI, DATA + length * MEGABYTE);
        assert_int_equal(probe(rig, length).row.stride, 8000);
    }
}

TEST(reordered_loads_show_their_stride_within_one_round)
{
    /* add rax, [rdi + 8000 * row], for the rows 2, 1, 0, 5, 4, 3 and so on */
    char code[48 * 7 + 1] = "";
    for (size_t i = 0; i < 48; i++) {
        memcpy(code + 7 * i, "\x48\x03\x87", 4);
        memcpy(code + 7 * i + 3, &(uint32_t){8000 * (uint32_t)(i + 2 - i % 3 * 2)}, 4);
    }
    RIG(code, noise);
    set(rig, RDI, DATA);
    probe(rig, 48);
    assert_int_equal(rig->trace.steps.count, 48);
    for (size_t i = 24; i < 48; i++)
        assert_int_equal(history_step(rig->trace.steps.items[i].decoded->accesses), 8000);
}

TEST(a_chain_of_pointers_shows_within_one_round)
{
    /* mov rdi, [rdi], so often that none runs twice */
    char code[60 * 3 + 1] = "";
    for (size_t i = 0; i < 60; i++)
        memcpy(code + 3 * i, "\x48\x8b\x3f", 4);
    RIG(code, far_link);
    assert_int_equal(probe_around(rig, RDI, 500 * MEGABYTE, 8).pattern, PATTERN_DEPENDENT);
}

static uint64_t every_seventh(uint64_t address)
{
    return address / 8 % 7 == 0;
}

/* again: add rdi, 8; test byte [rdi], 1; jz again; inc rax; jmp again */
#define FILTER                                                                                     \
    "\x48\x83\xc7\x08"                                                                             \
    "\xf6\x07\x01"                                                                                 \
    "\x74\xf7"                                                                                     \
    "\x48\xff\xc0"                                                                                 \
    "\xeb\xf2"

TEST(random_branches_are_mispredicted_half_the_time)
{
    RIG(FILTER, noise);
    struct probe row = probe_around(rig, RDI, 100 * MEGABYTE, 8);
    assert_in_range(100 * row.branch_misses / row.branch_runs, 40, 58);
    assert_true(row.branch_cycles > 3 * row.compute_cycles);
}

TEST(a_random_branch_is_mispredicted_wherever_it_leads)
{
    /* again: add rdi, 8; test byte [rdi], 1; jz away; jmp again; ... away: jmp again */
    char code[1024] = "\x48\x83\xc7\x08"
                      "\xf6\x07\x01"
                      "\x0f\x84\x00\x00\x00\x00"
                      "\xeb\xf1";
    for (int32_t away = 15; away < 1000; away++) {
        memcpy(code + 9, &(int32_t){away - 13}, 4);
        code[away] = '\xe9';
        memcpy(code + away + 1, &(int32_t){-away - 5}, 4);
        RIG(code, noise);
        set(rig, RDI, DATA);
        struct probe row = probe(rig, 800).row;
        assert_in_range(row.branch_misses, 60, 120);
    }
}

TEST(a_pattern_is_predicted)
{
    RIG(FILTER, every_seventh);
    assert_int_equal(probe_around(rig, RDI, 100 * MEGABYTE, 8).branch_misses, 0);
}

TEST(an_address_in_a_vector_is_deduced_from_the_loops_counter)
{
    /* movq xmm0, rdi; mov eax, 48; movq xmm1, rax; mov rcx, rsi
     * again: movq rdx, xmm0; add rbx, [rdx]; paddq xmm0, xmm1; dec rcx; jnz again */
    RIG("\x66\x48\x0f\x6e\xc7"
        "\xb8\x30\x00\x00\x00"
        "\x66\x48\x0f\x6e\xc8"
        "\x48\x89\xf1"
        "\x66\x48\x0f\x7e\xc2"
        "\x48\x03\x1a"
        "\x66\x0f\xd4\xc1"
        "\x48\xff\xc9"
        "\x75\xef",
        noise);
    registers_set(&rig->registers, machine_pc_register(MACHINE_X86_64), CODE + 18);
    set(rig, RDI, DATA);
    set(rig, RSI, 5000);
    set(rig, RCX, 4000);
    probe(rig, 10);
    assert_int_equal(rig->trace.accesses.count, 2);
    assert_int_equal(rig->trace.accesses.items[1].at.address, DATA + 1001 * 48);

    rig->registers.known &= ~(UINT64_C(1) << slot_register_number(RSI));
    probe(rig, 10);
    assert_int_equal(rig->trace.accesses.count, 0);
}

/* The last count of instructions between two samples, where a scan moves by `step` and restarts. */
static double instructions_between(uint64_t step, uint64_t restart)
{
    RIG(SCAN, noise);
    AUTO(progress_free) struct progress progress = {0};
    double count = 0;
    for (uint64_t i = 0; i < 30; i++) {
        set(rig, RDI, DATA + i * step % restart * 48);
        probe(rig, 400);
        count = i ? progress_finish(&progress, &rig->trace, 1e6) : 0;
        progress_start(&progress, &rig->trace);
    }
    return count;
}

TEST(speed_is_measured_only_by_what_moves_forward)
{
    assert_float_equal(instructions_between(100000, UINT64_MAX), 500000, 1);
    assert_float_equal(instructions_between(100000, 300007), 0, 0);
}

/* Whether a line counts as contended after threads have written it in this order. */
static bool is_contended(const char *threads)
{
    /* again: inc qword [rdi]; jmp again */
    RIG("\x48\xff\x07"
        "\xeb\xfb",
        noise);
    AUTO_FREE struct sharing *sharing = xcalloc(1, sizeof *sharing);
    for (; *threads; threads++) {
        set(rig, RDI, DATA + 8 * (uint64_t)(*threads - '0'));
        probe(rig, 20);
        sharing_check(sharing, &rig->trace, (thread_id)*threads);
    }
    return rig->trace.lines.items->rival;
}

TEST(sharing_needs_threads_that_take_turns_on_one_line)
{
    assert_true(is_contended("1212"));
    assert_false(is_contended("1111"));
    assert_false(is_contended("1122"));
    assert_false(is_contended("1919"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_implemented_is_unknown),
        cmocka_unit_test(stores_stay_in_the_overlay),
        cmocka_unit_test(a_branch_on_unreadable_memory_is_charged_to_the_unknown),
        cmocka_unit_test(a_trace_ends_where_a_pointer_has_gone_stale),
        cmocka_unit_test(a_load_depends_on_the_stores_to_its_own_bytes),
        cmocka_unit_test(only_work_on_several_values_is_packed),
        cmocka_unit_test(a_gather_costs_what_it_does_on_the_machine),
        cmocka_unit_test(scatters_are_not_taken_for_plain_computing),
        cmocka_unit_test(any_bytes_can_be_emulated),
        cmocka_unit_test(a_scan_of_records_waits_for_memory_and_uses_a_third_of_it),
        cmocka_unit_test(unrolled_gathers_are_not_the_rows_of_a_stencil),
        cmocka_unit_test(a_vast_last_level_does_not_hide_memory),
        cmocka_unit_test(bytes_that_are_only_copied_are_not_used),
        cmocka_unit_test(a_long_chain_of_pointers_is_dependent_loads),
        cmocka_unit_test(a_few_lines_far_apart_are_a_small_working_set),
        cmocka_unit_test(an_unrolled_loop_shows_the_stride_of_its_source),
        cmocka_unit_test(the_stride_does_not_depend_on_the_order_of_the_unrolled_steps),
        cmocka_unit_test(reordered_loads_show_their_stride_within_one_round),
        cmocka_unit_test(a_chain_of_pointers_shows_within_one_round),
        cmocka_unit_test(random_branches_are_mispredicted_half_the_time),
        cmocka_unit_test(a_random_branch_is_mispredicted_wherever_it_leads),
        cmocka_unit_test(a_pattern_is_predicted),
        cmocka_unit_test(an_address_in_a_vector_is_deduced_from_the_loops_counter),
        cmocka_unit_test(speed_is_measured_only_by_what_moves_forward),
        cmocka_unit_test(sharing_needs_threads_that_take_turns_on_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
