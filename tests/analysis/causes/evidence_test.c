/* The sentences of evidence, on made-up recordings that bear them out or belie them. */
#include "support/sketch.h"

#include "analysis/causes/explain.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "collect/probe/sharing.h"
#include "store/tables/causes/probe.h"
#include "store/tables/causes/shared_line.h"
#include "store/tables/property.h"

#include <math.h>

enum {
    MEBIBYTE = 1 << 20,
    PROBES = 20
};

#define SKETCH(name)                                                                               \
    AUTO(sketch_free) struct sketch name = {.first_line = 1};                                      \
    sketch_run(&(name))
#define PROBE(...) ((struct probe){.compute_cycles = 400, __VA_ARGS__})

/* Runs for 200 ms at a stack, which it returns, with that probe every 10 ms. */
static stack_id work(struct sketch *sketch, const char *frames, struct probe probe)
{
    probe.instructions = 1600;
    probe.familiarity = 50;
    for (unsigned i = 0; i < PROBES; i++) {
        probe.time_ns = sketch->now_ns;
        sketch_cpu(sketch, frames, 10);
        probe.thread = sketch->thread;
        probe.stack = sample_at(sketch->store, sample_end(sketch->store) - 1)->stack;
        probe_add(sketch->store, &probe);
    }
    return probe.stack;
}

static void set_property(struct sketch *sketch, const char *name, double number)
{
    property_intern(sketch->store,
                    &(struct property){1, text_intern(sketch->store, name), 0, (uint64_t)number});
}

/* Each finding's name, cause, verdict and evidence, on a line. */
static char *explained(struct sketch *sketch)
{
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(sketch_query(sketch, (struct query_options){0}), &explanation);
    struct buffer text = {0};
    vector_for_each (finding, &explanation.findings) {
        buffer_printf(&text, "%s: %s: %s.", finding->name, cause_name(finding->cause),
                      finding->verdict);
        vector_for_each (sentence, &finding->evidence)
            buffer_printf(&text, " %s", *sentence);
        buffer_printf(&text, "\n");
    }
    return buffer_take_text(&text);
}

/* Either phrase may be NULL. */
static void assert_says(struct sketch *sketch, const char *said, const char *unsaid)
{
    AUTO_FREE char *text = explained(sketch);
    if ((said && !strstr(text, said)) || (unsaid && strstr(text, unsaid)))
        fail_msg("wanted \"%s\" and not \"%s\" in:\n%s", said ? said : "", unsaid ? unsaid : "",
                 text);
}

TEST(a_thread_shares_nothing_with_one_that_has_ended)
{
    for (unsigned is_after = 0; is_after < 2; is_after++) {
        SKETCH(sketch);
        work(&sketch, "worker", PROBE());
        sketch_thread(&sketch, "main");
        sketch.now_ns = is_after ? 300 * MILLISECOND : 0;
        stack_id stack = work(&sketch, "main;tidy", PROBE(.sharing_cycles = 4000));
        shared_line_intern(sketch.store,
                           &(struct shared_line){stack, 2, 1, .writes = true, .overlaps = true});
        assert_says(&sketch, is_after ? "tidy: unknown" : "true sharing",
                    is_after ? "sharing" : NULL);
    }
}

/* Whether a line counts as contended after threads have written it in this order. */
static bool is_contended(const char *threads)
{
    AUTO_FREE struct sharing *sharing = xcalloc(1, sizeof *sharing);
    AUTO(trace_free) struct trace trace = {0};
    for (; *threads; threads++) {
        trace.lines.count = 0;
        vector_push(&trace.lines, (struct traced_line){.address = 4096, .written = 1});
        sharing_check(sharing, &trace, (thread_id)*threads);
    }
    return trace.lines.count && trace.lines.items->rival;
}

TEST(a_thread_that_takes_a_line_over_for_good_does_not_contend_for_it)
{
    assert_true(is_contended("1231"));
    assert_false(is_contended("12123"));
    assert_false(is_contended("1212333"));
}

static void assert_working_set(uint64_t estimate, uint64_t resident, const char *said,
                               const char *unsaid)
{
    SKETCH(sketch);
    run_edit(sketch.store, 1)->peak_memory_bytes = resident;
    work(&sketch, "work",
         PROBE(.memory_cycles = 4000, .pattern = PATTERN_SCATTERED, .working_set = estimate));
    assert_says(&sketch, said, unsaid);
}

TEST(a_working_set_is_within_the_resident_size_and_beyond_level_1)
{
    assert_working_set(100 * MEBIBYTE, 141 * MEBIBYTE, "about 100 MiB", NULL);
    assert_working_set(150 * MEBIBYTE, 141 * MEBIBYTE, "about 141 MiB", NULL);
    assert_working_set(307 * MEBIBYTE, 141 * MEBIBYTE, "memory", "MiB");
    assert_working_set(6 << 10, 141 * MEBIBYTE, "memory", "KiB");
    assert_working_set(6 << 10, 141 * MEBIBYTE, NULL, " 0 bytes");
    assert_working_set(1000 * MEBIBYTE - 1000, 0, "about 0.98 GiB", "e+");
}

