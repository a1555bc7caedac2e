/* A file's bytes in memory, which stay readable whatever happens to the file. */
#pragma once

#include "elf/module.h"

struct file_image {
    uint8_t *bytes;
    size_t size;
    struct file_identity identity;
    bool mapped; /* by mmap, so it shows later writes to the file; otherwise it is a copy */
    void *pin;   /* a mapping that keeps a copied file's inode number from being reused */
};

MUST_USE struct error *image_open(const char *path, struct file_image *image);
void image_close(struct file_image *image);
/* Whether the file at `path` is still the mapped one, with other contents. */
bool image_overwritten(const struct file_image *image, const char *path);
