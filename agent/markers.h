/* What dwell.h and the ITT collector call. All do nothing when no recorder listens. */
#pragma once

#include <stdint.h>

void mark_start(void);
void mark_stop(void);
void mark_frame_begin(const char *name);
void mark_frame_end(const char *name);
/* Both times come from mark_time(). */
void mark_whole_frame(const char *name, uint64_t begin, uint64_t end);
void mark_task_begin(const char *name);
void mark_task_end(void);
void mark_counter(const char *name, double value);
void mark_thread_name(const char *name);
uint64_t mark_time(void);
