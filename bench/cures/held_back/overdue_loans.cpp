// A report reads two small fields of each large record, and so fetches a cache line for every one.
#include "../common.h"
#include <vector>

struct Details {
    char title[96];
    char borrower[56];
    char shelf[32];
};

struct Loan {
    int due_day;
    int fine_per_day;
#ifndef FIXED
    Details details;
#endif
};

APART long fines_on(const std::vector<Loan> &loans, int today)
{
    long fines = 0;
    for (const Loan &loan : loans) {     // cure: shrink-data, prefetch, huge-pages
        int late = today - loan.due_day; // cure: shrink-data, prefetch, huge-pages
        late = late > 0 ? late : 0;
        fines += late * loan.fine_per_day; // cure: shrink-data, prefetch, huge-pages
    }
    return fines;
}

int main()
{
    std::vector<Loan> loans(500000);
#ifdef FIXED
    std::vector<Details> details(loans.size());
#endif
    for (size_t i = 0; i < loans.size(); i++) {
        loans[i].due_day = scramble(i) % 200;
        loans[i].fine_per_day = 10 + i % 40;
    }
    long total = 0;
    for (int day = 0; day < 80; day++)
        total += fines_on(loans, day); // cure: reorder-loops
    printf("%ld\n", total);
}
