/* What GCC's -fopt-info, Clang's -Rpass and rustc's -C remark said about loops, out of a build's
 * log. */
#pragma once

#include "analysis/code/loops.h"

struct remark {
    char *file; /* without its folder */
    uint32_t line;
    char *text;
    bool is_success;
};

struct remarks VECTOR(struct remark);

/* Other lines of the log are passed over. The reason that follows a refusal gets its loop's line.
 */
void remarks_parse(const void *log, size_t size, struct remarks *remarks);
void remarks_free(struct remarks *remarks);

/* Appends what they say of one loop of the machine code, each text once. A compiler makes several
 * copies of a loop and reports on each, so those that the code belies are left out. */
void remarks_on_loop(const struct remarks *remarks, const struct loop_info *loop,
                     struct strings *said);
