/* From made-up recordings to causes. */
#include "support/unit.h"

#include "analysis/causes/explain.h"
#include "base/clock.h"
#include "store/tables/causes/kernel_use.h"
#include "store/tables/causes/probe.h"

struct trial {
    struct store *store;
    stack_id stack;
    struct profile profile;
    struct query query;
    struct explanation explanation;
};

static void trial_close(struct trial *trial)
{
    explanation_free(&trial->explanation);
    query_close(&trial->query);
    profile_free(&trial->profile);
}

static void add_samples(struct trial *trial, stack_id stack, measure_id measure, uint64_t each,
                        unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        sample_add(trial->store, &(struct sample){0, each, 1, stack, measure, 1});
}

static stack_id call(struct trial *trial, stack_id caller, const char *name, const char *module)
{
    struct store *store = trial->store;
    struct function function = {
        .name = text_intern(store, name),
        .module = module_intern(store, &(struct module){.path = text_intern(store, module)})};
    return stack_push(store, caller,
                      location_of_function(store, function_intern(store, &function)));
}

/* One second in work(). */
static struct trial trial_open(void)
{
    struct trial trial = {.store = store_new()};
    run_id run = run_add(trial.store, &(struct run){.source = text_intern(trial.store, "perf")});
    thread_add(trial.store, &(struct thread){.process = process_add(
                                                 trial.store, &(struct process){.run = run})});
    trial.stack = call(&trial, 0, "work", "/app");
    add_samples(&trial, trial.stack, measure_of_cpu(trial.store), MILLISECOND, 1000);
    return trial;
}

static void add_probes(struct trial *trial, struct probe probe, unsigned count)
{
    /* Lines are shared only while another thread runs. */
    if (probe.sharing_cycles)
        sample_add(trial->store,
                   &(struct sample){0, 1, thread_add(trial->store, &(struct thread){.process = 1}),
                                    trial->stack, measure_of_cpu(trial->store), 1});
    probe.thread = 1;
    probe.stack = trial->stack;
    probe.instructions = 1600;
    probe.familiarity = probe.familiarity ? probe.familiarity : 50;
    while (count--)
        probe_add(trial->store, &probe);
}

static void add_event(struct trial *trial, const char *name, uint64_t total)
{
    metric_id metric = metric_named(trial->store, name, UNIT_COUNT, QUALITY_SAMPLED);
    add_samples(trial, trial->stack, measure_of_metric(trial->store, metric), total / 100, 100);
}

static const struct finding *judge(struct trial *trial)
{
    assert_success(profile_adopt(&trial->profile, trial->store));
    assert_success(query_open(&trial->query, &trial->profile, NULL));
    explain_profile(&trial->query, &trial->explanation);
    double whole = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        whole += trial->explanation.breakdown[cause].share;
    assert_float_equal(whole, 1, 1e-6);
    assert_true(trial->explanation.findings.count);
    return trial->explanation.findings.items;
}

static enum cause cause_of(struct probe probe, unsigned count)
{
    AUTO(trial_close) struct trial trial = trial_open();
    add_probes(&trial, probe, count);
    return judge(&trial)->cause;
}

#define PROBE(...) ((struct probe){.compute_cycles = 400, __VA_ARGS__})
#define TIMED(...) PROBE(.has_remedies = true, __VA_ARGS__)

TEST(the_greatest_cost_is_the_cause_only_with_a_clear_lead)
{
    assert_int_equal(cause_of(PROBE(.memory_cycles = 50), 20), CAUSE_COMPUTE);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000), 20), CAUSE_MEMORY);
    assert_int_equal(cause_of(PROBE(.branch_cycles = 2000), 20), CAUSE_BRANCHES);
    assert_int_equal(cause_of(PROBE(.sharing_cycles = 2000), 20), CAUSE_SHARING);
    assert_int_equal(cause_of(PROBE(.spin_cycles = 390), 20), CAUSE_LOCKS);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000, .branch_cycles = 1800), 20),
                     CAUSE_MIXED);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 500, .unknown_cycles = 900), 20),
                     CAUSE_UNKNOWN);
}

TEST(few_or_early_probes_give_no_cause)
{
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000), 0), CAUSE_UNKNOWN);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000), 2), CAUSE_UNKNOWN);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000, .familiarity = 1), 20), CAUSE_UNKNOWN);
}

TEST(what_was_measured_overrules_the_model)
{
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000, .measured_cycles = 350), 20),
                     CAUSE_COMPUTE);
    assert_int_equal(cause_of(PROBE(.memory_cycles = 2000, .position = POSITION_SEEN), 20),
                     CAUSE_COMPUTE);
    assert_int_equal(
        cause_of(PROBE(.memory_cycles = 2000, .position = POSITION_SEEN | POSITION_AFTER_MISS), 20),
        CAUSE_MEMORY);
}

