/* The modules and routines that analysis/code/code_index.h has decoded so far. Only this folder and
 * its listings look inside. */
#pragma once

#include "analysis/code/loops.h"
#include "base/string_map.h"
#include "code/flow_graph.h"
#include "elf/module.h"
#include "query/sums/stack_sums.h"
#include "store/tables/code/code_line.h"

struct known_module;

struct known_routine {
    struct known_module *home;
    module_id module;
    function_id function;
    struct routine routine;
    struct flow_graph graph;
    const struct store *names; /* holds its sites: the profile's, or the index's own */
    site_id *sites;            /* for each instruction, once asked for */
    loop_id first_loop;        /* 0 until its loops are asked for */
};

/* Part of a kept routine, which is decoded on first use. */
struct kept_range {
    struct address_range range;
    const uint8_t *bytes;
    uint64_t entry;
    function_id function;
};

struct known_module {
    module_id row;
    enum machine machine;
    struct VECTOR(struct kept_range) ranges; /* these two are in order of address */
    struct VECTOR(struct code_line) lines;
    struct map jumps, labels; /* texts, by address */
    bool tried_file;
    struct module_code *file; /* NULL when it is gone or has changed */
    struct map routines;      /* by entry */
    /* From a run that counted instructions. */
    struct map executed, taken_from; /* by address */
    struct string_map taken;         /* by a jump's two ends */
};

/* One metric's sums, and for each function the indexes of those in which it has a frame. */
struct metric_sums {
    struct query_metric metric;
    struct amount whole;
    struct stack_sums sums;
    struct map of_function; /* struct indexes */
};

struct code_index {
    const struct query *query;
    struct store *scratch;
    struct map modules;
    struct map routine_of_location;
    struct VECTOR(struct loop_info *) loops;
    struct VECTOR(struct metric_sums *) metrics;
    function_id only;          /* if set, those hold only the locations that have a frame of it */
    struct string_map sources; /* struct source_lines */
    struct strings warnings;
    bool counts_read, has_counts;
};

struct known_module *known_module(struct code_index *index, module_id module);
/* From the code that the store keeps; NULL when it has none at that address. */
struct known_routine *known_routine_kept(struct code_index *index, struct known_module *module,
                                         uint64_t address);
/* Builds a decoded routine's flow graph, and returns the module's own copy of it. */
struct known_routine *known_routine_adopt(struct known_module *module, struct known_routine *known);

/* NULL where the code cannot be had. */
struct known_routine *known_routine_at(struct code_index *index, location_id location);
/* Row 0 of `known->names` when an instruction has no site. */
const struct site *known_site(struct code_index *index, struct known_routine *known,
                              uint32_t instruction);
/* Lives as long as the index, or is NULL. */
const char *known_label(struct code_index *index, struct known_routine *known, uint64_t address);
const struct metric_sums *known_sums(struct code_index *index, const struct query_metric *metric);

/* The innermost loop around an instruction, or 0. */
loop_id known_loop(struct code_index *index, struct known_routine *known, uint32_t instruction);
