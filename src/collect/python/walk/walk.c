#include "collect/python/walk/walk.h"

#include "collect/python/walk/objects.h"

enum {
    /* A list that is longer is taken for a circle, as one that is being changed can be. */
    MOST_FRAMES = 1 << 17,
    MOST_THREADS = 1 << 15,
    /* An owner from this one on marks the frame that the evaluator keeps on the machine's stack. */
    OWNED_BY_EVALUATOR = 3,
    LAST_OWNER = 4,
    REFERENCE_TAG = 3, /* from 3.14 on */
};

/* One PyThreadState's frames are being added. */
struct python_chain {
    struct python_walk *walk;
    uint64_t file; /* of the frame before */
    size_t length;
};

static bool is_on_stack(const struct python_walk *walk, uint64_t address)
{
    return (address >= walk->stacks[0].start && address < walk->stacks[0].end) ||
           (address >= walk->stacks[1].start && address < walk->stacks[1].end);
}

static bool goes_on(struct python_chain *chain, uint64_t frame)
{
    chain->walk->failed |= ++chain->length > MOST_FRAMES;
    return frame && !chain->walk->failed;
}

static void add_joint(struct python_walk *walk, uint64_t address)
{
    uint8_t *to = python_reserve(walk, sizeof(struct python_record));
    if (to)
        memcpy(to, &(struct python_record){.joint = address}, sizeof(struct python_record));
}

static void add_frame(struct python_chain *chain, const struct python_code *code,
                      int64_t instruction)
{
    struct python_walk *walk = chain->walk;
    if (walk->knows_code)
        return;
    struct python_record record = {.first_line =
                                       code->first_line > 0 ? (uint32_t)code->first_line : 0,
                                   .line = python_line(walk, code, instruction)};
    uint8_t *to = python_reserve(walk, sizeof record);
    record.name_size = python_append_string(walk, code->name);
    record.file_size = code->file == chain->file ? 0 : python_append_string(walk, code->file);
    chain->file = code->file;
    if (to)
        memcpy(to, &record, sizeof record);
}

/* A frame of 3.10 that no evaluator runs has saved the depth of its values. */
static bool is_idle(struct python_walk *walk, uint64_t frame)
{
    return python_int(walk, frame + walk->layout->frame.stack_depth) >= 0;
}

/* In 3.10 each frame has a call of the evaluator to itself, and each call has a cframe. The two
 * lists differ at the leaf while a call begins or ends.
 *
 * While an exception is thrown through a `yield from`, the outer generator is in the list, idle and
 * without a link. Its callers stay unread. */
static void walk_frame_objects(struct python_chain *chain, uint64_t thread, uint64_t cframe)
{
    struct python_walk *walk = chain->walk;
    const struct python_layout *layout = walk->layout;
    uint64_t frame = python_word(walk, thread + layout->thread.frame), root = 0;
    int64_t spare = 0; /* frames without a cframe */
    for (uint64_t at = frame; goes_on(chain, at); spare++)
        at = python_word(walk, (root = at) + layout->frame.previous);
    bool is_broken =
        root && is_idle(walk, root) && python_word(walk, root + layout->frame.generator);
    chain->length = 0;
    for (uint64_t at = cframe; at != thread + layout->thread.root_cframe && goes_on(chain, at);
         spare--)
        at = python_word(walk, at + layout->cframe.previous);
    if (is_broken)
        walk->failed |= is_idle(walk, frame);
    else if (spare < 0)
        cframe = python_word(walk, cframe + layout->cframe.previous);

    chain->length = 0;
    for (; goes_on(chain, frame); frame = python_word(walk, frame + layout->frame.previous)) {
        struct python_code code =
            python_code_at(walk, python_word(walk, frame + layout->frame.code));
        add_frame(chain, &code, python_int(walk, frame + layout->frame.instruction));
        if ((spare > 0 || is_broken) && is_idle(walk, frame)) {
            spare--;
            continue;
        }
        add_joint(walk, cframe);
        cframe = python_word(walk, cframe + layout->cframe.previous);
    }
}

/* A frame of 3.11 or later. */
struct python_frame {
    uint64_t previous, end;
    uint8_t owner;
    bool is_entry; /* the outermost of those that one call of the evaluator runs */
    struct python_code code;
    int64_t instruction;
    int64_t progress; /* instructions since the first that a traceback would show */
};

static struct python_frame read_frame(struct python_walk *walk, uint64_t address)
{
    const struct python_layout *layout = walk->layout;
    struct python_fields fields;
    python_fetch(walk, PYTHON_STATE, address, &fields, layout->frame.locals);
    struct python_frame frame = {field_word(&fields, layout->frame.previous),
                                 .owner = fields.bytes[layout->frame.owner]};
    frame.is_entry = layout->frame.is_entry ? fields.bytes[layout->frame.is_entry]
                                            : frame.owner >= OWNED_BY_EVALUATOR;
    if (frame.owner >= OWNED_BY_EVALUATOR) {
        walk->failed |= layout->frame.is_entry || frame.owner > LAST_OWNER;
        return frame;
    }
    uint64_t code = field_word(&fields, layout->frame.code) & ~(uint64_t)REFERENCE_TAG;
    frame.code = python_code_at(walk, code);
    frame.end = address + layout->frame.locals + (uint64_t)frame.code.frame_slots * sizeof address;
    frame.instruction = (int64_t)(field_word(&fields, layout->frame.instruction) - code -
                                  layout->code.instructions) /
                        2;
    frame.progress = frame.instruction - frame.code.first_traceable;
    walk->failed |= frame.instruction < -1 || frame.instruction > frame.code.instructions;
    return frame;
}

