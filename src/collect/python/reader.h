/* Takes snapshots of Python's frames for the sources, on their threads. */
#pragma once

#include "collect/python/interpreters.h"
#include "source/script_reader.h"

#define GIL_NAME "GIL"

struct script_reader *python_reader_new(struct interpreters *interpreters);
void python_reader_free(struct script_reader *reader);
