#include "cli/top/window.h"

#include "base/system/file.h"
#include "store/file/output_file.h"
#include "store/file/reader.h"

struct error *top_window_load(struct top_window *window, struct buffer *recording)
{
    top_window_free(window);
    window->recording = *recording;
    *recording = (struct buffer){0};
    AUTO(auto_store) struct store *store = store_new();
    TRY(recording_read(window->recording.data, window->recording.size, store));
    struct error *error = profile_adopt(&window->profile, TAKE(store));
    if (error)
        profile_free(&window->profile);
    return error;
}

struct error *top_window_save(const struct top_window *window, const char *path)
{
    struct output_file file;
    TRY(output_file_create(&file, path));
    struct error *error =
        file_write_all(file.descriptor, window->recording.data, window->recording.size)
            ? output_file_publish(&file, true)
            : error_errno("cannot write %s", path);
    output_file_close(&file);
    return error;
}

void top_window_free(struct top_window *window)
{
    buffer_free(&window->recording);
    profile_free(&window->profile);
}