/* The compiler may store a new frame as the current one before it has stored that frame's link,
 * which then is what an earlier call left there. But a thread's frames lie end to end in a chunk.
 * So one that has yet to run must lie right above the one that its link leads to. */
static void check_leaf(struct python_chain *chain, uint64_t thread, uint64_t address)
{
    struct python_walk *walk = chain->walk;
    const struct python_layout *layout = walk->layout;
    walk->failed |= address >= python_word(walk, thread + layout->thread.chunk_top) &&
                    address < python_word(walk, thread + layout->thread.chunk_end);
    struct python_frame frame = read_frame(walk, address);
    uint64_t first = python_word(walk, thread + layout->thread.chunk) + CHUNK_DATA;
    if (frame.owner != OWNED_BY_THREAD || frame.progress > 0 || address - first <= sizeof first)
        return;
    while (goes_on(chain, frame.previous)) {
        frame = read_frame(walk, frame.previous);
        if (frame.owner == OWNED_BY_THREAD)
            break;
    }
    walk->failed |= frame.owner != OWNED_BY_THREAD || frame.end != address;
}

/* From 3.11 on, one call of the evaluator runs many frames. Up to 3.12 they reach from its cframe's
 * current frame to that of the cframe before. From 3.12 on they end with a frame of its own. */
static void walk_frames(struct python_chain *chain, uint64_t thread, uint64_t cframe)
{
    struct python_walk *walk = chain->walk;
    const struct python_layout *layout = walk->layout;
    uint64_t at =
        python_word(walk, cframe ? cframe + layout->cframe.frame : thread + layout->thread.frame);
    if (!at)
        return;
    check_leaf(chain, thread, at);
    bool is_joined = true;
    uint64_t outer = 0, outer_frame = 0;
    while (goes_on(chain, at)) {
        if (is_joined && cframe) {
            outer = python_word(walk, cframe + layout->cframe.previous);
            outer_frame = python_word(walk, outer + layout->cframe.frame);
        }
        struct python_frame frame = read_frame(walk, at);
        if (frame.owner == OWNED_BY_GENERATOR ||
            (frame.owner < OWNED_BY_EVALUATOR && frame.progress >= 0))
            add_frame(chain, &frame.code, frame.instruction);
        is_joined = cframe ? frame.previous == outer_frame : frame.is_entry;
        if (is_joined) {
            walk->failed |= !frame.is_entry;
            add_joint(walk, cframe ? cframe : at);
            cframe = outer;
        }
        at = frame.previous;
    }
    walk->failed |= !is_joined;
}

uint64_t python_next_interpreter(struct python_walk *walk, uint64_t interpreter)
{
    const struct python_state_layout *state = &walk->layout->state;
    return python_word(walk, interpreter ? interpreter + state->next_interpreter
                                         : walk->runtime + state->first_interpreter);
}

uint64_t python_gil_of(struct python_walk *walk, uint64_t interpreter)
{
    uint32_t offset = walk->layout->state.gil;
    return walk->layout->minor < 12 ? walk->runtime + offset
                                    : python_word(walk, interpreter + offset);
}

uint64_t python_gil_holder(struct python_walk *walk, uint64_t gil)
{
    return python_int(walk, gil + GIL_LOCKED) > 0 ? python_word(walk, gil + GIL_HOLDER) : 0;
}

/* Of a thread's several states, the one that holds a GIL is the one at work. */
static void describe_thread(struct python_walk *walk, uint64_t thread, bool is_first)
{
    const struct python_layout *layout = walk->layout;
    uint64_t interpreter = python_word(walk, thread + layout->thread.interpreter);
    struct python_snapshot head = {python_gil_of(walk, interpreter),
                                   .has_plain_names = layout->minor == 10};
    head.holds_gil = python_gil_holder(walk, head.gil) == thread;
    head.collects_garbage = head.holds_gil && python_int(walk, interpreter + layout->state.gc +
                                                                   layout->state.collecting);
    if (!walk->failed && (is_first || head.holds_gil))
        memcpy(walk->snapshot, &head, sizeof head);
}

bool python_walk_thread(struct python_walk *walk, uint64_t thread)
{
    const struct python_layout *layout = walk->layout;
    /* A cframe tells its thread better than an id does, which 3.10 lacks and a fork outdates. */
    uint64_t cframe = layout->thread.cframe ? python_word(walk, thread + layout->thread.cframe) : 0;
    if (layout->thread.cframe
            ? !is_on_stack(walk, cframe)
            : python_word(walk, thread + layout->thread.native_id) != walk->native_id)
        return false;
    size_t before = walk->size;
    if (!before)
        python_reserve(walk, sizeof(struct python_snapshot));
    size_t first_record = walk->size;
    (layout->minor == 10 ? walk_frame_objects : walk_frames)(&(struct python_chain){.walk = walk},
                                                             thread, cframe);
    if (walk->size == first_record)
        walk->size = before;
    else
        describe_thread(walk, thread, !before);
    return walk->size > before && !walk->failed;
}

uint64_t python_walk_all(struct python_walk *walk)
{
    const struct python_layout *layout = walk->layout;
    uint64_t found = 0;
    size_t count = 0;
    for (uint64_t interpreter = 0; (interpreter = python_next_interpreter(walk, interpreter));) {
        uint64_t thread = python_word(walk, interpreter + layout->state.first_thread);
        for (; thread && !python_walk_thread(walk, thread); walk->failed |= ++count > MOST_THREADS)
            thread = python_word(walk, thread + layout->thread.next);
        found = thread ? thread : found;
        walk->failed |= ++count > MOST_THREADS;
    }
    return walk->failed ? 0 : found;
}
