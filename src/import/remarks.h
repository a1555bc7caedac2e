/* What GCC's -fopt-info and Clang's -Rpass said about loops, out of a build's log. */
#pragma once

#include "base/vector.h"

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
