/* A file's bytes in memory, which stay readable whatever happens to the file. */
#pragma once

#include "elf/module.h"

struct image {
    uint8_t *bytes;
    size_t size;
    struct file_identity identity;
    bool mapped; /* so it shows later writes to the file; a copy does not */
    void *pin;   /* keeps a copied file's inode number from passing to another file */
};

MUST_USE struct error *image_open(const char *path, struct image *image);
void image_close(struct image *image);
/* Whether the file at `path` is still the mapped one, with other contents. */
bool image_overwritten(const struct image *image, const char *path);