static void assert_branch(struct probe probe, const char *said, const char *unsaid)
{
    SKETCH(sketch);
    probe.branch_cycles = 4000;
    work(&sketch, "work", probe);
    assert_says(&sketch, said, unsaid);
}

TEST(a_two_way_branch_is_mispredicted_at_most_half_the_time)
{
    assert_branch(PROBE(.branch_runs = 100, .branch_misses = 30), "mispredicted 30%", NULL);
    assert_branch(PROBE(.branch_runs = 100, .branch_misses = 81), "mispredicted 50%", NULL);
    assert_branch(PROBE(.branch_runs = 100, .branch_misses = 81, .is_indirect_branch = true),
                  "mispredicted 81%", NULL);
    assert_branch(PROBE(.branch_runs = 100, .branch_misses = 2), "branches", "% of the time");
    assert_branch(PROBE(.branch_runs = 1, .branch_misses = 1), "branches", "% of the time");
}

TEST(a_field_that_was_not_seen_is_not_said_never_to_be_used)
{
    SKETCH(sketch);
    struct store *store = sketch.store;
    stack_id stack = work(&sketch, "work", PROBE(.memory_cycles = 4000, .pattern = PATTERN_STREAM));
    data_layout_id layout = data_layout_intern(
        store, &(struct data_layout){stack, text_intern(store, "Rec"), .size = 16});
    data_field_intern(store, &(struct data_field){layout, text_intern(store, "id"), .size = 8,
                                                  .use = FIELD_USED});
    data_field_intern(
        store, &(struct data_field){layout, text_intern(store, "rare"), .offset = 8, .size = 8});
    assert_says(&sketch, "not seen in use: rare", "never");
}

TEST(copies_of_one_line_are_one_finding)
{
    SKETCH(sketch);
    work(&sketch, "main;scan<int>:7", PROBE(.memory_cycles = 4000));
    work(&sketch, "main;scan<long>:7", PROBE(.branch_cycles = 4000));
    work(&sketch, "main;scan<char>:7", PROBE());
    work(&sketch, "main;other:9", PROBE());
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(sketch_query(&sketch, (struct query_options){0}), &explanation);
    assert_int_equal(explanation.findings.count, 2);
    assert_int_equal(explanation.findings.items->line, 7);
    assert_near(explanation.findings.items->share, 0.75, 0.01);
}

TEST(the_kernel_is_not_said_to_be_in_the_kernel)
{
    SKETCH(sketch);
    sketch_cpu(&sketch, "[kernel]", 500);
    assert_says(&sketch, "caller", "spends its time in the kernel");
}

TEST(what_was_not_followed_is_not_ruled_out)
{
    SKETCH(sketch);
    work(&sketch, "work", PROBE(.unknown_cycles = 120));
    assert_says(&sketch, "mostly computes", "not held up");
}

/* At 2 GHz. */
static void assert_speed(struct probe probe, double bytes, double flops, const char *said)
{
    SKETCH(sketch);
    set_property(&sketch, PROPERTY_CLOCK, 2e9);
    set_property(&sketch, PROPERTY_MEMORY_CEILING, bytes);
    set_property(&sketch, PROPERTY_FLOPS_CEILING, flops);
    work(&sketch, "work", probe);
    assert_says(&sketch, said, NULL);
}

TEST(a_speed_stands_beside_its_ceiling)
{
    struct probe stream =
        PROBE(.memory_cycles = 1600, .pattern = PATTERN_STREAM, .fetched_lines = 200,
              .streamed_lines = 125, .measured_cycles = 2000);
    assert_speed(stream, 20e9, 0, "It streams 8.0 GB/s; one core of this machine can read 20 GB/s");
    assert_speed(stream, 0, 0, "8.0 GB/s; this machine's ceiling was not measured");
    assert_speed(stream, 4e9, 0, "8.0 GB/s; the machine was too busy");
    stream.measured_cycles = 0;
    assert_speed(stream, 20e9, 0, "Its GB/s are not known");
    assert_speed(PROBE(.flops = 1000, .measured_cycles = 500), 0, 40e9,
                 "It does 4.0 GFLOP/s; one core of this machine can do 40 in double precision");
    assert_speed(
        PROBE(.flops = 1000, .single_flops = 1000), 0, 40e9,
        "about 5.0 GFLOP/s; one core of this machine can do 80 in single precision (simulated)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_shares_nothing_with_one_that_has_ended),
        cmocka_unit_test(a_thread_that_takes_a_line_over_for_good_does_not_contend_for_it),
        cmocka_unit_test(a_working_set_is_within_the_resident_size_and_beyond_level_1),
        cmocka_unit_test(a_two_way_branch_is_mispredicted_at_most_half_the_time),
        cmocka_unit_test(a_field_that_was_not_seen_is_not_said_never_to_be_used),
        cmocka_unit_test(copies_of_one_line_are_one_finding),
        cmocka_unit_test(the_kernel_is_not_said_to_be_in_the_kernel),
        cmocka_unit_test(what_was_not_followed_is_not_ruled_out),
        cmocka_unit_test(a_speed_stands_beside_its_ceiling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
