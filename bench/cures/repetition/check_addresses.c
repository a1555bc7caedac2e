/* A pattern is compiled for each address. */
#include <regex.h>
#include <stdio.h>

#define PATTERN "^[a-z0-9.]+@[a-z]+\\.(org|net)$"

static int is_valid(const char *address)
{
#ifdef FIXED
    static regex_t pattern;
    static int is_compiled;
    if (!is_compiled++)
        regcomp(&pattern, PATTERN, REG_EXTENDED | REG_NOSUB);
    return regexec(&pattern, address, 0, NULL, 0) == 0;
#else
    regex_t pattern;
    regcomp(&pattern, PATTERN, REG_EXTENDED | REG_NOSUB);      /* cure: hoist */
    int matches = regexec(&pattern, address, 0, NULL, 0) == 0; /* cure: hoist */
    regfree(&pattern);
    return matches;
#endif
}

int main(void)
{
    int valid = 0;
    for (int i = 0; i < 15000; i++)
        valid += is_valid(i % 3 ? "first.last@example.org" : "no address");
    printf("%d\n", valid);
    return 0;
}
