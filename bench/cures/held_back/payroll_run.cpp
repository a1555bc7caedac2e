// Contracts of three kinds are mixed in one list, so the target of each virtual call is a surprise.
#include "../common.h"
#include <algorithm>
#include <memory>
#include <typeindex>
#include <vector>

struct Contract {
    long rate = 0;
    virtual ~Contract() = default;
    virtual long pay(long hours) const = 0;
};
struct Salaried : Contract {
    long pay(long) const override
    {
        return rate * 40; // cure: group-by-kind
    }
};
struct Hourly : Contract {
    long pay(long hours) const override
    {
        return rate * hours; // cure: group-by-kind
    }
};
struct Agency : Contract {
    long pay(long hours) const override
    {
        return rate * hours + 900; // cure: group-by-kind
    }
};

int main()
{
    std::vector<std::unique_ptr<Contract>> staff;
    for (int i = 0; i < 16000; i++) {
        uint64_t kind = scramble(i) % 3;
        if (kind == 0)
            staff.push_back(std::make_unique<Salaried>());
        else if (kind == 1)
            staff.push_back(std::make_unique<Hourly>());
        else
            staff.push_back(std::make_unique<Agency>());
        staff.back()->rate = 1200 + i % 900;
    }
#ifdef FIXED
    auto kind = [](const Contract &contract) { return std::type_index(typeid(contract)); };
    std::stable_sort(staff.begin(), staff.end(),
                     [&](auto &a, auto &b) { return kind(*a) < kind(*b); });
#endif
    long cost = 0;
    for (int scenario = 0; scenario < 3200; scenario++)
        for (const auto &contract : staff)             // cure: group-by-kind
            cost += contract->pay(30 + scenario % 20); // cure: group-by-kind
    printf("%ld\n", cost);
}