TEST(samples_just_after_a_system_call_are_the_kernels)
{
    assert_int_equal(cause_of(PROBE(.makes_call = true), 20), CAUSE_COMPUTE);
    assert_int_equal(
        cause_of(PROBE(.makes_call = true, .position = POSITION_AFTER_SYSTEM_CALL), 20),
        CAUSE_KERNEL);
}

TEST(branches_on_rewritten_data_are_judged_by_the_samples_after_them)
{
    struct probe probe = TIMED(.doubtful_cycles = 2000, .samples = 500, .cycles_after_branch = 20);
    probe.samples_after_branch = 300;
    assert_int_equal(cause_of(probe, 20), CAUSE_BRANCHES);
    probe.samples_after_branch = 10;
    assert_int_not_equal(cause_of(probe, 20), CAUSE_BRANCHES);
}

TEST(an_older_recording_does_not_clear_code_that_rewrites_its_data)
{
    struct probe probe = PROBE(.rewrites_data = true, .branch_cycles = 80);
    assert_int_equal(cause_of(probe, 6), CAUSE_UNKNOWN);
    probe.position = POSITION_SEEN;
    assert_int_equal(cause_of(probe, 6), CAUSE_COMPUTE);
}

static struct saving saving_of(struct probe probe, unsigned count, enum cure expected)
{
    AUTO(trial_close) struct trial trial = trial_open();
    add_probes(&trial, probe, count);
    const struct finding *finding = judge(&trial);
    assert_int_equal(finding->cure, expected);
    assert_int_equal(finding->advice != NULL, expected != CURE_NONE);
    return finding->saves;
}

TEST(a_saving_is_what_the_remedy_takes_off_and_has_an_interval)
{
    struct saving saves = saving_of(TIMED(.remedies[REMEDY_CHAINS] = {100}), 20, CURE_BREAK_CHAIN);
    assert_true(saves.likely > 0.79 && saves.likely < 0.85); /* three quarters, and side gains */
    assert_true(saves.low > 0.6 && saves.low < 0.77);
    assert_true(saves.high > 0.87 && saves.high < 0.98);
}

TEST(an_edit_that_saves_little_is_not_advised)
{
    saving_of(TIMED(), 20, CURE_NONE);
    saving_of(TIMED(.memory_cycles = 4000, .slow_memory_cycles = 7000,
                    .remedies[REMEDY_VECTORS] = {100, 0, 4250, 7250}),
              20, CURE_NONE);
}

TEST(the_particular_edit_goes_before_the_general_one_unless_it_saves_much_less)
{
    struct probe probe = TIMED(.has_fixed_divisor = true, .remedies[REMEDY_VECTORS] = {80});
    probe.remedies[REMEDY_DIVISIONS].compute = 150;
    saving_of(probe, 20, CURE_AVOID_DIVISION);
    probe.remedies[REMEDY_DIVISIONS].compute = 300;
    saving_of(probe, 20, CURE_VECTORISE);
}

TEST(divisions_by_ever_new_numbers_have_a_cure_only_in_floating_point)
{
    struct probe probe = TIMED(.remedies[REMEDY_DIVISIONS] = {200});
    saving_of(probe, 20, CURE_NONE);
    probe.flops = 100;
    saving_of(probe, 20, CURE_AVOID_DIVISION);
}

TEST(a_measured_speed_moves_the_saving_and_narrows_it)
{
    struct probe probe = TIMED(.memory_cycles = 400, .slow_memory_cycles = 900,
                               .pattern = PATTERN_SCATTERED, .remedies[REMEDY_PREFETCHED] = {400});
    struct saving untimed = saving_of(probe, 20, CURE_PREFETCH);
    probe.measured_cycles = 1600;
    struct saving timed = saving_of(probe, 20, CURE_PREFETCH);
    assert_true(timed.likely > untimed.likely + 0.1);
    assert_true(timed.high - timed.low < untimed.high - untimed.low);
}

TEST(a_cause_that_leads_only_by_the_chance_of_few_probes_is_not_named)
{
    for (unsigned each = 1; each <= 16; each *= 16) {
        AUTO(trial_close) struct trial trial = trial_open();
        add_probes(&trial, PROBE(.memory_cycles = 90000), 4 * each);
        add_probes(&trial, PROBE(.branch_cycles = 90000), 2 * each);
        assert_int_equal(judge(&trial)->cause, each == 1 ? CAUSE_MIXED : CAUSE_MEMORY);
    }
}

