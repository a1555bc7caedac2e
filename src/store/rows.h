/* The rows that every producer of a profile needs. */
#pragma once

#include "store/tables/sample.h"
#include "store/tables/warning.h"

/* Frames that stand for something other than code. */
#define MARKER_TRUNCATED "[truncated]" /* at the root: the callers are not known */
#define MARKER_INFERRED "[inferred]"   /* the frames nearer the root were deduced, not read */
#define MARKER_KERNEL "[kernel]"       /* time in a kernel that may not be sampled or named */
#define MARKER_UNSAMPLED "[unsampled]" /* CPU time that no sample covers */
#define MARKER_NO_STACK "[no stack]"   /* a wait that was too short or could not be looked into */
#define MARKER_UNKNOWN "[unknown]"     /* an address in no known mapping */

#define METRIC_CPU "cpu"
#define METRIC_WAIT "wait"
#define METRIC_CALLS "calls"

location_id location_of_marker(struct store *store, const char *marker);
/* A location without an address, for formats that give only names. */
location_id location_of_function(struct store *store, function_id function);
/* The function that holds the machine code, whatever was inlined into it. */
function_id site_outer_function(const struct store *store, site_id site);
function_id location_outer_function(const struct store *store, location_id location);

stack_id stack_push(struct store *store, stack_id caller, location_id location);
stack_id stack_push_marker(struct store *store, stack_id caller, const char *marker);

metric_id metric_named(struct store *store, const char *name, enum metric_unit unit,
                       enum metric_quality quality);
/* 0 when there is no such metric. */
metric_id metric_find(const struct store *store, const char *name);
measure_id measure_of_metric(struct store *store, metric_id metric);
measure_id measure_of_cpu(struct store *store);
measure_id measure_of_wait(struct store *store, enum wait_kind kind, const char *object,
                           uint64_t address);
const char *wait_kind_name(enum wait_kind kind);

/* The same sentence is kept once. */
void run_warn(struct store *store, run_id run, const char *format, ...) PRINTF_LIKE(3);
run_id thread_run(const struct store *store, thread_id thread);
bool thread_is_main(const struct store *store, const struct thread *thread);
