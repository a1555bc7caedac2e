#include "analysis/causes/scripts/describe_script.h"

#include "base/system/file.h"
#include "query/own_code.h"
#include "store/tables/locks/lock.h"

#define NEARLY_ALL 0.9

static char *native_verdict(const struct finding_draft *draft, const char *place)
{
    const struct hotspot *hotspot = draft->hotspot;
    module_id module = (module_id)heaviest_key(&hotspot->libraries);
    const char *path = text_at(draft->store, module_at(draft->store, module)->path);
    if (!*path)
        return xformat("runs native code%s", place);
    /* Such as _core.abi3-x86_64-linux-gnu.so and libblas.so.3. */
    const char *name = path_base(path);
    bool is_all = (double)map_value(&hotspot->libraries, module) > NEARLY_ALL * hotspot->cpu_ns;
    return xformat("runs native code%s, %sin %.*s", place, is_all ? "" : "chiefly ",
                   (int)strcspn(name, "."), name);
}

static char *kernel_verdict(const struct finding_draft *draft, const char *place)
{
    const struct hotspot *hotspot = draft->hotspot;
    function_id wrapper = (function_id)heaviest_key(&hotspot->wrappers);
    AUTO_FREE char *call = name_as_called(function_name(draft->store, wrapper));
    if (hotspot->fault_ns > hotspot->kernel_ns / 2)
        return xformat("spends its time in the kernel%s, on page faults", place);
    if (hotspot->kernel_is_inferred ||
        (double)map_value(&hotspot->wrappers, wrapper) <= hotspot->kernel_ns / 2)
        return xformat("spends its time in the kernel%s", place);
    return xformat("spends its time in the kernel%s, under %s", place, call);
}

static double share_of_line(const struct finding_draft *draft, site_id line)
{
    double ns = 0;
    map_for_each (entry, &draft->hotspot->locations)
        if (location_at(draft->store, (location_id)entry->key)->site == line)
            ns += (double)entry->value;
    return ns / draft->hotspot->cpu_ns;
}

void describe_script(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    site_id line = hotspot_site(draft->store, hotspot);
    struct number_text at = at_site(draft->store, line);
    double share = share_of_line(draft, line);
    AUTO_FREE char *place =
        xformat("%s%s", line && share < NEARLY_ALL ? ", most of all" : "", at.text);
    if (line)
        add_evidence(draft, BASIS_MEASURED, "%.0f%% of these %s of CPU time is%s", 100 * share,
                     number_time(hotspot->cpu_ns).text, at.text);
    switch (hotspot->script_cause) {
    case CAUSE_NATIVE:
        conclude(draft, line, native_verdict(draft, place), NULL);
        break;
    case CAUSE_KERNEL:
        conclude(draft, line, kernel_verdict(draft, place), NULL);
        break;
    case CAUSE_GARBAGE:
        conclude(draft, line, xformat("sets off garbage collection%s", place),
                 xstrdup("Keep fewer containers alive, or have the collector run less often while "
                         "they are built."));
        break;
    case CAUSE_IMPORT:
        conclude(draft, line, xformat("imports modules%s", place),
                 xstrdup("If not every run needs that module, import it where it is used."));
        break;
    default:
        conclude(draft, line, xformat("runs in the interpreter%s", place), NULL);
    }
}

static bool is_interpreter_lock(const struct store *store, const struct wait_group *wait)
{
    table_for_each (lock, lock, store)
        if (lock->kind == LOCK_INTERPRETER && wait->object &&
            !strcmp(text_at(store, lock->symbol), wait->object))
            return true;
    return false;
}

bool describe_interpreter_lock(struct finding_draft *draft, const struct wait_group *wait)
{
    if (wait->kind != WAIT_LOCK || !is_interpreter_lock(draft->store, wait))
        return false;
    /* Its share is the time that idle cores could have saved. Processes cost some of that. */
    double share = draft->hotspot->wait_effect_ns[CAUSE_LOCKS] / draft->attribution->effect_ns;
    prescribe(draft,
              (struct prescription){
                  CURE_PARALLELISE, wait->call.site,
                  .saves = saving_scale((struct saving){0.85, 0.3, 1}, share),
                  .verdict = xformat("waits for the %s, which lets one thread interpret at a time",
                                     wait->object),
                  .advice = xformat("Move the work of the threads that hold the %s into processes, "
                                    "or into native code that releases it.",
                                    wait->object)});
    return true;
}