TEST(time_that_the_model_cannot_account_for_is_not_called_computing)
{
    assert_int_equal(cause_of(TIMED(.measured_cycles = 600), 20), CAUSE_COMPUTE);
    assert_int_equal(cause_of(TIMED(.measured_cycles = 2400), 20), CAUSE_UNKNOWN);
}

TEST(an_older_recording_gets_the_cures_that_follow_from_it)
{
    saving_of(PROBE(.branch_cycles = 2000, .branch_runs = 200, .branch_misses = 100), 20,
              CURE_REMOVE_BRANCH);
    saving_of(PROBE(.memory_cycles = 2000, .pattern = PATTERN_STREAM, .fetched_lines = 100,
                    .used_bytes = 800),
              20, CURE_SHRINK_DATA);
    saving_of(PROBE(), 20, CURE_NONE);
}

TEST(a_verdict_denies_no_cause_that_has_a_notable_share)
{
    AUTO(trial_close) struct trial clean = trial_open(), held_up = trial_open();
    add_probes(&clean, PROBE(), 20);
    assert_string_equal(judge(&clean)->verdict,
                        "computes, and is not held up by memory or branches");
    add_probes(&held_up, PROBE(.branch_cycles = 120), 20);
    assert_string_equal(judge(&held_up)->verdict, "mostly computes");
}

TEST(ipc_is_given_only_where_speed_was_measured)
{
    AUTO(trial_close) struct trial untimed = trial_open(), timed = trial_open();
    add_probes(&untimed, PROBE(), 20);
    add_probes(&untimed, PROBE(.measured_cycles = 800), 2);
    assert_float_equal(judge(&untimed)->ipc, 0, 0);
    add_probes(&timed, PROBE(.measured_cycles = 800), 20);
    add_probes(&timed, PROBE(.measured_cycles = 20), 1);
    const struct finding *finding = judge(&timed);
    assert_float_equal(finding->ipc, 2, 1e-6);
    assert_int_equal(finding->ipc_basis, BASIS_ESTIMATED);
}

TEST(library_time_is_the_callers)
{
    AUTO(trial_close) struct trial trial = trial_open();
    trial.stack = call(&trial, trial.stack, "memcpy", "/lib/libc.so.6");
    add_samples(&trial, trial.stack, measure_of_cpu(trial.store), MILLISECOND, 3000);
    add_probes(&trial, PROBE(.memory_cycles = 2000), 20);
    const struct finding *finding = judge(&trial);
    assert_int_equal(trial.explanation.findings.count, 1);
    assert_string_equal(finding->name, "work");
    assert_int_equal(finding->cause, CAUSE_MEMORY);
    bool names_callee = false;
    vector_for_each (sentence, &finding->evidence)
        names_callee |= strstr(*sentence, "memcpy") != NULL;
    assert_true(names_callee);
}

/* Three more seconds in a kernel that could not be sampled. */
static void assert_kernel_verdict(struct kernel_use use, const char *expected)
{
    AUTO(trial_close) struct trial trial = trial_open();
    stack_id stack =
        stack_push(trial.store, trial.stack, location_of_marker(trial.store, MARKER_KERNEL));
    add_samples(&trial, stack, measure_of_cpu(trial.store), MILLISECOND, 3000);
    use.length_ns = 4 * SECOND;
    use.thread = 1;
    kernel_use_add(trial.store, &use);
    assert_string_equal(judge(&trial)->verdict, expected);
}

TEST(a_few_reads_are_not_blamed_for_the_kernels_time)
{
    struct kernel_use use = {.transfers = 9, .transferred_bytes = 4000, .faults = 9000};
    assert_kernel_verdict(use, "spends its time in the kernel");
    use.faults = 400000;
    assert_kernel_verdict(use, "spends its time in the kernel, on page faults");
    use.transfers = use.transferred_bytes = 3000000;
    assert_kernel_verdict(use, "spends its time in the kernel");
}

TEST(the_call_that_takes_the_time_is_named_and_not_the_next_one)
{
    AUTO(trial_close) struct trial trial = trial_open();
    stack_id stack = stack_push(trial.store, call(&trial, trial.stack, "recv", "/lib/libc.so.6"),
                                location_of_marker(trial.store, MARKER_KERNEL));
    add_samples(&trial, stack, measure_of_cpu(trial.store), MILLISECOND, 9000);
    add_probes(&trial, PROBE(.makes_call = true, .call = text_intern(trial.store, "close")), 20);
    assert_string_equal(judge(&trial)->verdict, "makes system calls, under recv");
}

