#include "record/time/books.h"

#include "base/clock.h"

void books_charge(struct books *books, struct sample sample)
{
    /* Finer times would be noise, and noise does not compress. */
    sample.time_ns -= sample.time_ns % MICROSECOND;
    if (sample.weight)
        sample_add(books->store, &sample);
}

void books_charge_marker(struct books *books, struct sample sample, const char *marker)
{
    if (!sample.weight)
        return;
    sample.stack = stack_push(books->store, 0, location_of_marker(books->store, marker));
    books_charge(books, sample);
}

measure_id books_runnable(struct books *books)
{
    if (!books->runnable)
        books->runnable = measure_of_wait(books->store, WAIT_RUNNABLE, "", 0);
    return books->runnable;
}
