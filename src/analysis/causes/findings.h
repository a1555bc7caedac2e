/* What dwell concludes from a profile: how the elapsed time divides, and one cause for each
 * function or loop that matters. Plain data, for the text report, JSON and the viewer alike. */
#pragma once

#include "analysis/causes/cures.h"
#include "store/rows.h"
#include "store/tables/causes/data_field.h"

enum cause {
    CAUSE_COMPUTE,
    CAUSE_MEMORY,
    CAUSE_BRANCHES,
    CAUSE_SHARING,
    CAUSE_LIBRARY,      /* in a habit, where nothing says what holds the library up */
    CAUSE_INTERPRETING, /* these four are a script's */
    CAUSE_NATIVE,
    CAUSE_GARBAGE,
    CAUSE_IMPORT,
    CAUSE_KERNEL,
    CAUSE_LOCKS,
    CAUSE_IO,
    CAUSE_SLEEP,
    CAUSE_RUNNABLE,
    CAUSE_IDLE,
    CAUSE_MIXED,
    CAUSE_UNKNOWN,
    CAUSE_COUNT,
};

/* "memory", as JSON has it. */
const char *cause_name(enum cause cause);
/* "waiting for memory". */
const char *cause_phrase(enum cause cause);

/* Where a figure comes from. */
enum basis {
    BASIS_MEASURED,  /* samples, clocks and counters */
    BASIS_SIMULATED, /* emulated instructions, and models of a core */
    BASIS_ESTIMATED, /* worked out from both */
};

const char *basis_name(enum basis basis);

/* "untouched", "copied", "loaded" or "used". */
const char *field_use_name(enum field_use use);

struct layout_field {
    const char *name, *type;
    uint32_t offset, size;
    enum field_use use;
    uint32_t used_bytes;
};

/* A structure as one loop uses it. */
struct type_layout {
    const char *type; /* NULL when none was found */
    uint32_t size, used_bytes, copied_bytes;
    struct VECTOR(struct layout_field) fields; /* by offset */
};

/* The name of a finding that is spread over the program. */
#define MANY_FUNCTIONS "[many functions]"

/* One of the lines that have a habit. */
struct finding_line {
    const char *name, *file;
    uint32_t line;
    double share; /* of the elapsed time */
};

struct finding {
    const char *name;
    char *subject;        /* the name as a sentence has it; NULL where that is the same */
    function_id function; /* 0 when it is about no function */
    const char *file;     /* "" when not known */
    uint32_t line;
    enum cause cause;
    uint64_t time_ns;        /* of all threads together */
    double share;            /* of the elapsed time, 0 to 1 */
    char *verdict;           /* a phrase: "waits for memory: it uses 16 of the 48 bytes of ..." */
    struct strings evidence; /* sentences, each ending in its basis: "... (simulated)." */
    char *advice;            /* NULL when there is none to give */
    enum cure cure;          /* to be made at `file` and `line` */
    struct saving saves;     /* by the cure, as a share of the elapsed time */
    double gain;             /* the most that it can save, as a share of the elapsed time */
    double ipc;              /* 0 when not known */
    enum basis ipc_basis;
    struct type_layout data;
    bool is_of_selection; /* its shares are of a part of the run that options select */
    bool is_of_busy_time; /* its shares are of a service's busy time, not of the elapsed time */
    struct VECTOR(struct finding_line) lines; /* the chief first */
    location_id hottest; /* of its own instructions, where these take most of its time; or 0 */
    bool is_numeric;     /* they do floating-point arithmetic, and branch predictably */
};

/* "parse, with 40% of the time, makes copies of Config." The caller frees it. */
char *finding_sentence(const struct finding *finding);
/* The advice with what it would save. The finding must have some. The caller frees it. */
char *finding_advice(const struct finding *finding);

struct breakdown_part {
    double share; /* of the elapsed time; the parts add up to 1 */
    enum basis basis;
};

/* Texts that are not owned belong to the profile's store. */
struct explanation {
    uint64_t elapsed_ns;
    struct breakdown_part breakdown[CAUSE_COUNT]; /* CAUSE_MIXED stays 0 */
    struct VECTOR(struct finding) findings;       /* the greatest saving first, then by share */
    double stopped_share;  /* of the run: waiting for a core in dwell's own stops */
    char *pace;            /* a sentence on the step or thread that the others wait for, or NULL */
    struct strings notes;  /* on the build, and on what could not be looked at */
    char *service_verdict; /* NULL unless the program is a service */
    bool is_of_selection;
    bool is_unoptimised; /* the first note says so */
};

void explanation_free(struct explanation *explanation);
