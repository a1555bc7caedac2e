#include "import/named_stacks.h"

#include "base/text/lines.h"
#include "store/script.h"
#include "symbols/demangle.h"

module_id module_named(struct store *store, const char *path, const char *build_id)
{
    if (!path || !*path)
        return 0;
    bool is_kernel = text_starts_with(path, "[kernel") || strstr(path, "/vmlinux") ||
                     text_ends_with(path, ".ko") || strstr(path, ".ko.");
    if (is_kernel)
        return module_intern(store, &(struct module){.path = text_intern(store, MARKER_KERNEL),
                                                     .kind = MODULE_KERNEL});
    return module_intern(store, &(struct module){.path = text_intern(store, path),
                                                 .build_id = text_intern(store, build_id),
                                                 .kind = MODULE_UNREADABLE});
}

static bool is_marker(const char *name)
{
    static const char *const markers[] = {
        MARKER_TRUNCATED, MARKER_INFERRED, MARKER_KERNEL,      MARKER_UNSAMPLED,
        MARKER_NO_STACK,  MARKER_UNKNOWN,  MARKER_INTERPRETER, MARKER_GARBAGE_COLLECTION};
    for (size_t i = 0; i < LENGTH(markers) && *name == '['; i++)
        if (!strcmp(name, markers[i]))
            return true;
    return false;
}

function_id function_named(struct store *store, module_id module, const char *name,
                           const char *file, uint32_t line)
{
    struct function function = {.name = text_intern(store, name), .kind = FUNCTION_MARKER};
    if (module || !is_marker(name))
        function = (struct function){function.name, module, text_intern(store, file), line,
                                     .kind = FUNCTION_NAMED};
    return function_intern(store, &function);
}

function_id function_of_symbol(struct store *store, module_id module, const char *symbol,
                               const char *file, uint32_t line)
{
    AUTO_FREE char *name = demangle(symbol);
    AUTO_FREE char *signature = demangle_signature(symbol);
    AUTO_FREE char *hash = rust_symbol_hash(symbol);
    if (!signature && !hash)
        return function_named(store, module, name, file, line);
    return function_intern(store, &(struct function){text_intern(store, name), module,
                                                     text_intern(store, file), line,
                                                     .signature = text_intern(store, signature),
                                                     .instance = text_intern(store, hash)});
}

static void push_innermost(struct named_stack *stack)
{
    struct store *store = stack->store;
    if (!stack->innermost)
        return;
    struct location location = {
        .module = function_at(store, site_at(store, stack->innermost)->function)->module,
        .site = stack->innermost};
    stack->callers = stack_push(store, stack->callers, location_intern(store, &location));
    stack->innermost = 0;
}

void named_stack_add(struct named_stack *stack, struct site site, bool is_inlined)
{
    const struct store *store = stack->store;
    function_id caller = site_at(store, stack->innermost)->function;
    if (!is_inlined || function_at(store, caller)->kind == FUNCTION_MARKER)
        push_innermost(stack);
    site.inlined_at = stack->innermost;
    stack->innermost = site_intern(stack->store, &site);
}

void named_stack_mark(struct named_stack *stack, const char *marker)
{
    function_id function = function_named(stack->store, 0, marker, NULL, 0);
    named_stack_add(stack, (struct site){.function = function}, false);
}

stack_id named_stack_finish(struct named_stack *stack)
{
    push_innermost(stack);
    stack_id whole = stack->callers;
    stack->callers = 0;
    return whole;
}

thread_id only_thread(struct store *store, run_id run, const char *name)
{
    text_id text = text_intern(store, name);
    process_id process = process_add(store, &(struct process){.run = run, .name = text});
    return thread_add(store, &(struct thread){.process = process, .name = text});
}
