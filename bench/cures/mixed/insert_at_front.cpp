// Named events are put at the front of a vector.
#include <cstdio>
#include <deque>
#include <string>
#include <vector>

struct Event {
    long time;
    std::string name;
};

int main()
{
#ifdef FIXED
    std::deque<Event> events;
#else
    std::vector<Event> events;
#endif
    for (long i = 0; i < 14000; i++)
        events.insert(events.begin(),
                      Event{i, "an event that has a long name"}); // cure: change-container
    printf("%ld\n", events.front().time);
}
