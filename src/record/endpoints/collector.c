/* A wait names the end that it is on. That end and its peer are then wanted, and the descriptors of
 * the live processes are searched for both. A wait whose own end has gone by then gets no row, so
 * that a peer which lived only briefly is not taken for one outside the recording. */
#include "record/endpoints/collector.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/system/file.h"
#include "process/procfs.h"
#include "record/endpoints/socket_peers.h"
#include "source/threads/endpoints.h"
#include "store/tables/waits/endpoint.h"

#include <dirent.h>

enum {
    MOST_DESCRIPTORS = 4096,
    FEW_DESCRIPTORS = 256, /* listing what an epoll watches holds up its users */
    MOST_REMEMBERED = 1 << 16,
    TIME_SHARE = 100, /* searching takes no more than one part in so many of the time */
};

#define MOST_SAVED_TIME (20.0 * MILLISECOND)
#define FIRST_RETRY (20 * MILLISECOND)
#define SHORTEST_RENEWAL (10 * SECOND)

struct endpoint_holder {
    process_id process;
    uint32_t tid;      /* one that lives; the first thread may have left */
    uint64_t searched; /* the generation of `wanted` that it was last searched for */
};

/* A wait whose ends have yet to be looked into. */
struct endpoint_question {
    process_id process;
    uint32_t pid, tid;
    struct wait_ending ending;
};

struct endpoint_collector {
    struct collector_host *host;
    struct map holders; /* by pid */
    struct map wanted;  /* from an end's number to its peer's */
    uint64_t generation;
    struct map asked;   /* by process and number: when it was first asked about, and is next */
    struct map written; /* the hashes of the rows */
    struct VECTOR(struct endpoint_question) questions;
    struct map socket_peers;
    bool has_unix_peers, has_tcp_peers; /* in this search */
    double allowance_ns;
    uint64_t searched_at;
    /* Nothing tells when an end is closed. So where only a window is kept, rows expire, and all is
     * found anew this often, starting from each thread's last question. */
    uint64_t renewal_ns, renewed_at;
    struct map last_questions; /* by tid */
};

/* A process's id may pass to a later one, which can have inherited the same pipe. */
static uint64_t row_key(const struct endpoint_collector *collector, process_id process,
                        uint64_t number, uint64_t peer)
{
    uint64_t start_ns = process_at(collector->host->store, process)->start_ns;
    return hash_mix(hash_mix(hash_mix(hash_mix(0, start_ns), process), number), peer);
}

static void add_row(struct endpoint_collector *collector, struct endpoint row)
{
    row.time_ns = host_time(collector->host, collector->searched_at);
    row.time_ns -= row.time_ns % MILLISECOND;
    row.expires_ns = collector->renewal_ns ? row.time_ns + 2 * collector->renewal_ns : 0;
    if (!map_insert(&collector->written, row_key(collector, row.process, row.number, row.peer))
             ->value++)
        endpoint_add(collector->host->store, &row);
}

static void note_holder(struct endpoint_collector *collector, const struct event *event,
                        process_id process)
{
    struct map_entry *entry = map_insert(&collector->holders, event->pid);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct endpoint_holder));
    struct endpoint_holder *holder = entry->pointer;
    if (holder->process != process || event->type == EVENT_EXEC)
        holder->searched = 0;
    holder->process = process;
    holder->tid = event->tid;
}

/* The members of an epoll set change, and so do the holders of an end. So a question is asked again
 * whenever the time since its first asking has doubled. */
static bool is_due(struct endpoint_collector *collector, process_id process, uint64_t number,
                   uint64_t time)
{
    uint64_t first = map_value(&collector->asked, row_key(collector, process, number, 0));
    if (first && time < map_value(&collector->asked, row_key(collector, process, number, 1)))
        return false;
    first = first ? first : time;
    map_insert(&collector->asked, row_key(collector, process, number, 0))->value = first;
    map_insert(&collector->asked, row_key(collector, process, number, 1))->value =
        time + GREATER(time - first, FIRST_RETRY);
    return true;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct endpoint_collector *collector = state;
    if (event->type == EVENT_EXIT) {
        free(map_pointer(&collector->last_questions, event->tid));
        map_remove(&collector->last_questions, event->tid);
    }
    if (!place->thread || event->type == EVENT_SWITCH || event->type == EVENT_EXIT)
        return;
    process_id process = thread_at(collector->host->store, place->thread)->process;
    note_holder(collector, event, process);
    if (event->type != EVENT_BLOCKED || !event->blocked.ending.endpoint)
        return;
    struct endpoint_question question = {process, event->pid, event->tid, event->blocked.ending};
    if (collector->questions.count < MOST_REMEMBERED &&
        is_due(collector, process, question.ending.endpoint, event->time))
        vector_push(&collector->questions, question);
    if (collector->renewal_ns) {
        struct map_entry *last = map_insert(&collector->last_questions, event->tid);
        free(last->pointer);
        last->pointer = xmemdup(&question, sizeof question);
    }
}

