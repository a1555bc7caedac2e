#include "symbols/dwarf/variables.h"

#include "symbols/dwarf/spans.h"

#include <dwarf.h>

enum {
    STACK_DEPTH = 16,
    MOST_NESTING = 8
};

struct location_context {
    uint64_t address, bias;
    const struct registers *registers;
    struct variables *variables;
};

static bool read_register(const struct location_context *context, uint64_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !(context->registers->known >> number & 1))
        return false;
    *value = context->registers->value[number];
    return true;
}

/* False for any operation but one that pushes a value. */
static bool operand_of(const struct location_context *context, Dwarf_Attribute *attribute,
                       const Dwarf_Op *op, uint64_t *value)
{
    Dwarf_Attribute indexed;
    Dwarf_Addr address = op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        bool is_known = read_register(context, op->atom - DW_OP_breg0, value);
        *value += op->number;
        return is_known;
    }
    if (op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) {
        if (dwarf_getlocation_attr(attribute, op, &indexed) || dwarf_formaddr(&indexed, &address))
            return false;
    } else if (op->atom != DW_OP_addr) {
        bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
        *value = is_literal ? (uint64_t)(op->atom - DW_OP_lit0) : op->number;
        return is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
    }
    *value = address + context->bias;
    return true;
}

enum place {
    PLACE_UNKNOWN,
    PLACE_VALUE, /* of its first word */
    PLACE_ADDRESS
};

/* Follows only what needs no memory, since the process may have gone. */
static enum place locate(const struct location_context *context, Dwarf_Die *variable,
                         uint64_t *result)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count, depth = 0;
    if (!dwarf_attr(variable, DW_AT_location, &attribute) ||
        dwarf_getlocation_addr(&attribute, context->address, &ops, &count, 1) != 1)
        return PLACE_UNKNOWN;
    uint64_t stack[STACK_DEPTH] = {0};
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
            return read_register(context, op->atom - DW_OP_reg0, result) ? PLACE_VALUE
                                                                         : PLACE_UNKNOWN;
        if (op->atom == DW_OP_stack_value && depth)
            return PLACE_VALUE;
        if (op->atom == DW_OP_plus_uconst && depth) {
            stack[depth - 1] += op->number;
        } else if (depth >= 2 &&
                   (op->atom == DW_OP_plus || op->atom == DW_OP_minus || op->atom == DW_OP_mul)) {
            uint64_t right = stack[--depth], left = stack[depth - 1];
            stack[depth - 1] = op->atom == DW_OP_plus    ? left + right
                               : op->atom == DW_OP_minus ? left - right
                                                         : left * right;
        } else if (depth == STACK_DEPTH || !operand_of(context, &attribute, op, &stack[depth++])) {
            return PLACE_UNKNOWN;
        }
        *result = stack[depth - 1];
    }
    return depth ? PLACE_ADDRESS : PLACE_UNKNOWN;
}

/* Iterators, spans and smart pointers are records that begin with a pointer. */
static bool find_target(struct data_type type, struct data_type *target)
{
    for (unsigned depth = 0; depth < MOST_NESTING && type_is_record(&type); depth++) {
        AUTO(vector_free) struct members members = {0};
        type_members(&type, &members);
        if (!members.count || members.items->offset)
            return false;
        type = members.items->type;
    }
    return type_is_pointer(&type) && type_of(&type.die, target);
}

static void add_variable(const struct location_context *context, Dwarf_Die *die)
{
    struct variable variable = {.name = dwarf_diename(die)};
    if (!type_of(die, &variable.type))
        return;
    uint64_t value = 0;
    enum place place = locate(context, die, &value);
    variable.target = variable.type;
    if (place == PLACE_VALUE)
        variable.is_pointer = find_target(variable.type, &variable.target);
    /* An array with a descriptor lies elsewhere. */
    if (variable.is_pointer ||
        (place == PLACE_ADDRESS && !dwarf_hasattr(&variable.type.die, DW_AT_data_location)))
        variable.target_address = value;
    variable.name = variable.name ? variable.name : "";
    vector_push(context->variables, variable);
}

static void add_variables(const struct location_context *context, Dwarf_Die *scope, unsigned depth)
{
    die_for_each_child(child, scope)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_formal_parameter ||
            (tag == DW_TAG_variable && !dwarf_hasattr(&child, DW_AT_declaration)))
            add_variable(context, &child);
        else if (depth < MOST_NESTING &&
                 (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_common_block))
            add_variables(context, &child, depth + 1);
    }
}

void variables_in_scope(struct symbolizer *symbolizer, uint64_t address,
                        const struct registers *registers, uint64_t bias,
                        struct variables *variables)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(symbolizer, address, &scopes);
    for (size_t i = 1; i < scopes.count; i++)
        add_variables(&(struct location_context){address, bias, registers, variables},
                      &scopes.items[i], 0);
}

void variables_of_unit(struct symbolizer *symbolizer, uint64_t address, uint64_t bias,
                       struct variables *variables)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(symbolizer, address, &scopes);
    if (scopes.count)
        add_variables(&(struct location_context){address, bias, &(struct registers){0}, variables},
                      scopes.items, 0);
}

struct unit_origin unit_origin_at(struct symbolizer *symbolizer, uint64_t address)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(symbolizer, address, &scopes);
    if (!scopes.count)
        return (struct unit_origin){0};
    Dwarf_Attribute attribute;
    return (struct unit_origin){
        dwarf_formstring(dwarf_attr(scopes.items, DW_AT_producer, &attribute)),
        dwarf_diename(scopes.items)};
}

bool function_is_unoptimised(struct symbolizer *symbolizer, uint64_t address)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(symbolizer, address, &scopes);
    Dwarf_Attribute attribute;
    const char *producer =
        scopes.count < 2 ? NULL
                         : dwarf_formstring(dwarf_attr(scopes.items, DW_AT_producer, &attribute));
    if (!producer)
        return false;
    /* GCC lists its options. Clang describes calls only where it optimises. */
    if (!strncmp(producer, "GNU ", 4) && strstr(producer, " -")) {
        const char *last = " -O0";
        for (const char *at = producer; (at = strstr(at, " -O")); at++)
            last = at;
        return last[3] == '0' && !strstr(producer, "GIMPLE");
    }
    Dwarf_Half version = 0;
    dwarf_cu_info(scopes.items->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    Dwarf_Die *function = &scopes.items[1];
    return strstr(producer, "clang version") && version >= 5 &&
           dwarf_hasattr(function, DW_AT_frame_base) &&
           !dwarf_hasattr(function, DW_AT_call_all_calls);
}
