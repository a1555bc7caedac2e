/* The agent's collector and its clients alone. The test writes records as the agent would. */
#include "support/lone_collector.h"

#include "base/clock.h"
#include "base/text/lines.h"
#include "collect/agent/collector.h"
#include "collect/locks/client.h"
#include "collect/marks/client.h"
#include "collect/memory/client.h"
#include "store/tables/locks/contention.h"
#include "store/tables/locks/lock.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/memory/heap_change.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PID = 5000000 /* above any real one */
};

struct agent_rig {
    struct lone_collector lone;
    struct store *store;
    struct agent_area *area;
    thread_id thread;
};

static const char *requested(const struct agent_rig *rig, const char *prefix)
{
    vector_for_each (setting, &rig->lone.host.requests.environment)
        if (text_starts_with(*setting, prefix))
            return *setting;
    return NULL;
}

static void rig_open(struct agent_rig *rig, const struct agent_client *client)
{
    const struct agent_client *clients[] = {client, NULL};
    assert_success(lone_collector_open(
        &rig->lone, (struct collector_use){&collector_agent, &(struct agent_options){clients}}));
    assert_non_null(rig->lone.state);
    const char *path = strchr(requested(rig, AGENT_AREA_VARIABLE "="), ':') + 1;
    AUTO_CLOSE int descriptor = open(path, O_RDWR | O_CLOEXEC);
    rig->area = mmap(NULL, sizeof *rig->area, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    rig->area->block_count = rig->area->connections = 1;
    rig->store = rig->lone.host.store;
    rig->thread = lone_collector_exec(&rig->lone, PID);
}

static void rig_close(struct agent_rig *rig)
{
    munmap(rig->area, sizeof *rig->area);
    lone_collector_close(&rig->lone);
}

static void put(struct agent_rig *rig, struct agent_record header, const void *body, size_t size)
{
    /* The reader frees the block of a thread that does not exist. */
    if (rig->area->blocks[0].state == BLOCK_FREE)
        rig->area->blocks[0] = (struct agent_block){.state = BLOCK_OPEN, .pid = PID, .tid = PID};
    uint8_t *at = rig->area->data[0] + rig->area->blocks[0].used;
    header.size = (uint16_t)((sizeof header + size + 7) & ~(size_t)7);
    memcpy(at, &header, sizeof header);
    memcpy(at + sizeof header, body, size);
    rig->area->blocks[0].used += header.size;
}

static void begin_task(struct agent_rig *rig, const char *name, uint16_t depth)
{
    uint64_t time = agent_marker_time(rig->area->uses_cycles);
    put(rig, (struct agent_record){time, RECORD_TASK_BEGIN, .depth = depth}, name,
        strlen(name) + 1);
}

static void end_task(struct agent_rig *rig, uint16_t depth, bool after_gap)
{
    uint64_t time = agent_marker_time(rig->area->uses_cycles);
    put(rig, (struct agent_record){time, RECORD_TASK_END, .depth = depth, .after_gap = after_gap},
        "", 0);
}

static void finish(struct agent_rig *rig)
{
    lone_collector_tick(&rig->lone);
    rig->lone.hooks->finish(rig->lone.state);
}

static bool has_warning(const struct agent_rig *rig, const char *part)
{
    table_for_each (warning, warning, rig->store)
        if (strstr(text_at(rig->store, warning->text), part))
            return true;
    return false;
}

TEST(nested_tasks_are_paired_and_a_gap_drops_the_open_one)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_marks);
    assert_null(requested(&rig, "LD_PRELOAD="));
    begin_task(&rig, "outer", 0);
    begin_task(&rig, "inner", 1);
    end_task(&rig, 1, false);
    end_task(&rig, 0, true);
    rig.area->lost_records[RECORD_TASK_END] = 2;
    rig.area->lost_records[RECORD_LOCK_WAITED] = 5;
    finish(&rig);
    assert_int_equal(marked_task_end(rig.store), 2);
    assert_string_equal(text_at(rig.store, marked_task_at(rig.store, 1)->name), "inner");
    assert_int_equal(marked_task_at(rig.store, 1)->thread, rig.thread);
    assert_true(has_warning(&rig, "2 marks came too fast"));
}

