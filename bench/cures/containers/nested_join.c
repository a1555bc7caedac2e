/* Orders are joined with customers by two loops. */
#include <stdio.h>

struct order {
    int customer, amount;
};
struct customer {
    int id, region;
};
int main(void)
{
    static struct order orders[200000];
    static struct customer customers[4000];
    static int region_of[28000];
    long totals[8] = {0};
    for (int i = 0; i < 4000; i++)
        customers[i] = (struct customer){i * 7, region_of[i * 7] = i % 8};
    for (int i = 0; i < 200000; i++)
        orders[i] = (struct order){i * 31 % 4000 * 7, i % 100};
    for (int i = 0; i < 200000; i++) {
#ifdef FIXED
        totals[region_of[orders[i].customer]] += orders[i].amount;
#else
        for (int j = 0; j < 4000; j++)                 /* cure: change-container */
            if (customers[j].id == orders[i].customer) /* cure: change-container */
                totals[customers[j].region] += orders[i].amount;
#endif
    }
    printf("%ld\n", totals[3]);
}
