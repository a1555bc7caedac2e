#include "symbols/demangle.h"

#include "base/buffer.h"
#include "base/text/lines.h"

#include <ansidecl.h>
#include <ctype.h>
/* The rest of libiberty declares allocators that clash with ours. The demanglers use none. */
#define LIBIBERTY_H
#include <demangle.h>

enum {
    LONGEST_SYMBOL = 1 << 16
};

bool symbol_is_mangled(const char *symbol)
{
    return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

/* The length of the suffix at `text` that marks a compiler's copy of a function, or 0. */
static size_t copy_suffix(const char *text)
{
    enum {
        UNNUMBERED = 3
    };
    static const char *const kinds[] = {".cold", ".localalias", ".abi0", ".isra",   ".constprop",
                                        ".part", ".lto_priv",   ".llvm", ".__uniq", ".specialized"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (!text_starts_with(text, kinds[i]))
            continue;
        size_t length = strlen(kinds[i]);
        if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
            length += 1 + strspn(text + length + 1, "0123456789");
        else if (i >= UNNUMBERED)
            continue; /* Go has names such as main.part */
        if (!text[length] || text[length] == '.')
            return length;
    }
    return 0;
}

char *symbol_without_copy_suffixes(const char *symbol)
{
    struct buffer plain = {0};
    for (const char *at = symbol; *at;) {
        size_t length = *at == '.' ? copy_suffix(at) : 0;
        if (!length)
            buffer_append_byte(&plain, (uint8_t)*at++);
        at += length;
    }
    return buffer_take_text(&plain);
}

/* gfortran writes __MODULE_MOD_NAME, Intel's compilers MODULE_mp_NAME_, flang _QMMODULEPNAME. */
static char *fortran_name(const char *symbol)
{
    static const struct {
        const char *prefix, *joint, *suffix;
    } forms[] = {{"__", "_MOD_", ""}, {"", "_mp_", "_"}, {"_QM", "P", ""}};
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (!text_starts_with(symbol, forms[i].prefix) || !text_ends_with(symbol, forms[i].suffix))
            continue;
        const char *module = symbol + strlen(forms[i].prefix);
        const char *joint = strstr(module, forms[i].joint);
        if (!joint || !islower((unsigned char)*module))
            continue;
        const char *name = joint + strlen(forms[i].joint);
        if (strlen(name) > strlen(forms[i].suffix))
            return xformat("%.*s::%.*s", (int)(joint - module), module,
                           (int)(strlen(name) - strlen(forms[i].suffix)), name);
    }
    return NULL;
}

/* What follows the mangled part stays: "@plt", or the "._omp_fn.0" of an OpenMP region. */
static char *mangled_name(char *symbol, int options)
{
    if (!symbol_is_mangled(symbol) || strlen(symbol) > LONGEST_SYMBOL)
        return NULL;
    char *suffix = symbol + strcspn(symbol, "@");
    AUTO_FREE char *mangled = xstrndup(symbol, (size_t)(suffix - symbol));
    AUTO_FREE char *name = rust_demangle(mangled, 0);
    if (!name) {
        suffix = symbol + strcspn(symbol, "@.");
        mangled[suffix - symbol] = '\0';
        name = cplus_demangle_v3(mangled, options);
    }
    return name ? xformat("%s%s", name, suffix) : NULL;
}

static char *readable(const char *symbol, int options)
{
    /* glibc calls its own functions by hidden aliases. */
    if (text_starts_with(symbol, "__GI_") && symbol[strlen("__GI_")])
        symbol += strlen("__GI_");
    AUTO_FREE char *plain = symbol_without_copy_suffixes(symbol);
    char *name = mangled_name(plain, options);
    if (!name)
        name = fortran_name(plain);
    return name ? name : TAKE(plain);
}

char *demangle(const char *symbol)
{
    return readable(symbol, DMGL_ANSI);
}

char *demangle_signature(const char *symbol)
{
    if (!text_starts_with(symbol, "_Z") || symbol_is_rust(symbol))
        return NULL;
    AUTO_FREE char *signature = readable(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
    return strchr(signature, '(') ? TAKE(signature) : NULL;
}

/* A legacy symbol ends in "17h", sixteen hexadecimal digits and "E". */
static const char *find_rust_hash(const char *symbol)
{
    for (const char *at = symbol; text_starts_with(symbol, "_ZN") && (at = strstr(at + 1, "17h"));)
        if (strspn(at + 3, "0123456789abcdef") == 16 && at[19] == 'E')
            return at + 2;
    return NULL;
}

char *rust_symbol_hash(const char *symbol)
{
    enum {
        SHOWN = 9
    };
    return find_rust_hash(symbol) ? xstrndup(find_rust_hash(symbol), SHOWN) : NULL;
}

bool symbol_is_rust(const char *symbol)
{
    return text_starts_with(symbol, "_R") || find_rust_hash(symbol);
}

const char *unqualified_name(const char *name)
{
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        /* The brackets in an operator's name close nothing, but a lambda's may enclose more. */
        if (at == last && text_starts_with(at, "operator") && !strstr(at, ")::"))
            break;
        depth += strchr("<(", *at)                                          ? 1
                 : *at == ')' || (*at == '>' && at > name && at[-1] != '-') ? -1
                                                                            : 0;
        if (!depth && text_starts_with(at, "::"))
            last = ++at + 1;
    }
    return last;
}
