#include "query/own_code.h"

#include "base/buffer.h"
#include "base/text/lines.h"
#include "base/text/text_fit.h"
#include "query/cache.h"
#include "query/memo.h"
#include "query/origin.h"

#include <ctype.h>

enum {
    LONGEST_NAME_IN_SENTENCE = 48
};

/* The end of the brackets that open at `at`. */
static const char *skip_brackets(const char *at)
{
    for (int depth = 0; *at; at++)
        if (!(depth += (*at == '<') - (*at == '>' && at[-1] != '-')))
            return at + 1;
    return at;
}

static size_t dropped_size(const char *at)
{
    static const char *const namespaces[] = {"__cxx11::", "__1::", "__ndk1::", "_V2::"};
    for (size_t i = 0; i < LENGTH(namespaces); i++)
        if (text_starts_with(at, namespaces[i]))
            return strlen(namespaces[i]);
    if (text_starts_with(at, "[abi:"))
        return strcspn(at, "]") + !!strchr(at, ']');
    if (text_starts_with(at, "::<") || text_starts_with(at, " <"))
        return (size_t)(skip_brackets(strchr(at, '<')) - at);
    return *at == '<' ? (size_t)(skip_brackets(at) - at) : 0;
}

static char *name_without_types(const char *name)
{
    struct buffer plain = {0};
    /* Of Rust's <Type as Trait>::method, the type is kept. */
    const char *method = *name == '<' ? skip_brackets(name) : NULL;
    for (const char *at = name + !!method; *at;) {
        size_t size;
        if (method && (at + 1 >= method || text_starts_with(at, " as "))) {
            at = TAKE(method);
        } else if (text_starts_with(at, "operator")) {
            size = 8 + (at[8] == '<' ? 1 + (at[9] == '<') : strspn(at + 8, ">-="));
            buffer_append(&plain, at, size);
            at += size;
        } else if ((size = dropped_size(at))) {
            at += size;
        } else {
            buffer_append_byte(&plain, (uint8_t)*at++);
        }
    }
    return buffer_take_text(&plain);
}

char *name_plain(const char *name)
{
    char *plain = name_without_types(name);
    plain[strcspn(plain, "@")] = 0;
    for (char *at = plain; (at = strchr(at, '(')); at++)
        if (at > plain && at[-1] != ':' &&
            (at - plain < 8 || strncmp(at - 8, "operator", 8) != 0)) {
            *at = 0;
            break;
        }
    return plain;
}

static bool is_in_rust_library(const char *name)
{
    const char *rest = text_starts_with(name, "std::") ? name + 5 : NULL;
    return text_starts_with(name, "core::") || text_starts_with(name, "alloc::") ||
           (rest && islower((unsigned char)*rest));
}

char *name_as_called(const char *name)
{
    /* An address is no signature, and keeps the one spelling that --focus takes. */
    if (strstr(name, "+0x"))
        return xstrdup(name);
    AUTO_FREE char *plain = name_plain(name);
    if (text_starts_with(plain, "__mem") || text_starts_with(plain, "__str"))
        return xstrndup(plain + 2, strcspn(plain + 2, "_"));
    /* Rust's users write Vec::push for alloc::vec::Vec::push. */
    for (const char *at = plain; is_in_rust_library(plain) && (at = strstr(at, "::")); at += 2)
        if (isupper((unsigned char)at[2]))
            return xstrdup(at + 2);
    for (char *basic; (basic = strstr(plain, "::basic_"));)
        memmove(basic + 2, basic + 8, strlen(basic + 8) + 1);
    return text_fit_name(plain, LONGEST_NAME_IN_SENTENCE);
}

/* What follows the last "::", and in `*owner` what lies before that, up to another. */
static const char *split_member(char *plain, const char **owner)
{
    const char *member = plain;
    *owner = "";
    for (char *at = plain; (at = strstr(at, "::")); at += 2) {
        *at = 0;
        *owner = member;
        member = at + 2;
    }
    return member;
}

bool function_copies_object(const struct store *store, function_id function)
{
    const struct function *row = function_at(store, function);
    const char *whole = text_at(store, row->signature ?: row->name);
    if (!text_ends_with(whole, " const&)"))
        return false;
    AUTO_FREE char *plain = name_plain(whole);
    AUTO_FREE char *signature = name_without_types(whole);
    const char *owner, *member = split_member(plain, &owner);
    AUTO_FREE char *parameter = xformat("%s const&)", owner);
    return *owner && (!strcmp(member, owner) || !strcmp(member, "operator=")) &&
           text_ends_with(signature, parameter) && !strchr(signature, ',');
}

