/* Long transfers that never block, which a pending signal cuts short all the same. */
#include "channels.h"
#include "vectors.h"

#include <dirent.h>

/* Each case overwrites the whole buffer, so no page of it may still hold the pattern. */
static unsigned char *marked_buffer(void)
{
    return memcpy(trial->buffer, pattern, SIZE);
}

static void expect_overwritten(long result)
{
    EXPECT(result, SIZE);
    for (long at = 0; at < SIZE; at += 256)
        EXPECT(memcmp(trial->buffer + at, pattern + at, 16) != 0, true);
}

static int device(const char *path)
{
    return keep(open(path, O_RDWR));
}

CASE(file_read_zero)
{
    expect_overwritten(CALL(read, device("/dev/zero"), marked_buffer(), SIZE));
}

CASE(file_read_urandom)
{
    expect_overwritten(CALL(read, device("/dev/urandom"), marked_buffer(), SIZE));
}

CASE(file_pread)
{
    expect_overwritten(CALL(pread64, device("/dev/urandom"), marked_buffer(), SIZE, OFFSET(5)));
}

static void read_pieces(long number)
{
    struct pieces pieces = pieces_of(marked_buffer());
    int from = device(trial->round % 2 ? "/dev/zero" : "/dev/urandom");
    expect_overwritten(call(number, (long[6]){from, (long)&pieces, PIECES}));
    expect_unchanged(&pieces, trial->buffer);
}

CASE(file_readv)
{
    read_pieces(SYS_readv);
}

CASE(file_preadv)
{
    read_pieces(SYS_preadv);
}

CASE(file_preadv2)
{
    read_pieces(SYS_preadv2);
}

CASE(file_getrandom)
{
    expect_overwritten(CALL(getrandom, marked_buffer(), SIZE, 0));
}

CASE(file_read_to_the_end)
{
    int file = pattern_file();
    lseek(file, 100, SEEK_SET);
    EXPECT(CALL(read, file, trial->buffer, SIZE), SIZE - 100);
    EXPECT(memcmp(trial->buffer, pattern + 100, SIZE - 100), 0);
}

static void expect_copy(int file, long at, long from, long size)
{
    EXPECT(pread(file, trial->buffer, SIZE, at), size);
    EXPECT(memcmp(trial->buffer, pattern + from, size), 0);
}

CASE(file_pwritev)
{
    int file = empty_file();
    struct pieces pieces = pieces_of(pattern);
    EXPECT(CALL(pwritev, file, &pieces, PIECES, 9, 0), SIZE);
    expect_copy(file, 9, 0, SIZE);
}

CASE(file_sendfile)
{
    int from = pattern_file(), to = empty_file();
    EXPECT(CALL(sendfile, to, from, NULL, SIZE - 9), SIZE - 9);
    EXPECT(lseek(from, 0, SEEK_CUR), SIZE - 9);
    expect_copy(to, 0, 0, SIZE - 9);
}

CASE(file_sendfile_at_offset)
{
    int from = pattern_file(), to = empty_file();
    off_t offset = 9;
    EXPECT(CALL(sendfile, to, from, &offset, SIZE), SIZE - 9);
    EXPECT(offset, SIZE);
    EXPECT(lseek(from, 0, SEEK_CUR), 0);
    expect_copy(to, 0, 9, SIZE - 9);
}

CASE(file_copy_range)
{
    int from = pattern_file(), to = empty_file();
    EXPECT(CALL(copy_file_range, from, NULL, to, NULL, SIZE - 9, 0), SIZE - 9);
    EXPECT(lseek(to, 0, SEEK_CUR), SIZE - 9);
    expect_copy(to, 0, 0, SIZE - 9);
}

CASE(file_copy_range_at_offsets)
{
    int from = pattern_file(), to = empty_file();
    int64_t from_offset = 9, to_offset = 5;
    EXPECT(CALL(copy_file_range, from, &from_offset, to, &to_offset, SIZE, 0), SIZE - 9);
    EXPECT(from_offset, SIZE);
    EXPECT(to_offset, SIZE - 4);
    expect_copy(to, 5, 9, SIZE - 9);
}

CASE(file_splice_through_pipe)
{
    int from = pattern_file(), to = empty_file();
    int64_t offset = 0;
    long room = fcntl(pipe_to_peer(), F_SETPIPE_SZ, SIZE / 4);
    EXPECT(CALL(splice, from, &offset, trial->near, NULL, SIZE, 0), room);
    EXPECT(offset, room);
    EXPECT(CALL(splice, trial->far, NULL, to, NULL, SIZE, 0), room);
    expect_copy(to, 0, 0, room);
}

CASE(file_fallocate)
{
    EXPECT(CALL(fallocate, empty_file(), 0, OFFSET(0), OFFSET(SIZE)), 0);
}

CASE(file_getdents)
{
    int folder = keep(open("/usr/bin", O_RDONLY | O_DIRECTORY));
    EXPECT_BETWEEN(CALL(getdents64, folder, trial->buffer, SIZE), 1, SIZE);
    EXPECT(getdents64(folder, trial->buffer, SIZE), 0);
}
