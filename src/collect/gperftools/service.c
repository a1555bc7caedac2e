#include "collect/gperftools/service.h"

#include "base/clock.h"
#include "base/system/thread.h"
#include "source/threads/stack_copy.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 10000,
    /* Most forked children have ended by then, and cost nothing more. */
    FORK_GRACE_MS = 10,
};

static bool is_readable(int descriptor, int timeout_ms)
{
    return poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, timeout_ms) > 0;
}

static pid_t peer_of(int connection)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

/* The connection of a request from the program itself, or -1. */
static int take_request(const struct profiler_service *service, struct profiler_request *request,
                        struct profiler_session *session)
{
    struct iovec parts[] = {{request, sizeof *request}, {session, session ? sizeof *session : 0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = LENGTH(parts)};
    int asker = accept4(PROFILER_LISTENER, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (asker < 0 ||
        (peer_of(asker) == service->pid && is_readable(asker, PATIENCE_MS) &&
         recvmsg(asker, &message, 0) == (ssize_t)(parts[0].iov_len + parts[1].iov_len)))
        return asker;
    close(asker);
    return -1;
}

struct error *profiler_service_open(struct profiler_service *service)
{
    struct profiler_session *session = &service->session;
    struct profiler_request request = {0};
    *service = (struct profiler_service){.pid = peer_of(PROFILER_LISTENER), .asker = -1};
    while (service->pid > 0 && service->asker < 0 && is_readable(PROFILER_LISTENER, PATIENCE_MS))
        service->asker = take_request(service, &request, session);
    if (service->asker < 0 || request.verb != PROFILER_START || !session->frequency)
        return error_new("this command is started only by libprofiler, of the same version");
    session->source[sizeof session->source - 1] = session->path[sizeof session->path - 1] = '\0';
    if (session->forked)
        is_readable(PROFILER_LISTENER, FORK_GRACE_MS);
    return NULL;
}

void profiler_service_reply(const struct profiler_service *service, int asker)
{
    struct profiler_session reply = service->session;
    reply.samples = service->samples;
    send(asker, &reply, sizeof reply, MSG_NOSIGNAL);
    close(asker);
}

static void push_order(struct profiler_service *service, uint32_t tid, struct profiler_order order,
                       const struct stack_copy *copy)
{
    size_t size = sizeof order + (copy ? copy->bytes.size : 0);
    struct event *event = event_new(EVENT_CUSTOM, (uint32_t)service->pid, tid, clock_now(), size);
    struct profiler_order *kept = memcpy(event_extra(event), &order, sizeof order);
    if (copy)
        stack_copy_place(copy, (uint8_t *)(kept + 1), &kept->state);
    event->custom.owner = service;
    event->custom.data = kept;
    event->custom.size = size;
    event_queue_push(service->queue, event);
}

static void take_sample(struct profiler_service *service, const struct profiler_request *request)
{
    if (request->machine < MACHINE_X86_64 || request->machine > MACHINE_AARCH64 ||
        tgkill(service->pid, (pid_t)request->tid, 0) != 0 || event_queue_is_full(service->queue))
        return;
    struct registers registers = {.machine = request->machine};
    for (unsigned number = 0; number <= machine_pc_register(registers.machine); number++)
        registers_set(&registers, number, request->registers[number]);
    struct watch watch = watch_new((uint32_t)service->pid, request->tid);
    struct stack_copy copy = {0};
    stack_copy_take(&copy, &watch, &registers);
    uint64_t weight_ns = request->periods * (SECOND / service->session.frequency);
    push_order(service, request->tid,
               (struct profiler_order){.verb = PROFILER_SAMPLE, .weight_ns = weight_ns}, &copy);
    buffer_free(&copy.bytes);
}

static void answer(struct profiler_service *service)
{
    struct profiler_request request;
    int asker = take_request(service, &request, NULL);
    if (asker < 0)
        return;
    if (request.verb == PROFILER_STOP) {
        service->asker = asker;
        service->stopped_at = clock_now();
        kill(getpid(), SIGTERM);
    } else if (request.verb == PROFILER_FLUSH) {
        push_order(service, 0, (struct profiler_order){.verb = PROFILER_FLUSH, .asker = asker},
                   NULL);
    } else {
        if (request.verb == PROFILER_SAMPLE)
            take_sample(service, &request);
        profiler_service_reply(service, asker);
    }
}

static void *serve(void *argument)
{
    struct profiler_service *service = argument;
    struct pollfd waits[] = {{PROFILER_LISTENER, POLLIN, 0}, {service->quit, POLLIN, 0}};
    while (!service->stopped_at && !waits[1].revents)
        if (poll(waits, LENGTH(waits), -1) > 0 && waits[0].revents)
            answer(service);
    return NULL;
}

struct error *profiler_service_start(struct profiler_service *service, struct event_queue *queue)
{
    int asker = service->asker;
    if ((service->quit = eventfd(0, EFD_CLOEXEC)) < 0)
        return error_errno("cannot answer libprofiler");
    service->asker = -1;
    service->queue = queue;
    struct error *error = thread_start(&service->thread, serve, service);
    if (error) {
        service->asker = asker;
        service->queue = NULL;
        return error;
    }
    service->has_started = true;
    profiler_service_reply(service, asker);
    return NULL;
}

void profiler_service_stop(struct profiler_service *service)
{
    if (!service->queue)
        return;
    eventfd_write(service->quit, 1);
    pthread_join(service->thread, NULL);
    close(service->quit);
    service->queue = NULL;
}

/* The socket's name is free again before the program goes on. */
void profiler_service_close(struct profiler_service *service)
{
    close(PROFILER_LISTENER);
    memcpy(service->session.trouble, service->trouble, sizeof service->trouble);
    if (service->asker >= 0 && service->has_started)
        profiler_service_reply(service, service->asker);
    else if (service->asker >= 0)
        close(service->asker);
}
