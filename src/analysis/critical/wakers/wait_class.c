#include "analysis/critical/wakers/wait_class.h"

#include "base/hash.h"
#include "query/origin.h"
#include "store/profile/profile.h"

#define HARDLY 1e-4

void wait_classes_open(struct wait_classes *classes, const struct graph *graph)
{
    *classes = (struct wait_classes){.graph = graph};
    peers_open(&classes->peers, graph->store);
}

void wait_classes_free(struct wait_classes *classes)
{
    map_for_each (entry, &classes->classes)
        free(entry->pointer);
    map_for_each (entry, &classes->peer_lists)
        free(entry->pointer);
    map_free(&classes->classes);
    map_free(&classes->peer_lists);
    map_free(&classes->objects);
    peers_free(&classes->peers);
}

static uint32_t object_of(struct wait_classes *classes, uint64_t scope, uint64_t number)
{
    if (!number)
        return 0;
    struct map_entry *entry = map_insert(&classes->objects, hash_mix(hash_mix(0, scope), number));
    if (!entry->value)
        entry->value = classes->objects.count;
    return (uint32_t)entry->value;
}

static struct wait_class of_runtime(const struct store *store, stack_id stack)
{
    for (; stack; stack = stack_at(store, stack)->caller) {
        function_id function = location_outer_function(store, stack_at(store, stack)->location);
        enum origin origin = function_origin(store, function);
        if (origin == ORIGIN_MPI)
            return (struct wait_class){EDGE_MPI, HARDLY, 0, 0, .stranger = 1};
        if (origin == ORIGIN_OPENMP)
            break;
    }
    return (struct wait_class){EDGE_OPENMP, HARDLY, .own_process = 1};
}

/* A futex in shared memory may be woken from another process. */
static struct wait_class of_futex(const struct store *store, const struct graph_wait *wait)
{
    struct wait_class class = {EDGE_LOCK, HARDLY, 1, .child = 0.02, .stranger = 0.02};
    if (measure_at(store, wait->measure)->wait == WAIT_CONDITION) {
        const char *callee = function_name(store, stack_program_call(store, wait->stack).callee);
        class.kind = strstr(callee, "join") ? EDGE_JOIN : EDGE_CONDITION;
    }
    return class;
}

static struct wait_class of_descriptor(struct wait_classes *classes, const struct graph_wait *wait)
{
    const struct store *store = classes->graph->store;
    const struct measure *measure = measure_at(store, wait->measure);
    struct map_entry *entry = map_insert(
        &classes->peer_lists,
        hash_mix(hash_mix(0, thread_at(store, wait->thread)->process), measure->endpoint));
    if (!entry->pointer) {
        entry->pointer = xmalloc(sizeof(struct peer_list));
        peers_find(&classes->peers, wait->thread, wait->measure, entry->pointer);
    }
    const struct peer_list *peers = entry->pointer;
    struct wait_class class = {
        measure->wait == WAIT_PIPE ? EDGE_PIPE : EDGE_SOCKET,
        .child_end = 1,
        .peers = peers,
        .object =
            object_of(classes, map_key_pair(1, thread_run(store, wait->thread)), peers->channel),
    };
    /* A signal may end the wait too, and a process may have held the other end too briefly to be
     * seen with it. */
    double others = 0.02;
    if (peers->place == PEER_RECORDED) {
        class.outside = 0.02;
        others = 0.01;
    } else if (peers->place == PEER_EITHER) {
        class.outside = 0.5;
    } else if (peers->place == PEER_OUTSIDE) {
        class.outside = 1;
        class.child_end = measure->wait != WAIT_SOCKET;
        others = 0;
    } else {
        class.outside = measure->wait == WAIT_PIPE ? (wait->is_brief ? 0.04 : 0.3) : 1.5;
        others = 1;
    }
    class.own_process = class.child = class.stranger = others;
    return class;
}

static struct wait_class classify(struct wait_classes *classes, const struct graph_wait *wait)
{
    const struct store *store = classes->graph->store;
    const struct measure *measure = measure_at(store, wait->measure);
    if (classes->graph->spins[wait->stack]) {
        /* In MPI a futex is for one of the library's own threads, and a descriptor may be known. */
        struct wait_class class = of_runtime(store, wait->stack);
        bool says_more =
            measure->address || (measure->endpoint && of_descriptor(classes, wait).peers->count);
        if (class.kind == EDGE_OPENMP || !says_more)
            return class;
    }
    switch (measure->timed_out ? WAIT_NONE : measure->wait) {
    case WAIT_LOCK:
    case WAIT_CONDITION: {
        struct wait_class class = of_futex(store, wait);
        class.object =
            object_of(classes, thread_at(store, wait->thread)->process, measure->address);
        return class;
    }
    case WAIT_PIPE:
    case WAIT_SOCKET:
    case WAIT_POLL:
        return of_descriptor(classes, wait);
    case WAIT_CHILD: /* or, after vfork, for its exec */
        return (struct wait_class){EDGE_CHILD, HARDLY, 0, 0.01, 0.001, .child_end = 1};
    case WAIT_SLEEP:
        if (strcmp(text_at(store, measure->object), "signal") != 0)
            return (struct wait_class){0};
        return (struct wait_class){EDGE_OTHER, 1, 0.2, 0.2, 0.2, .child_end = 1};
    case WAIT_UNKNOWN:
        return (struct wait_class){EDGE_OTHER, wait->is_brief ? 0.1 : 1.5, 1, 1, 1, .child_end = 1};
    default:
        return (struct wait_class){0};
    }
}

const struct wait_class *wait_class_of(struct wait_classes *classes, const struct graph_wait *wait)
{
    process_id process = thread_at(classes->graph->store, wait->thread)->process;
    uint64_t key = hash_mix(hash_mix(0, map_key_pair(process, wait->is_brief)),
                            map_key_pair(wait->stack, wait->measure));
    struct map_entry *entry = map_insert(&classes->classes, key);
    if (!entry->pointer) {
        struct wait_class class = classify(classes, wait);
        entry->pointer = xmemdup(&class, sizeof class);
    }
    return entry->pointer;
}

bool wait_class_has_peer(const struct wait_class *class, process_id process)
{
    for (size_t i = 0; class->peers && i < class->peers->count; i++)
        if (class->peers->processes[i] == process)
            return true;
    return false;
}

double wait_class_odds(const struct wait_class *class, const struct store *store, thread_id waiter,
                       thread_id waker)
{
    process_id own = thread_at(store, waiter)->process, other = thread_at(store, waker)->process;
    if (wait_class_has_peer(class, other))
        return 1;
    /* What starts the ranks is no rank, and nor are a rank's helper threads. */
    if (class->kind == EDGE_MPI && (!thread_is_main(store, thread_at(store, waker)) ||
                                    process_at(store, own)->parent == other))
        return 0.01 * class->stranger;
    return other == own                              ? class->own_process
           : process_at(store, other)->parent == own ? class->child
                                                     : class->stranger;
}
