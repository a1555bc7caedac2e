/* Scripted samples of hardware events, through the real recorder and the real views. */
#include "support/scene.h"
#include "support/sysfs.h"

#include "collect/counters/collector.h"
#include "collect/counters/event_log.h"
#include "record/recorder.h"
#include "report/views.h"
#include "source/counters/events/names.h"
#include "source/counters/sampling.h"
#include "table/print/print.h"
#include "table/view.h"

#define CPU_NS 1000000000
#define LOAD (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT))

static long table[64] = {1};

static void start(struct scene *scene)
{
    scene_exec(scene, PARENT, 0, "app");
    scene_map(scene, PARENT, 1, false);
    scene_sample(scene, PARENT, 2, alpha);
    scene_sample(scene, PARENT, 3, beta);
    for (size_t i = 0; i < LENGTH(scene->script.running_times); i++)
        scene->script.running_times[i] = CPU_NS;
}

/* `like` gives the series, the period and what is known of the access. */
static void add_samples(struct scene *scene, int count, void (*leaf)(void),
                        struct sample_event like)
{
    while (count--) {
        scene_sample(scene, PARENT, 10 + scene->script.events.count, leaf);
        struct sample_event *sample = &(*vector_last(&scene->script.events))->sample;
        like.state = sample->state;
        *sample = like;
    }
}

#define SAMPLES(count, leaf, number, ...)                                                          \
    add_samples(&scene, count, leaf, (struct sample_event){.series = number, .weight = __VA_ARGS__})

static struct error *open_prepared(struct collector_host *host, const void *options, void **state)
{
    *state = event_log_new(host, *(struct counters *const *)options);
    return NULL;
}

/* Series are numbered from 1 in the order of the events, each with one for each kind of core. */
static void play(struct scene *scene, enum processor processor, const char *events)
{
    AUTO(pmus_free) struct pmus pmus = sysfs_fixture(processor);
    AUTO(counters_free) struct counters counters = {0};
    assert_success(counters_parse(&pmus, events, &counters));
    assert_success(sampling_prepare(&pmus, &counters, 1000));
    struct collector prepared = collector_counters;
    prepared.open = open_prepared;
    struct counters *given = &counters;
    scene->options.collectors = (struct collector_use[]){{&prepared, &given}, {0}};

    struct store *store = store_new();
    struct recorder recorder;
    assert_success(recorder_open(&recorder, &scene->options, store));
    /* The live collector has freed these by now. */
    vector_for_each (pmu, &pmus.all)
        pmu->is_core = false;
    uint64_t began = scene->script.events.items[0]->time;
    assert_success(recorder_start(&recorder, replay_source_open(&scene->script, recorder.queue)));
    recorder.start = began;
    recorder_finish(&recorder, began + CPU_NS, NULL);
    recorder_free(&recorder);
    assert_success(profile_adopt(&scene->profile, store));
}

static void json_release(json_t **json)
{
    json_decref(*json);
}

static json_t *report(const struct scene *scene, const char *view, const char *metric)
{
    AUTO(query_close) struct query query;
    AUTO(result_free) struct result result = {0};
    assert_success(query_open(&query, &scene->profile,
                              &(struct query_options){.metric = metric, .all_rows = true}));
    assert_success(view_build(view, &query, &result));
    AUTO_FCLOSE FILE *file = tmpfile();
    assert_success(result_print(&result, &(struct print_options){.format = "json"}, file));
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    return json_loadf(file, 0, NULL);
}

/* Of the first row of `list` whose `key` has that text. */
static json_t *cell(json_t *list, const char *key, const char *text, const char *field)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *own = json_string_value(json_object_get(json_array_get(list, i), key));
        if (own && strcmp(own, text) == 0)
            return json_object_get(json_array_get(list, i), field);
    }
    fail_msg("no row has the %s %s", key, text);
    return NULL;
}

static json_t *named(json_t *report, const char *name, const char *field)
{
    return cell(json_object_get(report, "rows"), "name", name, field);
}

static void assert_number(json_t *number, double expected)
{
    assert_true(json_is_number(number));
    assert_float_equal(json_number_value(number), expected, 0.001);
}

