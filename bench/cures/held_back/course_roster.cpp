// The loop names the wrong pair type, so each course and its list of students is copied.
#include "../common.h"
#include <map>
#include <string>
#include <vector>

using Roster = std::map<std::string, std::vector<std::string>>;

static size_t freeSeats(const Roster &roster, size_t roomSize)
{
    size_t seats = 0;
#ifdef FIXED
    for (const auto &course : roster) {
#else
    using Course = std::pair<std::string, std::vector<std::string>>;
    for (const Course &course : roster) { // cure: avoid-copy
#endif
        if (course.first[0] != 'X' && course.second.size() < roomSize)
            seats += roomSize - course.second.size();
    } // cure: avoid-copy
    return seats;
}

int main()
{
    Roster roster;
    for (int i = 0; i < 4000; i++)
        roster["CS" + std::to_string(100 + scramble(i) % 150)].push_back(
            "student" + std::to_string(i) + "@university.example");
    size_t total = 0;
    for (size_t room = 10; room < 5000; room++)
        total += freeSeats(roster, room); // cure: avoid-copy
    printf("%zu\n", total);
}
