/* A user's pattern, and after the first newline a name to search. */
#include "base/text/regex.h"
#include "fuzz.h"

#include <locale.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool has_locale;
    has_locale = has_locale || setlocale(LC_CTYPE, "C.UTF-8");
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_FREE char *pattern = xstrndup(text, strcspn(text, "\n"));
    AUTO(regex_free) struct regex regex = {0};
    if (!regex_compile(&regex, pattern))
        regex_search(&regex, text + strlen(pattern));
    return 0;
}
