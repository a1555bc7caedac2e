// Accounts of four kinds are visited in random order.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <random>
#include <vector>

struct Account {
    virtual ~Account() = default;
    virtual long tax(long income) const = 0;
};

template <int rate> struct Taxed : Account {
    long tax(long income) const override
    {
        return income * rate + (income >> rate);
    }
};

int main()
{
    Taxed<2> a;
    Taxed<3> b;
    Taxed<5> c;
    Taxed<7> d;
    const Account *kinds[] = {&a, &b, &c, &d};
    std::vector<const Account *> accounts(100000);
    std::minstd_rand random;
    for (auto &account : accounts)
        account = kinds[random() / 1000 % 4];
#ifdef FIXED
    std::sort(accounts.begin(), accounts.end());
#endif
    long total = 0;
    for (int year = 0; year < 600; year++)
        for (const Account *account : accounts)
            total += account->tax(year); // cure: group-by-kind
    std::printf("%ld\n", total);
}
