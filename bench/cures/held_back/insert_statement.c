// A long SQL statement is put together with strncat, which finds its end anew for every piece.
#include "../common.h"

enum {
    ROWS = 12000,
    CITIES = 6
};

static const char *const cities[CITIES] = {"'Lisbon'", "'Tallinn'",  "'Nairobi'",
                                           "'Osaka'",  "'Winnipeg'", "'Valparaiso'"};
static char ids[ROWS][12];

static size_t build_insert(char *sql, int batch)
{
    char *end = stpcpy(sql, "INSERT INTO visits (id, city) VALUES ");
    for (int row = 0; row < ROWS; row++) {
        const char *city = cities[scramble(row + batch) % CITIES];
        const char *pieces[] = {row ? ", (" : "(", ids[row], ", ", city, ")"};
        for (int i = 0; i < 5; i++) {
#ifdef FIXED
            end = stpcpy(end, pieces[i]);
#else
            end = strncat(sql, pieces[i], 16); // cure: hoist
#endif
        }
    }
    return (size_t)(end - sql) + strlen(end);
}

int main(void)
{
    static char sql[ROWS * 40];
    for (int row = 0; row < ROWS; row++)
        snprintf(ids[row], sizeof ids[row], "%d", 100000 + row);
    size_t bytes = 0;
    for (int batch = 0; batch < 5; batch++)
        bytes += build_insert(sql, batch); // cure: hoist
    printf("%zu bytes, ending in %s\n", bytes, sql + strlen(sql) - 20);
    return 0;
}