/* False when it is not known, as for a socket that listens. */
static bool find_peer(struct endpoint_collector *collector, uint64_t number, uint64_t *peer)
{
    enum endpoint_type type = endpoint_type_of(number);
    if (type != ENDPOINT_SOCKET) {
        *peer = type == ENDPOINT_EVENTFD ? number : number ^ ENDPOINT_PIPE_WRITE;
        return true;
    }
    uint64_t inode = number >> 2;
    if (!map_find(&collector->socket_peers, inode) && !collector->has_unix_peers) {
        socket_peers_add_unix(&collector->socket_peers);
        collector->has_unix_peers = true;
    }
    if (!map_find(&collector->socket_peers, inode) && !collector->has_tcp_peers) {
        socket_peers_add_tcp(&collector->socket_peers);
        collector->has_tcp_peers = true;
    }
    uint64_t other = map_value(&collector->socket_peers, inode);
    *peer = other == PEER_REMOTE ? 0 : endpoint_number(other, ENDPOINT_SOCKET);
    return other;
}

static void want(struct endpoint_collector *collector, uint64_t number)
{
    uint64_t peer;
    if (!map_find(&collector->wanted, number) && find_peer(collector, number, &peer)) {
        map_insert(&collector->wanted, number)->value = peer;
        if (peer)
            map_insert(&collector->wanted, peer)->value = number;
    }
    collector->generation++;
}

static void search_holder(struct endpoint_collector *collector, uint32_t pid,
                          struct endpoint_holder *holder)
{
    AUTO_FREE char *path = xformat("/proc/%u/fd", holder->tid);
    DIR *folder = opendir(path);
    if (!folder) {
        holder->searched = holder->tid == pid ? collector->generation : holder->searched;
        holder->tid = pid;
        return;
    }
    holder->searched = collector->generation;
    struct dirent *entry;
    for (size_t seen = 0; seen < MOST_DESCRIPTORS && (entry = readdir(folder)); seen++) {
        uint64_t number =
            entry->d_name[0] == '.'
                ? 0
                : endpoint_of_descriptor(pid, holder->tid, (int)strtol(entry->d_name, NULL, 10));
        const struct map_entry *wanted = map_find(&collector->wanted, number);
        if (wanted)
            add_row(collector,
                    (struct endpoint){0, holder->process, number, .peer = wanted->value});
    }
    closedir(folder);
}

struct set_members VECTOR(uint64_t);

static void list_members(const struct endpoint_question *question, struct set_members *members)
{
    const struct wait_ending *ending = &question->ending;
    for (size_t i = 0; i < ending->member_count; i++)
        vector_push(members, ending->members[i]);
    if (!ending->is_epoll || procfs_status_number(question->tid, "FDSize") > FEW_DESCRIPTORS)
        return;
    AUTO_FREE char *list = file_read_text("/proc/%u/fdinfo/%d", question->tid, ending->epoll);
    for (const char *at = list; at && (at = strstr(at, "\ntfd:")); at++)
        vector_push(members, endpoint_of_descriptor(question->pid, question->tid,
                                                    (int)strtol(at + strlen("\ntfd:"), NULL, 10)));
}

struct set_member {
    process_id process;
    uint64_t set, number;
};

struct open_sets VECTOR(struct set_member);

static void take_question(struct endpoint_collector *collector,
                          const struct endpoint_question *question, struct open_sets *sets)
{
    const struct wait_ending *ending = &question->ending;
    if (!ending->is_epoll && !ending->member_count) {
        want(collector, ending->endpoint);
        return;
    }
    AUTO(vector_free) struct set_members members = {0};
    list_members(question, &members);
    vector_for_each (member, &members) {
        if (*member)
            want(collector, *member);
        vector_push(sets, (struct set_member){question->process, ending->endpoint, *member});
    }
}

