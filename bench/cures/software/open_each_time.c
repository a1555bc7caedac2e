/* A file is opened for each record that is added to it. */
#include <stdio.h>

static void add_record(int number)
{
    static FILE *journal;
    if (!journal)
        journal = fopen("journal.txt", "a"); /* cure: hoist, batch-calls */
    fprintf(journal, "record %d\n", number);
#ifndef FIXED
    fclose(journal); /* cure: hoist, batch-calls */
    journal = NULL;
#endif
}

int main(void)
{
    for (int i = 0; i < 80000; i++)
        add_record(i);
    return remove("journal.txt");
}
