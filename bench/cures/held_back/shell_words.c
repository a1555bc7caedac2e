// A tokeniser grows each word with realloc, one character at a time, and frees it again.
#include "../common.h"

struct word {
    char *text;
    size_t length, capacity;
};

static void append(struct word *word, char c)
{
#ifdef FIXED
    if (word->length == word->capacity) {
        word->capacity = 2 * word->capacity + 16;
        char *grown = realloc(word->text, word->capacity);
        if (!grown)
            abort();
        word->text = grown;
    }
#else
    char *grown = realloc(word->text, word->length + 1); // cure: reuse-allocation
    if (!grown)
        abort();
    word->text = grown;
#endif
    word->text[word->length++] = c;
}

static size_t count_options(const char *line, struct word *word)
{
    size_t options = 0;
    int quoted = 0;
    for (; *line; line++) {
        if (*line == '"') {
            quoted = !quoted;
        } else if (*line != ' ' || quoted) {
            append(word, *line); // cure: reuse-allocation
        } else if (word->length) {
            options += word->text[0] == '-';
            word->length = 0;
#ifndef FIXED
            free(word->text); // cure: reuse-allocation
            word->text = NULL;
#endif
        }
    }
    return options;
}

int main(void)
{
    const char *history[] = {
        "rsync --archive --delete /home/maria/photos/ backup:/srv/photos ",
        "git commit --message \"Round the totals in the yearly report\" ",
        "convert -resize 640x480 \"holiday in the alps.png\" thumbnail.png ",
    };
    struct word word = {0};
    size_t options = 0;
    for (size_t i = 0; i < 900000; i++)
        options += count_options(history[hidden(i) % 3], &word);
    free(word.text);
    printf("%zu options\n", options);
    return 0;
}
