#include "support/unit.h"

#include "base/system/file.h"
#include "store/file/layout.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "store/rows.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    FLUSHES = 4,
    SAMPLES_A_FLUSH = 25,
};

static struct sample numbered_sample(struct store *store, uint32_t number)
{
    AUTO_FREE char *name = xformat("[marker %u]", number % 7);
    stack_id stack = stack_push(store, 0, location_of_marker(store, name));
    return (struct sample){
        number * UINT64_C(999983), UINT64_MAX >> number % 64, 1, stack, measure_of_cpu(store), 1};
}

/* Returns the file, and where each flush ended. */
static struct buffer write_recording(size_t ends[FLUSHES])
{
    AUTO_FREE char *path = scratch_path("whole.dwell");
    AUTO(auto_store) struct store *store = store_new();
    struct writer *writer;
    assert_success(writer_create(path, &writer));
    run_add(store, &(struct run){.command = text_intern(store, "prog")});
    thread_add(store, &(struct thread){.process = process_add(store, &(struct process){.run = 1})});
    for (uint32_t flush = 0; flush < FLUSHES; flush++) {
        for (uint32_t i = 0; i < SAMPLES_A_FLUSH; i++) {
            struct sample sample = numbered_sample(store, flush * SAMPLES_A_FLUSH + i);
            sample_add(store, &sample);
        }
        run_edit(store, 1)->wall_ns = flush + 1;
        assert_success(writer_flush(writer, store, true));
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        ends[flush] = (size_t)status.st_size;
    }
    writer_close(writer);
    struct buffer file = {0};
    assert_success(file_read(path, SIZE_MAX, &file));
    return file;
}

static void assert_holds_flushes(struct store *store, uint32_t flushes)
{
    assert_int_equal(sample_end(store) - 1, flushes * SAMPLES_A_FLUSH);
    assert_int_equal(run_at(store, 1)->wall_ns, flushes);
    for (uint32_t i = 0; i < flushes * SAMPLES_A_FLUSH; i++) {
        struct sample expected = numbered_sample(store, i), read = *sample_at(store, i + 1);
        assert_int_equal(read.time_ns, expected.time_ns);
        assert_int_equal(read.weight, expected.weight);
        assert_int_equal(read.stack, expected.stack);
    }
}

static uint32_t flushes_before(const size_t ends[FLUSHES], size_t offset)
{
    uint32_t flushes = 0;
    while (flushes < FLUSHES && ends[flushes] <= offset)
        flushes++;
    return flushes;
}

TEST(a_cut_at_any_byte_leaves_the_chunks_before_it)
{
    size_t ends[FLUSHES];
    AUTO(buffer_free) struct buffer file = write_recording(ends);
    for (size_t size = 0; size <= file.size; size++) {
        AUTO_FREE uint8_t *cut = xmemdup(file.data, size);
        AUTO(auto_store) struct store *store = store_new();
        struct error *error = recording_read(cut, size, store);
        uint32_t flushes = flushes_before(ends, size);
        if (!flushes) {
            assert_failure(error, size < RECORDING_MAGIC_SIZE ? "not a dwell" : "cut short");
            continue;
        }
        assert_success(error);
        assert_int_equal(warning_end(store) - 1, size < file.size);
        assert_holds_flushes(store, flushes);
    }
}

TEST(a_changed_byte_never_gives_wrong_rows)
{
    size_t ends[FLUSHES];
    AUTO(buffer_free) struct buffer file = write_recording(ends);
    /* A chunk whose type changed is an unknown one, which is skipped. */
    for (size_t offset = ends[1] + 4; offset < ends[2]; offset++) {
        file.data[offset] ^= 0x08;
        AUTO(auto_store) struct store *store = store_new();
        AUTO_ERROR struct error *error = recording_read(file.data, file.size, store);
        if (error)
            assert_non_null(strstr(error->message, "limit"));
        else
            assert_holds_flushes(store, warning_end(store) > 1 ? 2 : FLUSHES);
        file.data[offset] ^= 0x08;
    }
}

