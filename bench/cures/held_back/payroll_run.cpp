// Employees with four kinds of contract come in no order, so the virtual call is mispredicted.
#include "../common.h"
#include <algorithm>
#include <memory>
#include <vector>

struct Contract {
    virtual ~Contract() = default;
    virtual long pay(int hours) const = 0;
    int rate = 0;
};
struct Salaried : Contract {
    long pay(int) const override
    {
        return rate * 40; // cure: group-by-kind, remove-branch
    }
};
struct Hourly : Contract {
    long pay(int hours) const override
    {
        return rate * hours; // cure: group-by-kind, remove-branch
    }
};
struct OnCall : Contract {
    long pay(int hours) const override
    {
        return 5000 + rate * hours / 2; // cure: group-by-kind, remove-branch
    }
};
struct Trainee : Contract {
    long pay(int hours) const override
    {
        return 900 * hours + rate; // cure: group-by-kind, remove-branch
    }
};

static std::unique_ptr<Contract> hire(int kind)
{
    switch (kind) {
    case 0:
        return std::make_unique<Salaried>();
    case 1:
        return std::make_unique<Hourly>();
    case 2:
        return std::make_unique<OnCall>();
    default:
        return std::make_unique<Trainee>();
    }
}

int main()
{
    std::vector<std::pair<int, int>> forms;
    for (int i = 0; i < 50000; i++)
        forms.emplace_back(scramble(i) % 4, 1500 + i % 2000);
#ifdef FIXED
    std::sort(forms.begin(), forms.end());
#endif
    std::vector<std::unique_ptr<Contract>> staff;
    for (auto [kind, rate] : forms) {
        staff.push_back(hire(kind));
        staff.back()->rate = rate;
    }
    long cost = 0;
    for (int hours = 1; hours <= 1200; hours++)
        for (const auto &contract : staff) // cure: group-by-kind
            cost += contract->pay(hours);  // cure: group-by-kind, remove-branch
    printf("%ld\n", cost);
}