TEST(a_window_thins_a_flood_of_marks_but_keeps_each_long_one)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_marks);
    rig.lone.host.window_ns = SECOND;
    const struct agent_record_kind *whole = agent_client_marks.kinds;
    while (whole->type != RECORD_FRAME_WHOLE)
        whole++;
    void *marks = agent_client_marks.open(&(struct agent){.host = &rig.lone.host}, NULL);
    for (uint64_t i = 0; i < 1000000; i++) {
        uint64_t start = rig.lone.start + 100 * i,
                 times[] = {start, start + (i % 1000 ? 50 : MILLISECOND)};
        whole->take(marks, &(struct agent_message){whole, .fields = (const uint8_t *)times,
                                                   .name = "", .thread = rig.thread});
    }
    agent_client_marks.flush(marks, false);
    agent_client_marks.close(marks);
    size_t long_ones = 0;
    table_for_each (frame, marked_frame, rig.store)
        long_ones += frame->length_ns == MILLISECOND;
    assert_int_equal(long_ones, 1000);
    assert_in_range(marked_frame_end(rig.store) - long_ones, 549000, 551000);
    assert_true(has_warning(&rig, "some were left out"));
}

TEST(a_stop_pauses_the_host_and_leaves_later_tasks_out)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_marks);
    put(&rig, (struct agent_record){clock_now(), .type = RECORD_STOP}, "", 0);
    lone_collector_tick(&rig.lone);
    assert_true(rig.lone.paused);
    begin_task(&rig, "unseen", 0);
    end_task(&rig, 0, false);
    finish(&rig);
    assert_int_equal(marked_task_end(rig.store), 1);
}

struct lock_record {
    struct agent_lock_event fields;
    struct agent_stack stack;
};

TEST(a_wait_for_a_lock_gets_its_stack_and_the_exact_totals)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_locks);
    assert_non_null(requested(&rig, "LD_PRELOAD="));
    rig.area->locks[0] = (struct agent_lock){LOCK_MUTEX, PID, 0x404040, .waits = 3, .wait_ns = 900};
    rig.area->lock_count = 1;
    struct lock_record waited = {{.address = 0x404040, .weight_ns = 700},
                                 {.registers = {0x401000, 0x7000}}};
    uint64_t time = clock_now();
    put(&rig, (struct agent_record){time, .type = RECORD_LOCK_WAITED}, &waited, sizeof waited);
    finish(&rig);
    assert_int_equal(contention_end(rig.store), 2);
    const struct contention *row = contention_at(rig.store, 1);
    assert_int_equal(row->time_ns, time - rig.lone.start);
    assert_int_equal(row->weight_ns, 700);
    assert_int_not_equal(row->stack, 0);
    assert_int_equal(lock_at(rig.store, row->lock)->wait_ns, 900);
    assert_int_equal(warning_end(rig.store), 1);
}

TEST(a_stack_that_lacks_registers_is_damage)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_locks);
    put(&rig, (struct agent_record){clock_now(), .type = RECORD_LOCK_WAITED},
        &(struct lock_record){0}, sizeof(struct lock_record) - 8);
    finish(&rig);
    assert_true(has_warning(&rig, "wrote over the agent's memory"));
}

TEST(a_type_that_no_client_registered_is_damage)
{
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &agent_client_locks);
    begin_task(&rig, "task", 0);
    finish(&rig);
    assert_true(has_warning(&rig, "wrote over the agent's memory"));
}

struct heap_record {
    struct agent_heap_event fields;
    struct agent_stack stack;
};

