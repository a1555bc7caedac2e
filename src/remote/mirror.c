#include "remote/mirror.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "record/sinks/sink.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

char *mirror_word(const char *name)
{
    static const char stem[] = "profile.", suffix[] = ".dwell";
    if (!text_starts_with(name, stem) || !text_ends_with(name, suffix))
        return NULL;
    size_t around = strlen(stem) + strlen(suffix);
    return xstrndup(name + strlen(stem), GREATER(strlen(name), around) - around);
}

static bool send_growth(struct mirror_sender *sender, struct mirrored_file *file, struct link *link)
{
    uint32_t number = (uint32_t)(file - sender->files.items);
    uint8_t piece[LINK_PIECE];
    for (ssize_t size; (size = read(file->descriptor, piece, sizeof piece)) > 0;) {
        link_send(link, LINK_FILE_DATA, number, piece, (size_t)size);
        if (link_unsent(link) > 4 * LINK_PIECE)
            return false;
    }
    if (!file->is_ready)
        link_send(link, LINK_FILE_READY, number, NULL, 0);
    file->is_ready = true;
    return true;
}

static bool is_same_file(int one, int other)
{
    struct stat first, second;
    return !fstat(one, &first) && !fstat(other, &second) && first.st_ino == second.st_ino;
}

/* Returns whether the file is new to the other end. */
static bool begin_if_new(struct mirror_sender *sender, int folder, const char *name,
                         struct link *link)
{
    AUTO_FREE char *word = mirror_word(name);
    int descriptor = word ? openat(folder, name, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    size_t number = 0;
    while (number < sender->files.count && strcmp(sender->files.items[number].word, word) != 0)
        number++;
    if (number == sender->files.count)
        vector_push(&sender->files, (struct mirrored_file){xstrdup(word), -1, false});
    struct mirrored_file *file = &sender->files.items[number];
    if (is_same_file(file->descriptor, descriptor)) {
        close(descriptor);
        return false;
    }
    auto_close(&file->descriptor);
    file->descriptor = descriptor;
    file->is_ready = false;
    link_send(link, LINK_FILE_BEGIN, (uint32_t)number, word, strlen(word));
    return true;
}

static bool send_all_growth(struct mirror_sender *sender, struct link *link)
{
    vector_for_each (file, &sender->files)
        if (link_unsent(link) > 4 * LINK_PIECE || !send_growth(sender, file, link))
            return false;
    return true;
}

bool mirror_send(struct mirror_sender *sender, struct link *link)
{
    /* A version is finished before the next is begun, or on a slow link none ever would be. */
    if (!send_all_growth(sender, link))
        return false;
    DIR *folder = opendir(sender->folder);
    if (!folder)
        return true;
    bool has_new = false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        has_new |= begin_if_new(sender, dirfd(folder), entry->d_name, link);
    closedir(folder);
    return !has_new || send_all_growth(sender, link);
}

void mirror_sender_free(struct mirror_sender *sender)
{
    vector_for_each (file, &sender->files) {
        free(file->word);
        close(file->descriptor);
    }
    vector_free(&sender->files);
}

char *mirror_path(const struct mirror_receiver *receiver, const struct link_message *message)
{
    AUTO_FREE char *word = xstrndup((const char *)message->body, message->size);
    if (word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return NULL;
    return *word ? sink_path_with(receiver->output, word) : xstrdup(receiver->output);
}

static struct error *begin_copy(struct mirror_receiver *receiver,
                                const struct link_message *message)
{
    AUTO_FREE char *path = mirror_path(receiver, message);
    if (!path || message->value > receiver->copies.count)
        return error_new("the host sent a file that is no recording");
    struct output_file file;
    TRY(output_file_create(&file, path));
    if (message->value == receiver->copies.count) {
        vector_push(&receiver->copies, (struct mirror_copy){file, false});
    } else {
        output_file_close(&receiver->copies.items[message->value].file);
        receiver->copies.items[message->value].file = file;
    }
    return NULL;
}

struct error *mirror_receive(struct mirror_receiver *receiver, const struct link_message *message)
{
    if (message->type == LINK_FILE_BEGIN)
        return begin_copy(receiver, message);
    if (message->value >= receiver->copies.count)
        return error_new("the host sent a part of a file that it has not begun");
    struct mirror_copy *copy = &receiver->copies.items[message->value];
    if (message->type == LINK_FILE_DATA)
        return file_write_all(copy->file.descriptor, message->body, message->size)
                   ? NULL
                   : error_errno("cannot write %s", copy->file.path);
    TRY(output_file_publish(&copy->file, !copy->is_published));
    copy->is_published = true;
    receiver->has_output |= !strcmp(copy->file.path, receiver->output);
    return NULL;
}

void mirror_receiver_free(struct mirror_receiver *receiver)
{
    vector_for_each (copy, &receiver->copies)
        output_file_close(&copy->file);
    vector_free(&receiver->copies);
}
