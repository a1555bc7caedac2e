#include "analysis/code/loop_facts.h"

#include "analysis/code/block_counts.h"
#include "base/string_map.h"

#include <math.h>

enum {
    MOST_COPIES = 64
};

struct loop_code {
    struct code_index *index;
    struct known_routine *known;
    const struct flow_graph *graph;
    uint32_t loop;
    struct indexes blocks; /* its own, without those of inner loops */
};

static const struct site *site_of(const struct loop_code *code, uint32_t instruction)
{
    return known_site(code->index, code->known, instruction);
}

static unsigned inlining_depth(const struct store *names, const struct site *site)
{
    unsigned depth = 0;
    for (; site->inlined_at; site = site_at(names, site->inlined_at))
        depth++;
    return depth;
}

static bool leaves(const struct loop_code *code, const struct block *block)
{
    vector_for_each (successor, &block->successors)
        if (!loop_holds(code->graph, code->loop, *successor))
            return true;
    return false;
}

static bool goes_round(const struct loop_code *code, const struct block *block)
{
    vector_for_each (successor, &block->successors) {
        const struct block *next = &code->graph->blocks.items[*successor];
        if (next->is_header && next->loop == code->loop)
            return true;
    }
    return false;
}

/* A loop's statement holds its condition, and comes before any break or return in its body. So of
 * the branches that leave it or close it, this takes the least inlined and then the earliest. */
static const struct site *statement_of(const struct loop_code *code)
{
    const struct store *names = code->known->names;
    const struct site *best = NULL;
    uint64_t best_rank = UINT64_MAX;
    vector_for_each (number, &code->blocks) {
        const struct block *block = &code->graph->blocks.items[*number];
        if (!block->count)
            continue;
        const struct site *site = site_of(code, block_last(block));
        bool jumps = instruction_jumps(&code->known->routine.instructions.items[block_last(block)]);
        bool steers = jumps && (leaves(code, block) || goes_round(code, block));
        uint64_t rank =
            (uint64_t)!steers << 56 | (uint64_t)inlining_depth(names, site) << 32 | site->line;
        if (site->line && rank < best_rank) {
            best = site;
            best_rank = rank;
        }
    }
    return best ? best : site_at(names, 0);
}

static struct string_key copy_key(const struct loop_code *code, uint32_t at)
{
    const struct instruction *instruction = &code->known->routine.instructions.items[at];
    return NUMBERS_KEY((uintptr_t)site_of(code, at), instruction->operation, instruction->loads,
                       instruction->stores);
}

struct body {
    struct string_map copies; /* of each instruction of the source, as near as site and kind tell */
    struct indexes work;
    struct addresses steps;
};

static bool is_unrolled_by(const struct loop_code *code, const struct body *body, uint64_t factor)
{
    size_t repeated = 0;
    bool exact = false, steps = false;
    vector_for_each (at, &body->work) {
        const struct instruction *instruction = &code->known->routine.instructions.items[*at];
        uint64_t copies = string_map_value(&body->copies, copy_key(code, *at));
        if (copies % factor && (instruction->stores || instruction->flow == FLOW_CALL))
            return false;
        repeated += copies % factor == 0;
        exact |= copies == factor;
    }
    vector_for_each (step, &body->steps)
        steps |= *step % factor == 0;
    return exact && steps && 2 * repeated > body->work.count;
}

/* The compiler leaves no word of unrolling. Its sign is that most of the work, and every store and
 * call, appears N times for one place in the source, while a counter moves by a multiple of N. */
static uint16_t unrolling_of(const struct loop_code *code)
{
    struct body body = {0};
    vector_for_each (number, &code->blocks) {
        const struct block *block = &code->graph->blocks.items[*number];
        for (uint32_t at = block->first; at < block->first + block->count; at++) {
            const struct instruction *instruction = &code->known->routine.instructions.items[at];
            if (instruction->is_add && instruction->immediate)
                vector_push(&body.steps, instruction->immediate < 0
                                             ? -(uint64_t)instruction->immediate
                                             : (uint64_t)instruction->immediate);
            bool counts = instruction->is_add || instruction->is_compare ||
                          instruction_jumps(instruction) || instruction->is_padding;
            if (counts || !site_of(code, at)->line)
                continue;
            vector_push(&body.work, at);
            string_map_insert(&body.copies, copy_key(code, at))->value++;
        }
    }
    uint16_t factor = (uint16_t)LESSER(MOST_COPIES, body.work.count);
    while (factor > 1 && !is_unrolled_by(code, &body, factor))
        factor--;
    string_map_free(&body.copies);
    vector_free(&body.work);
    vector_free(&body.steps);
    return factor > 1 ? factor : 0;
}