static enum cause cause_by_counters(uint64_t branch_misses, uint64_t cache_misses,
                                    struct probe probe, unsigned probes)
{
    AUTO(trial_close) struct trial trial = trial_open();
    add_event(&trial, "cycles", 3000000000);
    add_event(&trial, "instructions", 1500000000);
    add_event(&trial, "branches", 300000000);
    add_event(&trial, "branch-misses", branch_misses);
    add_event(&trial, "cache-references", 50000000);
    add_event(&trial, "cache-misses", cache_misses);
    add_probes(&trial, probe, probes);
    const struct finding *finding = judge(&trial);
    assert_float_equal(finding->ipc, 0.5, 1e-6);
    assert_int_equal(finding->ipc_basis, BASIS_MEASURED);
    return finding->cause;
}

TEST(counters_name_the_cause_where_they_exist)
{
    assert_int_equal(cause_by_counters(140000000, 1000, PROBE(), 0), CAUSE_BRANCHES);
    assert_int_equal(cause_by_counters(1000, 30000000, PROBE(), 0), CAUSE_MEMORY);
    assert_int_equal(cause_by_counters(1000, 1000, PROBE(), 0), CAUSE_COMPUTE);
    assert_int_equal(
        cause_by_counters(1000, 1000, (struct probe){.compute_cycles = 3000, .branch_cycles = 9000},
                          20),
        CAUSE_COMPUTE);
    assert_int_equal(cause_by_counters(1000, 30000000, PROBE(.sharing_cycles = 2000), 20),
                     CAUSE_SHARING);
}

TEST(a_low_ipc_alone_names_no_cause)
{
    AUTO(trial_close) struct trial trial = trial_open();
    add_event(&trial, "cycles", 3000000000);
    add_event(&trial, "instructions", 600000000);
    assert_int_equal(judge(&trial)->cause, CAUSE_UNKNOWN);
}

TEST(a_damaged_layout_is_survived)
{
    AUTO(trial_close) struct trial trial = trial_open();
    text_id name = text_intern(trial.store, "x");
    data_layout_id layout = data_layout_add(
        trial.store, &(struct data_layout){.stack = trial.stack, .type = name, .size = 64});
    data_field_add(trial.store, &(struct data_field){layout, name, name, 8, 8, 999, 77});
    data_field_add(trial.store,
                   &(struct data_field){layout, name, name, UINT32_MAX, 8, 8, FIELD_USED});
    add_probes(&trial, PROBE(.memory_cycles = 2000, .pattern = 99), 20);
    const struct finding *finding = judge(&trial);
    assert_int_equal(finding->data.fields.count, 1);
    assert_int_equal(finding->data.used_bytes, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_greatest_cost_is_the_cause_only_with_a_clear_lead),
        cmocka_unit_test(few_or_early_probes_give_no_cause),
        cmocka_unit_test(what_was_measured_overrules_the_model),
        cmocka_unit_test(samples_just_after_a_system_call_are_the_kernels),
        cmocka_unit_test(branches_on_rewritten_data_are_judged_by_the_samples_after_them),
        cmocka_unit_test(an_older_recording_does_not_clear_code_that_rewrites_its_data),
        cmocka_unit_test(a_saving_is_what_the_remedy_takes_off_and_has_an_interval),
        cmocka_unit_test(an_edit_that_saves_little_is_not_advised),
        cmocka_unit_test(the_particular_edit_goes_before_the_general_one_unless_it_saves_much_less),
        cmocka_unit_test(divisions_by_ever_new_numbers_have_a_cure_only_in_floating_point),
        cmocka_unit_test(a_measured_speed_moves_the_saving_and_narrows_it),
        cmocka_unit_test(a_cause_that_leads_only_by_the_chance_of_few_probes_is_not_named),
        cmocka_unit_test(time_that_the_model_cannot_account_for_is_not_called_computing),
        cmocka_unit_test(an_older_recording_gets_the_cures_that_follow_from_it),
        cmocka_unit_test(a_verdict_denies_no_cause_that_has_a_notable_share),
        cmocka_unit_test(ipc_is_given_only_where_speed_was_measured),
        cmocka_unit_test(library_time_is_the_callers),
        cmocka_unit_test(a_few_reads_are_not_blamed_for_the_kernels_time),
        cmocka_unit_test(the_call_that_takes_the_time_is_named_and_not_the_next_one),
        cmocka_unit_test(counters_name_the_cause_where_they_exist),
        cmocka_unit_test(a_low_ipc_alone_names_no_cause),
        cmocka_unit_test(a_damaged_layout_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
