/* An assembler keeps its labels in one linked list, which each look-up walks. */
#include "../common.h"

#ifdef FIXED
enum {
    CHAINS = 1024
};
static struct symbol *symbols[CHAINS];
#else
static struct symbol *symbols;
#endif

struct symbol {
    struct symbol *next;
    char *name;
    long address;
};

static struct symbol **chain(const char *name)
{
#ifdef FIXED
    unsigned hash = 5381;
    while (*name)
        hash = hash * 33 + *name++;
    return &symbols[hash % CHAINS];
#else
    return &symbols;
#endif
}

APART static long resolve(const char *name, long here)
{
    struct symbol **first = chain(name), *symbol;
    for (symbol = *first; symbol; symbol = symbol->next) /* cure: change-container */
        if (strcmp(symbol->name, name) == 0)             /* cure: change-container */
            return symbol->address;
    symbol = malloc(sizeof *symbol);
    *symbol = (struct symbol){*first, strdup(name), here};
    *first = symbol;
    return here;
}

int main(void)
{
    long total = 0;
    for (long line = 0; line < 800000; line++) {
        char label[32];
        snprintf(label, sizeof label, "block_%d", (int)(scramble(line) % 300));
        total += resolve(label, line * 4); /* cure: change-container */
    }
    printf("%ld\n", total);
}
