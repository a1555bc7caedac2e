#include "collect/calls/callers.h"

#include "base/text/lines.h"
#include "collect/calls/patch/plan.h"

enum {
    DIRECT_CALL = 0xe8
};

static bool starts_function(struct elf_module *elf, uint64_t address, struct elf_symbol *symbol)
{
    return elf_function_at(elf, address, symbol) && symbol->range.start == address;
}

/* A stub leads to the function of its name, or to one that such a function picked at load time. */
static bool leads_to(struct elf_module *elf, uint64_t target, struct code_place callee)
{
    struct elf_symbol stub, named;
    if (!elf_function_at(elf, target, &stub) || !elf_symbol_is_stub(&stub))
        return elf == callee.elf && target == callee.address;
    AUTO_FREE char *name = xstrndup(stub.name, strlen(stub.name) - strlen("@plt"));
    return elf_function_named(callee.elf, name, &named);
}

/* The first jump from a function to the callee, or 0. */
static uint64_t jump_to(struct elf_module *elf, struct address_range from, struct code_place callee)
{
    for (uint64_t at = from.start; at < from.end;) {
        struct instruction instruction = module_instruction(elf, at);
        if (instruction_jumps(&instruction) && instruction.target &&
            !range_holds(from, instruction.target) && leads_to(elf, instruction.target, callee))
            return at;
        at += instruction.size;
    }
    return 0;
}

bool caller_is_own_head(struct elf_module *elf, uint64_t caller, uint64_t callee)
{
    struct elf_symbol from, to;
    return elf_function_at(elf, callee, &to) && elf_function_at(elf, caller, &from) &&
           symbol_is_split_from(to.name, from.name, ".part.");
}

uint64_t caller_settle(struct code_place call, struct code_place callee)
{
    uint64_t back = call.address + 1;
    struct cursor bytes = elf_bytes_at(call.elf, back - NEAR_JUMP_SIZE);
    bool is_direct = cursor_u8(&bytes) == DIRECT_CALL;
    uint64_t target = back + (uint64_t)(int32_t)cursor_u32(&bytes);
    struct elf_symbol called;
    if (is_direct && starts_function(call.elf, target, &called))
        return leads_to(call.elf, target, callee) ? call.address
                                                  : jump_to(call.elf, called.range, callee);
    /* The return address of a signal handler or a coroutine was planted, not pushed. */
    return starts_function(call.elf, back, &called) ? back : call.address;
}
