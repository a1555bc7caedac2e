#include "code/instruction.h"

#include "code/decoders.h"

#include <pthread.h>

struct error *decoder_prepare(enum machine machine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool aarch64_ready;
    if (machine == MACHINE_X86_64 || machine == MACHINE_I386)
        return x86_prepare();
    if (machine != MACHINE_AARCH64)
        return error_new("dwell decodes only x86 and AArch64 code");
    pthread_mutex_lock(&lock);
    struct error *error = aarch64_ready ? NULL : aarch64_prepare();
    aarch64_ready = !error;
    pthread_mutex_unlock(&lock);
    return error;
}

void instruction_decode(enum machine machine, uint64_t address, const uint8_t *bytes, size_t size,
                        struct instruction *instruction)
{
    *instruction = (struct instruction){.address = address, .bytes = bytes};
    if (machine == MACHINE_AARCH64)
        aarch64_decode(size, instruction);
    else
        x86_decode(machine, size, instruction);
}

void instruction_print(enum machine machine, const struct instruction *instruction,
                       struct buffer *text)
{
    if (instruction->flow == FLOW_INVALID) {
        buffer_append_text(text, ".byte");
        for (size_t i = 0; i < instruction->size; i++)
            buffer_printf(text, " 0x%02x", instruction->bytes[i]);
    } else if (machine == MACHINE_AARCH64) {
        aarch64_print(instruction, text);
    } else {
        x86_print(machine, instruction, text);
    }
}
