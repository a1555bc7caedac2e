/* Copies the host's recordings while they are written, so that a broken connection loses none.
 *
 * They are profile.dwell and its namesakes, such as profile.snapshot-1.dwell. Only the word that
 * sets a name apart is sent, so the host cannot choose where its files go. A file is known by a
 * number, the value of each message:
 *
 *     LINK_FILE_BEGIN   It is new or has been replaced, as under --keep-last. The body is its word
 *     LINK_FILE_DATA    It has grown
 *     LINK_FILE_READY   The copy has caught up for the first time, and may take its name */
#pragma once

#include "base/vector.h"
#include "remote/link.h"
#include "store/file/output_file.h"

#define MIRRORED_RECORDING "profile.dwell"

struct mirrored_file {
    char *word;
    int descriptor;
    bool is_ready;
};

struct mirror_sender {
    const char *folder;
    struct VECTOR(struct mirrored_file) files;
};

/* Sends as much as the link has room for, and returns whether that was all. */
bool mirror_send(struct mirror_sender *sender, struct link *link);
void mirror_sender_free(struct mirror_sender *sender);
/* The word in a file's name, which the caller frees: "" for profile.dwell, NULL for no namesake. */
char *mirror_word(const char *name);

struct mirror_copy {
    struct output_file file;
    bool is_published; /* in this or an earlier version */
};

struct mirror_receiver {
    const char *output; /* what profile.dwell is called here */
    struct VECTOR(struct mirror_copy) copies;
    bool has_output;
};

MUST_USE struct error *mirror_receive(struct mirror_receiver *receiver,
                                      const struct link_message *message);
/* The name here of the file whose word is a message's body, or NULL. The caller frees it. */
char *mirror_path(const struct mirror_receiver *receiver, const struct link_message *message);
void mirror_receiver_free(struct mirror_receiver *receiver);
