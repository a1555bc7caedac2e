/* The bytes of a file that is to be imported. */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

/* Reads a file, or standard input for "-", and takes any gzip wrapping off. A file that is empty or
 * past the size limit is an error. */
MUST_USE struct error *contents_read(const char *path, struct buffer *contents);
/* False for all but a large recording or perf.data, whose bytes are looked at once. */
bool contents_map(const char *path, struct file_image *image);
/* When a file was last written. 0 for standard input, a pipe, NULL, or what is not there. */
uint64_t contents_written_unix_ns(const char *path);
