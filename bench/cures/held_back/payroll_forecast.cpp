// Forecasts a payroll. Slow: the kinds of staff are mixed, so the virtual call is unpredictable.
#include "../common.h"
#include <algorithm>
#include <memory>
#include <vector>

constexpr int STAFF = 30000, SCENARIOS = 3000;

struct Employee {
    int kind = 0, rate = 0;
    virtual ~Employee() = default;
    virtual long pay(long hours) const = 0;
};

struct Salaried : Employee {
    long pay(long) const override
    {
        return rate * 160L; // cure: group-by-kind, inline, remove-branch, parallelise
    }
};

struct Hourly : Employee {
    long pay(long hours) const override
    {
        return rate * hours; // cure: group-by-kind, inline, remove-branch, parallelise
    }
};

struct Contractor : Employee {
    long pay(long hours) const override
    {
        return rate * hours * 2 + 500; // cure: group-by-kind, inline, remove-branch, parallelise
    }
};

int main()
{
    std::vector<std::unique_ptr<Employee>> staff(STAFF);
    for (int i = 0; i < STAFF; i++) {
        int kind = scramble(i) % 3;
        if (kind == 0)
            staff[i] = std::make_unique<Salaried>();
        else if (kind == 1)
            staff[i] = std::make_unique<Hourly>();
        else
            staff[i] = std::make_unique<Contractor>();
        staff[i]->kind = kind;
        staff[i]->rate = 15 + i % 60;
    }
#ifdef FIXED
    std::stable_sort(staff.begin(), staff.end(),
                     [](auto &a, auto &b) { return a->kind < b->kind; });
#endif
    long total = 0;
    for (long hours = 0; hours < SCENARIOS; hours++)
        for (const auto &one : staff) // cure: group-by-kind, inline, remove-branch, parallelise
            total += one->pay(hours); // cure: group-by-kind, inline, remove-branch, parallelise
    printf("%ld\n", total);
}