TEST(each_function_has_its_ratios_with_their_marks)
{
    AUTO(scene_close) struct scene scene = {0};
    start(&scene);
    SAMPLES(400, alpha, 1, 1000);
    SAMPLES(100, alpha, 2, 1000);
    SAMPLES(50, beta, 1, 1000);
    SAMPLES(100, beta, 2, 1000);
    SAMPLES(200, alpha, 3, 100);
    SAMPLES(200, alpha, 4, 80);
    SAMPLES(100, beta, 3, 100);
    SAMPLES(2, beta, 4, 4000);
    play(&scene, PROCESSOR_SKYLAKE, "{cycles,instructions},{cache-references,cache-misses}");
    AUTO(json_release) json_t *functions = report(&scene, "functions", NULL);
    assert_number(named(functions, "alpha", "cpi"), 4);
    assert_string_equal(json_string_value(named(functions, "alpha", "cpi_mark")), "suspicious");
    assert_number(named(functions, "beta", "cpi"), 0.5);
    assert_false(json_is_string(named(functions, "beta", "cpi_mark")));
    assert_number(named(functions, "alpha", "cache_miss_pct"), 80);
    assert_number(named(functions, "beta", "cache_miss_pct"), 80);
    assert_string_equal(json_string_value(named(functions, "beta", "cache_miss_mark")), "thin");
}

TEST(samples_are_scaled_for_the_time_without_a_counter)
{
    AUTO(scene_close) struct scene scene = {0};
    start(&scene);
    SAMPLES(10, alpha, 1, 1000);
    SAMPLES(10, alpha, 3, 1000);
    scene.script.running_times[1] = CPU_NS / 4;
    scene.script.running_times[2] = 0;
    scene.script.running_times[3] = CPU_NS / 2;
    play(&scene, PROCESSOR_SKYLAKE, "LLC-loads,branches,page-faults,branch-misses");
    AUTO(json_release) json_t *events = report(&scene, "events", NULL);
    assert_number(named(events, "LLC-loads", "total"), 40000);
    assert_number(named(events, "LLC-loads", "counted_pct"), 25);
    assert_number(named(events, "page-faults", "total"), 10000);
    assert_number(named(events, "branch-misses", "total"), 0);
    assert_int_equal(metric_find(scene.profile.store, "branches"), 0);
    AUTO_FREE char *warnings = json_dumps(json_object_get(events, "warnings"), 0);
    assert_non_null(strstr(warnings, "branches was not measured"));
}

TEST(the_kinds_of_core_add_up_to_one_metric)
{
    AUTO(scene_close) struct scene scene = {0};
    start(&scene);
    SAMPLES(30, alpha, 1, 1000);
    SAMPLES(70, alpha, 2, 1000);
    SAMPLES(5, beta, 3, 1000);
    scene.script.running_times[1] = scene.script.running_times[3] = CPU_NS / 10 * 3;
    scene.script.running_times[2] = CPU_NS / 10 * 7;
    play(&scene, PROCESSOR_ALDER_LAKE, "cycles,cpu_atom/branches/");
    AUTO(json_release) json_t *functions = report(&scene, "functions", "cycles");
    assert_number(named(functions, "alpha", "self"), 100000);
    AUTO(json_release) json_t *events = report(&scene, "events", NULL);
    assert_number(named(events, "cycles", "counted_pct"), 100);
    assert_number(named(events, "cpu_atom/branches/", "total"), 5000);
}

TEST(sampled_loads_give_their_source_and_the_wait_for_data)
{
    AUTO(scene_close) struct scene scene = {0};
    start(&scene);
    SAMPLES(100, alpha, 1, 10000);
    SAMPLES(100, beta, 1, 10000);
    SAMPLES(40, alpha, 2, 50, .data_address = (uintptr_t)&table[3], .data_latency = 300,
            .data_source = LOAD | PERF_MEM_S(LVL, REM_RAM1));
    SAMPLES(160, beta, 2, 50, .data_latency = 5, .data_source = LOAD | PERF_MEM_S(LVL, L1));
    SAMPLES(9, beta, 2, 50, .data_source = PERF_MEM_S(OP, NA));
    play(&scene, PROCESSOR_SKYLAKE, "cycles,mem-loads");

    AUTO(json_release) json_t *memory = report(&scene, "memory", NULL);
    assert_number(json_object_get(json_object_get(memory, "summary"), "data_wait_pct"), 30);
    assert_string_equal(json_string_value(named(memory, "alpha", "source")), "remote memory");
    assert_string_equal(json_string_value(named(memory, "alpha", "object")), "table");
    assert_number(named(memory, "alpha", "mean_cycles"), 300);
    json_t *sources = json_object_get(memory, "sources");
    assert_number(cell(sources, "source", "L1", "accesses_pct"), 80);
    assert_number(cell(sources, "source", "L1", "cycles_pct"), 6.25);
    AUTO(json_release) json_t *functions = report(&scene, "functions", NULL);
    assert_number(named(functions, "alpha", "data_wait_pct"), 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_has_its_ratios_with_their_marks),
        cmocka_unit_test(samples_are_scaled_for_the_time_without_a_counter),
        cmocka_unit_test(the_kinds_of_core_add_up_to_one_metric),
        cmocka_unit_test(sampled_loads_give_their_source_and_the_wait_for_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
