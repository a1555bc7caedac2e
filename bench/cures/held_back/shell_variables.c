// Looks up a script's variables. Slow: each look-up walks a linked list, comparing names.
#include "../common.h"

enum {
    VARIABLES = 1200,
    USES = 300000
};

#ifdef FIXED
enum {
    BUCKETS = 2048
};
#else
enum {
    BUCKETS = 1
};
#endif

struct variable {
    struct variable *next;
    char name[24];
    long value;
};

static struct variable *lists[BUCKETS], variables[VARIABLES];

static struct variable **list_for(const char *name)
{
    unsigned hash = 0;
#ifdef FIXED
    while (*name)
        hash = hash * 31 + (unsigned char)*name++;
#endif
    return &lists[hash % BUCKETS];
}

APART static long value_of(const char *name)
{
    for (struct variable *v = *list_for(name); v; v = v->next) // cure: change-container, hoist
        if (strcmp(v->name, name) == 0)                        // cure: change-container, hoist
            return v->value;
    return 0;
}

int main(void)
{
    for (int i = 0; i < VARIABLES; i++) {
        struct variable *v = &variables[i];
        snprintf(v->name, sizeof v->name, "OPTION_%d", i * 7);
        v->value = i;
        v->next = *list_for(v->name);
        *list_for(v->name) = v;
    }
    long total = 0;
    for (int i = 0; i < USES; i++)
        total += value_of(variables[scramble(i) % VARIABLES].name);
    printf("%ld\n", total);
    return 0;
}