static void put_heap(struct agent_rig *rig, enum agent_heap_action action, uint64_t address,
                     uint64_t size)
{
    struct heap_record record = {{address, size, 1, action}, {.registers = {0x401000, 0x7000}}};
    bool allocates = action < ACTION_FREE;
    put(rig,
        (struct agent_record){clock_now(),
                              .type = allocates ? RECORD_HEAP_ALLOCATED : RECORD_HEAP_RELEASED},
        &record, allocates ? sizeof record : sizeof record.fields);
}

static int64_t bytes_held(struct agent_rig *rig)
{
    lone_collector_tick(&rig->lone);
    rig->lone.hooks->flush(rig->lone.state, false);
    int64_t bytes = 0;
    table_for_each (change, heap_change, rig->store)
        bytes += heap_change_net(change) * (int64_t)change->size;
    return bytes;
}

TEST(a_block_whose_free_was_lost_is_not_held)
{
    struct live_heaps heaps = {0};
    struct heap_options options = {1, &heaps};
    struct agent_client client = agent_client_heap(&options);
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &client);
    put_heap(&rig, ACTION_ALLOCATED, 0x10000, 100);
    put_heap(&rig, ACTION_ALLOCATED, 0x20000, 20);
    assert_int_equal(bytes_held(&rig), 120);
    rig.area->lost_records[RECORD_HEAP_RELEASED] = 1;
    rig.area->heap.lost_frees[agent_lost_free_index(PID, 0x10000)] = clock_now();
    assert_int_equal(bytes_held(&rig), 20);
    put_heap(&rig, ACTION_ALLOCATED, 0x10000, 3);
    assert_int_equal(bytes_held(&rig), 23);
    finish(&rig);
    assert_true(has_warning(&rig, "0 sampled allocations and 1 frees were lost"));
}

TEST(mappings_that_overlap_at_random_add_up_to_their_pages)
{
    static const enum agent_heap_action actions[] = {ACTION_MAPPED, ACTION_UNMAP, ACTION_RESERVED,
                                                     ACTION_MADE_WRITABLE};
    struct live_heaps heaps = {0};
    struct heap_options options = {1, &heaps};
    struct agent_client client = agent_client_heap(&options);
    AUTO(rig_close) struct agent_rig rig;
    rig_open(&rig, &client);
    const uint64_t page = (uint64_t)getpagesize();
    enum agent_heap_action pages[48] = {0};
    for (uint64_t turn = 0; turn < 200; turn++) {
        enum agent_heap_action action = actions[hash_mix(1, turn) % LENGTH(actions)];
        uint64_t first = hash_mix(2, turn) % 36, count = 1 + hash_mix(3, turn) % 12, mapped = 0;
        put_heap(&rig, action, (100 + first) * page, count * page);
        for (uint64_t i = first; i < first + count; i++)
            if (action != ACTION_MADE_WRITABLE)
                pages[i] = action;
            else if (pages[i] == ACTION_RESERVED)
                pages[i] = ACTION_MAPPED;
        for (size_t i = 0; i < LENGTH(pages); i++)
            mapped += pages[i] == ACTION_MAPPED;
        assert_int_equal(bytes_held(&rig), mapped * page);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_tasks_are_paired_and_a_gap_drops_the_open_one),
        cmocka_unit_test(a_window_thins_a_flood_of_marks_but_keeps_each_long_one),
        cmocka_unit_test(a_stop_pauses_the_host_and_leaves_later_tasks_out),
        cmocka_unit_test(a_wait_for_a_lock_gets_its_stack_and_the_exact_totals),
        cmocka_unit_test(a_stack_that_lacks_registers_is_damage),
        cmocka_unit_test(a_type_that_no_client_registered_is_damage),
        cmocka_unit_test(a_block_whose_free_was_lost_is_not_held),
        cmocka_unit_test(mappings_that_overlap_at_random_add_up_to_their_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
