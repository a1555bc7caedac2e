// A scan for expired sessions reads one field of each, past a token that it never needs.
#include "../common.h"
#include <vector>

struct Token {
    char text[120];
};

struct Session {
    uint32_t last_seen, user;
#ifndef FIXED
    Token token; // cure: shrink-data
#endif
};

APART static size_t count_expired(const std::vector<Session> &sessions, uint32_t before)
{
    size_t count = 0;
    for (const Session &session : sessions)  // cure: shrink-data
        count += session.last_seen < before; // cure: shrink-data
    return count;
}

int main()
{
    std::vector<Session> sessions(700000);
#ifdef FIXED
    std::vector<Token> tokens(sessions.size());
#endif
    for (size_t i = 0; i < sessions.size(); i++)
        sessions[i].last_seen = scramble(i) % 86400;
    size_t total = 0;
    for (int tick = 0; tick < 100; tick++)
        total += count_expired(sessions, tick * 500);
    printf("%zu\n", total);
}
