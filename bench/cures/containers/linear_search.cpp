// Records are found by a search from the start.
#include <algorithm>
#include <cstdio>
#include <unordered_map>
#include <vector>

struct Member {
    unsigned id, age;
};

int main()
{
    std::vector<Member> members;
    std::unordered_map<unsigned, unsigned> ages;
    for (unsigned i = 0; i < 4000; i++) {
        members.push_back({i * 13, i % 90});
        ages[i * 13] = i % 90;
    }
    unsigned total = 0;
    for (unsigned i = 0; i < 400000; i++) {
        unsigned id = i * 31 % 4000 * 13;
#ifdef FIXED
        total += ages[id];
#else
        auto is_wanted = [id](const Member &member) { return member.id == id; };
        total +=
            std::find_if(members.begin(), members.end(), is_wanted)->age; // cure: change-container
#endif
    }
    printf("%u\n", total);
}
