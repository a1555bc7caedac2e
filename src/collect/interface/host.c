#include "collect/interface/host.h"

#include "base/text/lines.h"

void collector_requests_free(struct collector_requests *requests)
{
    strings_free(&requests->environment);
    vector_free(&requests->events);
}

void host_set_environment(struct collector_host *host, const char *name, const char *value)
{
    vector_push(&host->requests.environment, xformat("%s=%s", name, value));
}

void host_preload(struct collector_host *host, const char *library)
{
    const char *before = getenv("LD_PRELOAD");
    vector_for_each (setting, &host->requests.environment)
        if (text_starts_with(*setting, "LD_PRELOAD="))
            before = strchr(*setting, '=') + 1;
    AUTO_FREE char *all = before && *before ? xformat("%s:%s", before, library) : xstrdup(library);
    host_set_environment(host, "LD_PRELOAD", all);
}

uint32_t host_add_event(struct collector_host *host, const struct extra_event *event)
{
    vector_push(&host->requests.events, *event);
    return (uint32_t)host->requests.events.count;
}

static const struct address_space *space_of(const struct collector_host *host, uint32_t pid)
{
    static const struct address_space empty;
    const struct address_space *space = host->ops->address_space(host, pid);
    return space ? space : &empty;
}

location_id host_location(const struct collector_host *host, uint32_t pid, uint64_t address,
                          bool is_call)
{
    return stacks_location(host->stacks, space_of(host, pid), address, is_call);
}

stack_id host_stack(const struct collector_host *host, uint32_t pid,
                    const struct thread_state *state)
{
    return stacks_intern(host->stacks, space_of(host, pid), state, NULL).stack;
}

char *host_data_name(const struct collector_host *host, uint32_t pid, uint64_t address)
{
    return address_space_data_name(space_of(host, pid), address);
}

module_id host_module_at(const struct collector_host *host, uint32_t pid, uint64_t address,
                         uint64_t *bias)
{
    const struct mapping *mapping = address_space_data(space_of(host, pid), address);
    if (!mapping)
        return 0;
    *bias = mapping->bias;
    return mapping->module->row;
}

bool host_module_bias(const struct collector_host *host, uint32_t pid, module_id module,
                      uint64_t *bias)
{
    const struct mapping *mapping = address_space_module(space_of(host, pid), module);
    if (mapping)
        *bias = mapping->bias;
    return mapping;
}