/* What a compiler writes has the line of the type, or of its #[derive], throughout. */
static bool is_generated(const struct store *store, const struct site *site)
{
    const struct function *function = function_at(store, site->function);
    const char *name = text_at(store, function->name);
    if ((site->line && site->line != function->line && !strstr(name, "::clone")) ||
        !strstr(name, "::"))
        return false;
    if (*name == '<')
        return text_ends_with(name, " as core::clone::Clone>::clone");
    AUTO_FREE char *plain = name_plain(name);
    const char *owner, *member = split_member(plain, &owner);
    return *member == '~' || function_copies_object(store, site->function) ||
           (site->line && (!strcmp(member, owner) || !strcmp(member, "operator=")));
}

bool site_is_own(const struct store *store, const struct site *site)
{
    return site_is_programs(store, site) && !is_generated(store, site);
}

/* The location's part of an own call: its innermost own site, and the frame just within that, or
 * else its outermost. */
static struct own_call own_call_at(const struct store *store, location_id location)
{
    function_id callee = 0;
    site_id id = location_at(store, location)->site;
    for (; id && !site_is_own(store, site_at(store, id)); id = site_at(store, id)->inlined_at)
        if (!function_is_stack_mark(store, site_at(store, id)->function))
            callee = site_at(store, id)->function;
    return (struct own_call){.site = id, .callee = callee};
}

bool site_is_inlined_library(const struct store *store, site_id site)
{
    if (!site_at(store, site)->inlined_at)
        return false;
    for (site_id id = site; id; id = site_at(store, id)->inlined_at)
        if (site_is_own(store, site_at(store, id)))
            return id != site;
    return false;
}

struct own_call *own_calls_find(const struct store *store)
{
    AUTO_FREE struct own_call *at_location = xcalloc(location_end(store), sizeof *at_location);
    for (location_id id = 1; id < location_end(store); id++)
        at_location[id] = own_call_at(store, id);
    struct own_call *calls = xcalloc(stack_end(store), sizeof *calls);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        struct own_call here = at_location[stack->location], above = calls[stack->caller];
        if (here.site)
            calls[id] = (struct own_call){id, here.site, here.callee};
        else if (above.site)
            calls[id] = (struct own_call){above.stack, above.site, above.callee ?: here.callee};
    }
    return calls;
}

static void release_calls(void *calls)
{
    free(calls);
}

const struct own_call *query_own_calls(const struct query *query)
{
    void **place = memo_place(query->store, "own calls", 0) ?: query_place(query, release_calls);
    return *place = *place ?: own_calls_find(query->store);
}

void histogram_add_own(struct stack_histogram *histogram, const struct store *store,
                       const struct own_call *calls, const struct stack_histogram *whole)
{
    vector_for_each (entry, &whole->entries)
        histogram_add(histogram, store, calls[entry->stack].stack ?: entry->stack, entry->amount);
}

uint64_t frame_key_own_function(void *context, const struct store *store, const struct frame *frame)
{
    return site_is_inlined_library(store, frame->site) ? 0
                                                       : frame_key_function(context, store, frame);
}

char *function_in_sentence(const struct store *store, function_id function, stack_id stack)
{
    char *name = text_fit_name(function_name(store, function), LONGEST_NAME_IN_SENTENCE);
    if (function_at(store, function)->kind != FUNCTION_UNNAMED)
        return name;
    while (stack && location_outer_function(store, stack_at(store, stack)->location) != function)
        stack = stack_at(store, stack)->caller;
    for (; stack; stack = stack_at(store, stack)->caller) {
        site_id site = location_at(store, stack_at(store, stack)->location)->site;
        function_id caller = site_at(store, site)->function;
        if (function_at(store, caller)->kind == FUNCTION_NAMED &&
            site_is_programs(store, site_at(store, site))) {
            AUTO_FREE char *address = name, *named = function_in_sentence(store, caller, 0);
            return xformat("code under %s (%s)", named, address);
        }
    }
    AUTO_FREE char *address = name;
    return xformat("unnamed code (%s)", address);
}

char *opening_sentence(char *sentence)
{
    if (text_starts_with(sentence, "code under ") || text_starts_with(sentence, "unnamed code ("))
        *sentence += 'A' - 'a';
    return sentence;
}
