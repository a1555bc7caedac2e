/* What is to be measured: the outcome of `select`, `collect` and `set`. A settings file is those
 * commands and no others, so reading one runs nothing. A zeroed plan is the default. */
#pragma once

#include "cli/option.h"
#include "cli/shell/line.h"
#include "record/record.h"

enum region_kind {
    REGION_ROUTINE,
    REGION_LOOP,
    REGION_PARALLEL,
    REGION_BLOCK,
    REGION_KIND_COUNT,
};

enum collected {
    COLLECT_CPU,
    COLLECT_WALL_CLOCK,
    COLLECT_COUNTS,
    COLLECT_CALL_GRAPH,
    COLLECT_EVENTS,
    COLLECT_COUNT,
};

/* As the commands spell them. */
extern const char *const region_kind_names[REGION_KIND_COUNT];
extern const char *const collected_names[COLLECT_COUNT];

struct line_range {
    char *file; /* NULL: any */
    uint32_t first, last;
};

/* Without names and lines, all regions of the kind are meant. */
struct choice {
    bool is_selected;
    struct strings names;
    struct VECTOR(struct line_range) lines;
};

struct plan {
    struct choice choices[REGION_KIND_COUNT];
    bool collects[COLLECT_COUNT];
    char *events; /* NULL: the usual ones */

    long frequency;
    const char *source;
    bool locks;
};

/* The options of `set` that belong to a plan. */
extern const struct option_group plan_option_group;

MUST_USE struct error *region_kind_find(const char *word, enum region_kind *kind);
void plan_free(struct plan *plan);

/* `words` follow the command's name, and end with NULL. A failure leaves the plan as it was. */
MUST_USE struct error *plan_select(struct plan *plan, char *const *words);
MUST_USE struct error *plan_deselect(struct plan *plan, char *const *words);
MUST_USE struct error *plan_collect(struct plan *plan, char *const *words);
/* A NULL value restores the default, or turns a flag on. */
MUST_USE struct error *plan_set(struct plan *plan, const char *name, const char *value);

/* These know the defaults: all routines, by CPU and wall-clock time. */
bool plan_selects(const struct plan *plan, enum region_kind kind);
bool plan_collects(const struct plan *plan, enum collected what);
/* Whether counts need a run of their own. Those of loops and blocks come from a simulator, whose
 * times are not the program's, and calls are counted only under ptrace. */
bool plan_counts_apart(const struct plan *plan);

/* A regular expression for these names, in which '*' stands for anything. The caller frees it. */
char *names_pattern(char *const *names, size_t count);
bool choice_meets_lines(const struct choice *choice, const char *file, uint32_t first,
                        uint32_t last);
