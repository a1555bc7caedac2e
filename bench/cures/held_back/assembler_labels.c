/* An assembler keeps its symbols in one linked list, and walks it for every reference. */
#include "../common.h"

#ifdef FIXED
enum {
    BUCKETS = 4096
};
#else
enum {
    BUCKETS = 1
};
#endif
enum {
    LABELS = 2000,
    REFERENCES = 160000
};

typedef struct Symbol {
    struct Symbol *next;
    unsigned address;
    char name[20];
} Symbol;

static Symbol *symbols[BUCKETS];

static Symbol **list_for(const char *name)
{
    unsigned hash = 5381;
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    return &symbols[hash % BUCKETS];
}

static const Symbol *lookup(const char *name)
{
    for (const Symbol *s = *list_for(name); s; s = s->next) // cure: change-container
        if (strcmp(s->name, name) == 0)                     // cure: change-container
            return s;
    return NULL;
}

int main(void)
{
    static Symbol pool[LABELS];
    for (int i = 0; i < LABELS; i++) {
        snprintf(pool[i].name, sizeof pool[i].name, ".Lblock%d", i);
        pool[i].address = 0x1000 + 12 * i;
        Symbol **head = list_for(pool[i].name);
        pool[i].next = *head;
        *head = &pool[i];
    }
    unsigned long sum = 0;
    for (int i = 0; i < REFERENCES; i++) {
        const Symbol *s = lookup(pool[scramble(i) % LABELS].name); // cure: change-container
        sum += s ? s->address : 0;
    }
    printf("%lu\n", sum);
    return 0;
}