/* Whether a block does nothing but test the loop's condition before its body. */
static bool only_tests(const struct loop_code *code, const struct block *block, uint32_t line)
{
    if (block->loop != code->loop || !block->count || !leaves(code, block) ||
        goes_round(code, block))
        return false;
    for (uint32_t at = block->first; at <= block_last(block); at++)
        if (line ? site_of(code, at)->line != line
                 : code->known->routine.instructions.items[at].stores)
            return false;
    return true;
}

/* A loop that tests at its top passes its header once more than it runs its body. */
static uint64_t failed_tests(const struct loop_code *code, uint32_t number)
{
    const struct block *blocks = code->graph->blocks.items;
    uint32_t line = blocks[number].count ? site_of(code, block_last(&blocks[number]))->line : 0;
    uint64_t failed = 0;
    while (only_tests(code, &blocks[number], line)) {
        uint32_t next = number;
        vector_for_each (successor, &blocks[number].successors)
            if (loop_holds(code->graph, code->loop, *successor))
                next = *successor;
            else
                failed += block_flow(code->known, number, *successor);
        if (!line || next == number || blocks[next].predecessors.count != 1)
            break;
        number = next;
    }
    return failed;
}

static void count(const struct loop_code *code, struct loop_info *info)
{
    uint64_t entries = 0, rounds = 0, failed = 0;
    vector_for_each (number, &code->blocks) {
        const struct block *block = &code->graph->blocks.items[*number];
        if (!block->is_header)
            continue;
        uint64_t runs = block_runs(code->known, *number), again = 0;
        vector_for_each (predecessor, &block->predecessors)
            if (loop_holds(code->graph, code->loop, *predecessor))
                again += block_flow(code->known, *predecessor, *number);
        entries += runs - LESSER(runs, again);
        rounds = GREATER(rounds, runs);
        failed += failed_tests(code, *number);
    }
    info->entries = (double)entries;
    /* With several ways in, a trip may pass several headers: the busiest stands for them. */
    bool has_one_header = code->graph->loops.items[code->loop].header_count == 1;
    info->trips = (double)(rounds - (has_one_header ? LESSER(rounds, failed) : 0));
}

static uint64_t address_of(const struct loop_code *code, uint32_t number)
{
    const struct block *block = &code->graph->blocks.items[number];
    if (!block->count)
        block = &code->graph->blocks.items[block->predecessors.items[0]];
    return code->known->routine.instructions.items[block->first].address;
}

static void find_lines(const struct loop_code *code, const struct site *statement,
                       struct loop_info *info)
{
    info->first_line = info->last_line = statement->line;
    vector_for_each (number, &code->blocks) {
        const struct block *block = &code->graph->blocks.items[*number];
        for (uint32_t at = block->first; at < block->first + block->count; at++) {
            const struct site *site = site_of(code, at);
            while (site->inlined_at && site->function != statement->function)
                site = site_at(code->known->names, site->inlined_at);
            if (!site->line || site->function != statement->function ||
                site->file != statement->file)
                continue;
            info->first_line = LESSER(info->first_line, site->line);
            info->last_line = GREATER(info->last_line, site->line);
        }
    }
}

void loop_describe(struct code_index *index, struct known_routine *known, uint32_t loop,
                   struct loop_info *info)
{
    struct loop_code code = {index, known, &known->graph, .loop = loop};
    for (uint32_t block = 0; block < known->graph.blocks.count; block++)
        if (known->graph.blocks.items[block].loop == loop)
            vector_push(&code.blocks, block);
    const struct loop *shape = &known->graph.loops.items[loop];
    const struct site *statement = statement_of(&code);
    info->depth = shape->depth;
    info->function = known->function;
    info->module = known->module;
    info->address = address_of(&code, shape->header);
    info->written_in = statement->function ? function_name(known->names, statement->function)
                                           : function_name(index->query->store, known->function);
    info->file = statement->file ? text_at(known->names, statement->file) : NULL;
    info->line = statement->line;
    find_lines(&code, statement, info);
    vector_for_each (other, &known->graph.loops)
        info->has_inner_loops |= other->parent == loop;
    info->vector_bits = shape->vector_bits;
    info->unrolled = unrolling_of(&code);
    info->entries = info->trips = NAN;
    if (counts_cover(index, known))
        count(&code, info);
    vector_free(&code.blocks);
}
