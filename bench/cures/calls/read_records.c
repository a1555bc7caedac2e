/* A file of small records is read with one system call for each. */
#include "../common.h"
#include <unistd.h>

struct record {
    uint32_t account, cents;
    uint64_t signature;
};

#ifdef FIXED
enum {
    AT_ONCE = 512
};
#else
enum {
    AT_ONCE = 1
};
#endif

APART static uint64_t sign(uint32_t account, uint32_t cents)
{
    uint64_t state = account;
    for (int round = 0; round < 250; round++)
        state = scramble(state + cents);
    return state;
}

APART static long audit(int file)
{
    struct record buffer[AT_ONCE];
    long total = 0;
    ssize_t got;
    lseek(file, 0, SEEK_SET);
    while ((got = read(file, buffer, sizeof buffer)) > 0) /* cure: batch-calls */
        for (struct record *r = buffer; r < buffer + got / sizeof *r; r++)
            if (sign(r->account, r->cents) == r->signature)
                total += r->cents;
    return total;
}

int main(void)
{
    FILE *ledger = tmpfile();
    if (!ledger)
        return 1;
    for (uint32_t i = 0; i < 50000; i++)
        fwrite(&(struct record){i, i % 977, sign(i, i % 977)}, sizeof(struct record), 1, ledger);
    fflush(ledger);
    long total = 0;
    for (int pass = 0; pass < 6; pass++)
        total += audit(fileno(ledger));
    printf("%ld\n", total);
}