TEST(a_recording_long_enough_for_several_threads_reads_whole)
{
    enum {
        SAMPLES = 300000
    };
    AUTO_FREE char *path = scratch_path("long.dwell");
    AUTO(auto_store) struct store *store = store_new(), *read = store_new();
    run_add(store, &(struct run){0});
    thread_add(store, &(struct thread){.process = process_add(store, &(struct process){.run = 1})});
    struct sample sample = numbered_sample(store, 0);
    for (uint32_t i = 0; i < SAMPLES; i++) {
        sample.time_ns += i % 1000;
        sample.weight = UINT64_MAX >> hash_mix(0, i) % 64;
        sample_add(store, &sample);
    }
    assert_success(store_save(store, path));
    AUTO(buffer_free) struct buffer file = {0};
    assert_success(file_read(path, SIZE_MAX, &file));
    assert_success(recording_read(file.data, file.size, read));
    assert_int_equal(sample_end(read), SAMPLES + 1);
    assert_memory_equal(sample_at(read, 1), sample_at(store, 1), SAMPLES * sizeof sample);
}

static struct buffer file_with_blocks(const void *blocks, size_t size)
{
    struct buffer file = {0};
    buffer_append(&file, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
    buffer_append(&file, (uint32_t[]){RECORDING_VERSION, 99, 4, 0}, 16);
    AUTO_FREE uint8_t *packed = xmalloc(ZSTD_compressBound(size));
    uint32_t length = (uint32_t)ZSTD_compress(packed, ZSTD_compressBound(size), blocks, size, 1);
    buffer_append(&file, (uint32_t[]){CHUNK_BLOCKS, length}, 8);
    buffer_append(&file, packed, length);
    buffer_append(&file, (uint32_t[]){CHUNK_END, 0}, 8);
    return file;
}

TEST(unknown_chunks_blocks_tables_and_fields_are_skipped)
{
    static const char blocks[] = "\x09\x00\x01?"
                                 "\x01\x05\x07new\0x\0\0"
                                 "\x02\x05\x02\x01\x2a"
                                 "\x01\x06\x12run\0later\0\0cores\0\0"
                                 "\x02\x06\x03\x01\x63\x08";
    AUTO(buffer_free) struct buffer file = file_with_blocks(blocks, sizeof blocks - 1);
    AUTO(auto_store) struct store *store = store_new();
    assert_success(recording_read(file.data, file.size, store));
    assert_int_equal(warning_end(store), 1);
    assert_int_equal(run_at(store, 1)->cores, 8);
    assert_int_equal(run_at(store, 1)->wall_ns, 0);
}

TEST(a_newer_version_is_named)
{
    AUTO(buffer_free) struct buffer file = file_with_blocks("", 0);
    file.data[RECORDING_MAGIC_SIZE] = RECORDING_VERSION + 1;
    AUTO(auto_store) struct store *store = store_new();
    assert_failure(recording_read(file.data, file.size, store), "use a newer dwell");
}

TEST(a_chunk_that_claims_a_terabyte_is_refused)
{
    static const char file[] = RECORDING_MAGIC "\1\0\0\0\1\0\0\0\x0d\0\0\0"
                                               "\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\1\0\0";
    AUTO(auto_store) struct store *store = store_new();
    assert_failure(recording_read(file, sizeof file - 1, store), "the limit");
}

TEST(saving_follows_no_link_and_keeps_what_was_there)
{
    AUTO_FREE char *path = scratch_path("linked.dwell");
    AUTO_FREE char *victim = scratch_path("victim");
    AUTO_FREE char *old = scratch_path("linked.dwell.old");
    assert_int_equal(symlink(victim, path), 0);
    AUTO(auto_store) struct store *store = store_new();
    run_add(store, &(struct run){0});
    assert_success(store_save(store, path));
    struct stat status;
    assert_int_equal(access(victim, F_OK), -1);
    assert_int_equal(lstat(path, &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0600);
    assert_int_equal(lstat(old, &status), 0);
    assert_true(S_ISLNK(status.st_mode));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_leaves_the_chunks_before_it),
        cmocka_unit_test(a_changed_byte_never_gives_wrong_rows),
        cmocka_unit_test(a_recording_long_enough_for_several_threads_reads_whole),
        cmocka_unit_test(unknown_chunks_blocks_tables_and_fields_are_skipped),
        cmocka_unit_test(a_newer_version_is_named),
        cmocka_unit_test(a_chunk_that_claims_a_terabyte_is_refused),
        cmocka_unit_test(saving_follows_no_link_and_keeps_what_was_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