/* A member that is no pipe or socket, such as a timer or a terminal, leads outside. */
static void add_set_rows(struct endpoint_collector *collector, const struct open_sets *sets)
{
    vector_for_each (member, sets) {
        uint64_t peer = map_value(&collector->wanted, member->number);
        if (!member->number || map_find(&collector->written,
                                        row_key(collector, member->process, member->number, peer)))
            add_row(collector,
                    (struct endpoint){0, member->process, member->set, peer, .is_set = true});
    }
}

static void search_holders(struct endpoint_collector *collector)
{
    AUTO(vector_free) struct ids ended = {0};
    map_for_each (entry, &collector->holders) {
        struct endpoint_holder *holder = entry->pointer;
        if (process_at(collector->host->store, holder->process)->end_ns)
            vector_push(&ended, (uint32_t)entry->key);
        else if (collector->wanted.count && holder->searched != collector->generation &&
                 collector->allowance_ns > 0)
            search_holder(collector, (uint32_t)entry->key, holder);
    }
    vector_for_each (pid, &ended) {
        free(map_pointer(&collector->holders, *pid));
        map_remove(&collector->holders, *pid);
    }
}

static void forget(struct endpoint_collector *collector)
{
    map_free(&collector->wanted);
    map_free(&collector->asked);
    map_free(&collector->written);
    map_free(&collector->socket_peers);
}

static void renew(struct endpoint_collector *collector, uint64_t time)
{
    collector->renewed_at = time;
    forget(collector);
    map_for_each (entry, &collector->last_questions)
        if (collector->questions.count < MOST_REMEMBERED)
            vector_push(&collector->questions, *(struct endpoint_question *)entry->pointer);
}

static void search(void *state)
{
    struct endpoint_collector *collector = state;
    uint64_t now = clock_now(), began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    collector->allowance_ns += (double)(now - collector->searched_at) / TIME_SHARE;
    collector->allowance_ns = LESSER(collector->allowance_ns, MOST_SAVED_TIME);
    collector->searched_at = now;
    if (collector->asked.count + collector->written.count + collector->socket_peers.count >
        4 * MOST_REMEMBERED)
        forget(collector);
    uint64_t time = collector->host->ops->event_time(collector->host);
    if (collector->renewal_ns && time > collector->renewed_at + collector->renewal_ns)
        renew(collector, time);
    collector->has_unix_peers = collector->has_tcp_peers = false;
    AUTO(vector_free) struct open_sets sets = {0};
    if (collector->allowance_ns > 0) {
        vector_for_each (question, &collector->questions)
            take_question(collector, question, &sets);
        collector->questions.count = 0;
    }
    search_holders(collector);
    add_set_rows(collector, &sets);
    collector->allowance_ns -= (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - began);
}

static struct error *open_collector(struct collector_host *host, const void *options, void **state)
{
    (void)options;
    struct endpoint_collector *collector = *state = xcalloc(1, sizeof *collector);
    collector->host = host;
    collector->renewal_ns = host->window_ns ? GREATER(host->window_ns / 2, SHORTEST_RENEWAL) : 0;
    return NULL;
}

static bool has_live_process(void *live, struct map_entry *entry)
{
    if (live_rows_has(live, &process_schema, ((struct endpoint_question *)entry->pointer)->process))
        return true;
    free(entry->pointer);
    return false;
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct endpoint_collector *collector = state;
    map_retain(&collector->last_questions, has_live_process, (void *)live);
    size_t kept = 0;
    vector_for_each (question, &collector->questions)
        if (live_rows_has(live, &process_schema, question->process))
            collector->questions.items[kept++] = *question;
    collector->questions.count = kept;
}

static void close_collector(void *state)
{
    struct endpoint_collector *collector = state;
    map_free_with_pointers(&collector->holders);
    map_free_with_pointers(&collector->last_questions);
    vector_free(&collector->questions);
    forget(collector);
    free(collector);
}

const struct collector collector_endpoints = {
    .open = open_collector,
    .caught_up = search,
    .event = take_event,
    .forget_rows = forget_rows,
    .close = close_collector,
};
