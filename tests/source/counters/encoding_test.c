/* What the kernel is asked for, on processors that sysfs fixtures describe. */
#include "support/sysfs.h"
#include "support/unit.h"

#include "base/buffer.h"
#include "source/counters/events/names.h"
#include "source/counters/events/standard.h"
#include "source/counters/sampling.h"

struct request {
    struct pmus pmus;
    struct counters counters;
    struct sampled_events sampled;
};

static void request_free(struct request *request)
{
    vector_free(&request->sampled);
    counters_free(&request->counters);
    pmus_free(&request->pmus);
}

static struct request asking(enum processor processor, const char *events)
{
    struct request request = {.pmus = sysfs_fixture(processor)};
    if (events)
        assert_success(counters_parse(&request.pmus, events, &request.counters));
    return request;
}

static const struct perf_event_attr *encoded(const struct request *request, size_t counter,
                                             size_t kind_of_core)
{
    assert_true(kind_of_core < request->counters.items[counter].encodings.count);
    return &request->counters.items[counter].encodings.items[kind_of_core].attributes;
}

/* As a recording would open them: "+" joins a group, and a space starts the next. */
static void assert_recorded(struct request *request, const char *expected)
{
    assert_success(counters_add_automatic(&request->pmus, &request->counters));
    counters_pair_ratios(&request->counters);
    assert_success(sampling_prepare(&request->pmus, &request->counters, 1000));
    sampling_lay_out(&request->counters, &request->sampled);
    AUTO(buffer_free) struct buffer text = {0};
    vector_for_each (one, &request->sampled)
        buffer_printf(&text, "%s%s", one->event.joins_previous ? "+" : " ", one->event.name);
    assert_string_equal(buffer_text(&text) + (text.size > 0), expected);
}

TEST(terms_go_to_the_bits_that_sysfs_names)
{
    AUTO(request_free)
    struct request intel =
        asking(PROCESSOR_SKYLAKE, "cpu/event=0xa3,umask=4,cmask=4,inv/u,cpu/mem-loads,ldlat=50/pp");
    assert_int_equal(encoded(&intel, 0, 0)->config, 0x048004a3);
    assert_true(encoded(&intel, 0, 0)->exclude_kernel && !encoded(&intel, 0, 0)->exclude_user);
    assert_int_equal(encoded(&intel, 1, 0)->config, 0x01cd);
    assert_int_equal(encoded(&intel, 1, 0)->config1, 50);
    assert_int_equal(encoded(&intel, 1, 0)->precise_ip, 2);

    AUTO(request_free) struct request amd = asking(PROCESSOR_ZEN, "cpu/event=0x28f,umask=3/");
    assert_int_equal(encoded(&amd, 0, 0)->config, 0x20000038f);
}

TEST(generic_cache_events_have_the_kernels_numbers)
{
    AUTO(request_free)
    struct request request = asking(PROCESSOR_SKYLAKE, "LLC-load-misses,dTLB-stores,r01c2");
    assert_int_equal(encoded(&request, 0, 0)->type, PERF_TYPE_HW_CACHE);
    assert_int_equal(encoded(&request, 0, 0)->config,
                     PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
    assert_int_equal(encoded(&request, 1, 0)->config,
                     PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8);
    assert_int_equal(encoded(&request, 2, 0)->type, PERF_TYPE_RAW);
    assert_int_equal(encoded(&request, 2, 0)->config, 0x1c2);
}

TEST(libpfm_names_are_encoded)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
#ifdef __aarch64__
    const char *name = "arm_ac57::L2D_CACHE_REFILL";
    const uint64_t config = 0x17;
#else
    const char *name = "skl::MEM_LOAD_RETIRED:L3_MISS";
    const uint64_t config = 0x20d1;
#endif
    AUTO(request_free) struct request request = asking(PROCESSOR_SKYLAKE, name);
    assert_int_equal(encoded(&request, 0, 0)->config & 0xffff, config);
}

