/* Counts the words of a made-up text, with three common faults for a profile to find: a hash table
 * with too few buckets, a sort that is repeated, and a pause after each chapter. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHAPTERS = 12,
    WORDS_IN_CHAPTER = 150000,
    VOCABULARY = 60000,
    BUCKETS = 512,
};

struct entry {
    struct entry *next;
    long count;
    char word[16];
};

static struct entry entries[VOCABULARY], *buckets[BUCKETS], *ranking[VOCABULARY];
static size_t entry_count;

static void make_word(char *word)
{
    for (long number = random() % VOCABULARY * (random() % 8 + 1) / 8 + 1; number; number /= 26)
        *word++ = (char)('a' + number % 26);
    *word = '\0';
}

static struct entry *find_entry(const char *word)
{
    size_t hash = 0;
    for (const char *letter = word; *letter; letter++)
        hash = hash * 31 + (size_t)*letter;
    struct entry **link = &buckets[hash % BUCKETS];
    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = ranking[entry_count] = &entries[entry_count];
        snprintf(entries[entry_count++].word, sizeof entries->word, "%s", word);
    }
    return *link;
}

static int by_count(const void *one, const void *other)
{
    long first = (*(struct entry *const *)one)->count;
    long second = (*(struct entry *const *)other)->count;
    return (first < second) - (first > second);
}

static void count_chapter(void)
{
    for (int i = 0; i < WORDS_IN_CHAPTER; i++) {
        char word[16];
        make_word(word);
        find_entry(word)->count++;
    }
}

static void rank_words(void)
{
    qsort(ranking, entry_count, sizeof *ranking, by_count);
}

static void wait_for_next_chapter(void)
{
    usleep(20000);
}

int main(void)
{
    for (int chapter = 0; chapter < CHAPTERS; chapter++) {
        count_chapter();
        rank_words();
        wait_for_next_chapter();
    }
    printf("%zu different words; the commonest is \"%s\"\n", entry_count, ranking[0]->word);
    return 0;
}
