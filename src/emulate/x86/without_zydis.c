/* In place of decode.c and the rules. */
#include "base/memory.h"
#include "emulate/emulator.h"

const char *emulator_refusal(enum machine machine __attribute__((unused)))
{
    return "this dwell was built without Zydis 4, which the emulator needs";
}

struct operation *operation_decode(const uint8_t *bytes, size_t size)
{
    (void)bytes, (void)size;
    struct operation *operation = xcalloc(1, sizeof *operation);
    *operation = (struct operation){.kind = OPERATION_STOP, .size = 1};
    return operation;
}
