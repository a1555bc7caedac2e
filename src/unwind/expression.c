#include "unwind/expression.h"

#include <dwarf.h>

enum {
    MAX_DEPTH = 32,
    MAX_STEPS = 1000,
};

struct evaluator {
    uint64_t values[MAX_DEPTH];
    size_t depth;
    bool failed, narrow;
};

static void push(struct evaluator *stack, uint64_t value)
{
    if (stack->depth == MAX_DEPTH)
        stack->failed = true;
    else
        stack->values[stack->depth++] = stack->narrow ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluator *stack, uint64_t below)
{
    if (below < stack->depth)
        return stack->values[stack->depth - 1 - below];
    stack->failed = true;
    return 0;
}

static uint64_t pop(struct evaluator *stack)
{
    uint64_t value = peek(stack, 0);
    stack->depth -= stack->depth > 0;
    return value;
}

static int64_t as_signed(const struct evaluator *stack, uint64_t value)
{
    return stack->narrow ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluator *stack, uint8_t operation, uint64_t a, uint64_t b)
{
    int64_t left = as_signed(stack, a), right = as_signed(stack, b);
    switch (operation) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        if (right)
            return right == -1 ? 0 - a : (uint64_t)(left / right);
        break;
    case DW_OP_mod:
        if (b)
            return a % b;
        break;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(left >> LESSER(b, 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return left < right;
    case DW_OP_le:
        return left <= right;
    case DW_OP_gt:
        return left > right;
    case DW_OP_ge:
        return left >= right;
    default:
        break;
    }
    stack->failed = true;
    return 0;
}

/* The operations that touch nothing but the stack. */
static void calculate(struct evaluator *stack, const Dwarf_Op *operation)
{
    uint64_t top, second, third;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(stack, operation->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(stack, operation->number);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(stack, peek(stack, operation->atom == DW_OP_over));
        break;
    case DW_OP_pick:
        push(stack, peek(stack, operation->number));
        break;
    case DW_OP_drop:
        pop(stack);
        break;
    case DW_OP_swap:
        top = pop(stack);
        second = pop(stack);
        push(stack, top);
        push(stack, second);
        break;
    case DW_OP_rot:
        top = pop(stack);
        second = pop(stack);
        third = pop(stack);
        push(stack, top);
        push(stack, third);
        push(stack, second);
        break;
    case DW_OP_abs:
        top = pop(stack);
        push(stack, as_signed(stack, top) < 0 ? 0 - top : top);
        break;
    case DW_OP_neg:
        push(stack, 0 - pop(stack));
        break;
    case DW_OP_not:
        push(stack, ~pop(stack));
        break;
    case DW_OP_plus_uconst:
        push(stack, pop(stack) + operation->number);
        break;
    case DW_OP_nop:
        break;
    default:
        top = pop(stack);
        second = pop(stack);
        push(stack, combine(stack, operation->atom, second, top));
    }
}

static void push_register(struct evaluator *stack, const struct registers *registers,
                          uint64_t number, uint64_t offset)
{
    if (number < REGISTER_COUNT && registers->known >> number & 1)
        push(stack, registers->value[number] + offset);
    else
        stack->failed = true;
}

/* The index of the operation that a branch leads to; the length when it leads to the end. */
static size_t branch_target(const struct computed_register *expression, const Dwarf_Op *branch)
{
    enum {
        BRANCH_SIZE = 3
    };
    uint64_t offset = branch->offset + BRANCH_SIZE + branch->number;
    size_t index = 0;
    while (index < expression->length && expression->operations[index].offset != offset)
        index++;
    return index;
}

enum evaluation evaluate(const struct computed_register *expression,
                         const struct registers *registers, const struct stack_memory *memory,
                         uint64_t cfa, uint64_t *result)
{
    struct evaluator stack = {.narrow = registers->machine == MACHINE_I386};
    bool is_value = expression->number == COMPUTES_CFA;
    for (size_t at = 0, steps = 0; at < expression->length && !stack.failed; steps++) {
        const Dwarf_Op *operation = &expression->operations[at++];
        uint8_t atom = operation->atom;
        if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
            push_register(&stack, registers, atom - DW_OP_breg0, operation->number);
        } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
            is_value |= atom == DW_OP_regx;
            push_register(&stack, registers, operation->number,
                          atom == DW_OP_bregx ? operation->number2 : 0);
        } else if (atom == DW_OP_call_frame_cfa) {
            push(&stack, cfa);
        } else if (atom == DW_OP_deref || atom == DW_OP_deref_size) {
            uint64_t size = atom == DW_OP_deref_size ? operation->number : stack.narrow ? 4 : 8;
            uint64_t value;
            *result = pop(&stack);
            if (stack.failed || size < 1 || size > sizeof value)
                return EVALUATION_FAILED;
            if (!stack_read(memory, *result, size, &value))
                return EVALUATION_UNREADABLE;
            push(&stack, value);
        } else if (atom == DW_OP_skip || atom == DW_OP_bra) {
            if (atom == DW_OP_skip || pop(&stack))
                at = branch_target(expression, operation);
        } else if (atom != DW_OP_stack_value) {
            calculate(&stack, operation);
        }
        stack.failed |= steps > MAX_STEPS;
    }
    is_value |= expression->operations[expression->length - 1].atom == DW_OP_stack_value;
    *result = pop(&stack);
    return stack.failed ? EVALUATION_FAILED : is_value ? EVALUATED_VALUE : EVALUATED_ADDRESS;
}