TEST(a_bad_list_names_its_fault)
{
    static const char *const cases[][2] = {
        {"cycles,,branches", "name is missing"},        {"{cycles,branches", "a group must be"},
        {"cpu/event=0x100/", "'event' is too large"},   {"cpu/event=1", "closing '/'"},
        {"cpu/colour=1/", "no term or event 'colour'"}, {"cpu/event=x/", "needs a number"},
        {"cpu/event=1/z", "the modifiers are"},         {"cycels", "event 'cycels': no such event"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO(request_free) struct request request = asking(PROCESSOR_SKYLAKE, NULL);
        assert_failure(counters_parse(&request.pmus, cases[i][0], &request.counters), cases[i][1]);
    }
}

TEST(an_event_of_the_whole_machine_is_unavailable)
{
    AUTO(request_free) struct request request = asking(PROCESSOR_SKYLAKE, "energy-pkg");
    assert_string_equal(request.counters.items[0].unavailable,
                        "power counts for the whole machine only");
}

TEST(a_generic_event_is_opened_on_each_kind_of_core)
{
    AUTO(request_free)
    struct request request = asking(PROCESSOR_ALDER_LAKE, "instructions,cpu_atom/cycles/,slots");
    assert_int_equal(encoded(&request, 0, 0)->config,
                     (uint64_t)TYPE_OF_ATOM << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(encoded(&request, 0, 1)->config,
                     (uint64_t)PERF_TYPE_RAW << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_false(request.counters.items[0].some_cores);
    assert_int_equal(encoded(&request, 1, 0)->config, (uint64_t)TYPE_OF_ATOM << 32);
    assert_true(request.counters.items[1].some_cores && request.counters.items[2].some_cores);
}

TEST(an_ordinary_recording_adds_what_the_processor_has)
{
    AUTO(request_free) struct request bare = asking(PROCESSOR_WITHOUT_PMU, NULL);
    assert_recorded(&bare, "");
    AUTO(request_free) struct request skylake = asking(PROCESSOR_SKYLAKE, "page-faults");
    assert_recorded(&skylake, "page-faults cycles+instructions cache-references+cache-misses "
                              "branches+branch-misses mem-loads");
    vector_for_each (one, &skylake.sampled) {
        assert_true(one->event.attributes.sample_period > 0);
        assert_int_equal(one->event.optional, one != skylake.sampled.items);
    }
}

TEST(a_ratio_stays_in_one_group_on_each_kind_of_core)
{
    AUTO(request_free)
    struct request request = asking(PROCESSOR_ALDER_LAKE, "instructions,LLC-loads,cycles");
    assert_recorded(&request, "instructions+cycles instructions+cycles LLC-loads LLC-loads");
    assert_int_equal(request.sampled.items[1].event.attributes.config >> 32, TYPE_OF_ATOM);
    assert_int_equal(request.sampled.items[3].event.attributes.config >> 32, PERF_TYPE_RAW);
}

TEST(sampled_loads_ask_for_address_latency_and_source)
{
    const uint64_t wanted = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    AUTO(request_free) struct request hybrid = asking(PROCESSOR_ALDER_LAKE, "mem-loads");
    assert_recorded(&hybrid, "mem-loads-aux+mem-loads mem-loads cycles cycles");
    assert_int_equal(hybrid.sampled.items[0].event.attributes.sample_period, 0);
    assert_int_equal(hybrid.sampled.items[1].event.attributes.sample_type, wanted);

    AUTO(request_free) struct request amd = asking(PROCESSOR_ZEN, "mem-loads");
    assert_recorded(&amd, "mem-loads cycles");
    assert_int_equal(encoded(&amd, 0, 0)->type, TYPE_OF_IBS);
    assert_int_equal(encoded(&amd, 0, 0)->sample_type, wanted);
}

TEST(data_sources_are_read_from_both_of_the_kernels_fields)
{
    const uint64_t hit = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT);
    const struct {
        uint64_t bits;
        enum data_source source;
    } cases[] = {
        {hit | PERF_MEM_S(LVL, L2), DATA_SOURCE_L2},
        {hit | PERF_MEM_S(LVL, REM_RAM1), DATA_SOURCE_REMOTE_MEMORY},
        {hit | PERF_MEM_S(LVLNUM, RAM), DATA_SOURCE_LOCAL_MEMORY},
        {hit | PERF_MEM_S(LVLNUM, RAM) | PERF_MEM_S(REMOTE, REMOTE), DATA_SOURCE_REMOTE_MEMORY},
        {hit | PERF_MEM_S(LVLNUM, L3) | PERF_MEM_S(REMOTE, REMOTE), DATA_SOURCE_REMOTE_CACHE},
        {hit | PERF_MEM_S(LVLNUM, L3) | PERF_MEM_S(SNOOP, HITM), DATA_SOURCE_OTHER_CORE},
        {PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVLNUM, L3),
         DATA_SOURCE_UNKNOWN},
    };
    struct memory_access access;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(memory_access_decode(cases[i].bits, &access));
        assert_int_equal(access.source, cases[i].source);
        assert_false(access.is_store);
    }
    assert_false(memory_access_decode(PERF_MEM_S(OP, NA), &access));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_go_to_the_bits_that_sysfs_names),
        cmocka_unit_test(generic_cache_events_have_the_kernels_numbers),
        cmocka_unit_test(libpfm_names_are_encoded),
        cmocka_unit_test(a_bad_list_names_its_fault),
        cmocka_unit_test(an_event_of_the_whole_machine_is_unavailable),
        cmocka_unit_test(a_generic_event_is_opened_on_each_kind_of_core),
        cmocka_unit_test(an_ordinary_recording_adds_what_the_processor_has),
        cmocka_unit_test(a_ratio_stays_in_one_group_on_each_kind_of_core),
        cmocka_unit_test(sampled_loads_ask_for_address_latency_and_source),
        cmocka_unit_test(data_sources_are_read_from_both_of_the_kernels_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
