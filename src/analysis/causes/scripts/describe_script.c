#include "analysis/causes/scripts/describe_script.h"

#include "base/system/file.h"
#include "query/own_code.h"

static char *native_verdict(const struct finding_draft *draft, const char *place)
{
    const struct script_time *time = &draft->hotspot->script;
    module_id module = (module_id)heaviest_key(&time->libraries);
    const char *path = text_at(draft->store, module_at(draft->store, module)->path);
    if (!*path)
        return xformat("runs native code%s", place);
    /* Such as _core.abi3-x86_64-linux-gnu.so and libblas.so.3. */
    const char *name = path_base(path);
    bool is_all = (double)map_value(&time->libraries, module) > 0.9 * time->ns[CAUSE_NATIVE];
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

void describe_script(struct finding_draft *draft, enum cause cause)
{
    const struct script_time *time = &draft->hotspot->script;
    site_id line = script_time_line(time, cause);
    struct number_text at = at_site(draft->store, line);
    double part = (double)map_value(&time->lines, map_key_pair(cause, line)) / time->ns[cause];
    AUTO_FREE char *place = xformat("%s%s", *at.text && part < 0.9 ? ", most of all" : "", at.text);
    if (*at.text)
        add_evidence(draft, BASIS_MEASURED, "Of its %s %s, %.0f%% is%s",
                     number_time(time->ns[cause]).text, cause_phrase(cause), 100 * part, at.text);
    switch (cause) {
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
