// The threads of a spelling checker hold the lock on the results while they search the dictionary.
#include "../common.h"
#include <algorithm>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

static std::string invent(uint64_t seed)
{
    std::string word;
    for (uint64_t r = scramble(seed + 1); word.size() < 10; r /= 26)
        word += char('a' + r % 26);
    return word;
}

static int distance(const std::string &a, const std::string &b)
{
    int row[16];
    for (size_t j = 0; j <= b.size(); j++)
        row[j] = j;
    for (char letter : a) {
        int diagonal = row[0]++;
        for (size_t j = 1; j <= b.size(); j++) {
            int swap = diagonal + (letter != b[j - 1]);
            diagonal = row[j];
            row[j] = std::min(swap, std::min(row[j], row[j - 1]) + 1); // cure: shorten-lock
        }
    }
    return row[b.size()];
}

struct Checker {
    std::vector<std::string> dictionary;
    std::mutex mutex;
    long edits = 0;

    void check(const std::string &word)
    {
#ifndef FIXED
        std::lock_guard<std::mutex> guard(mutex); // cure: shorten-lock
#endif
        int best = 99;
        for (const std::string &entry : dictionary)
            best = std::min(best, distance(word, entry)); // cure: shorten-lock
#ifdef FIXED
        std::lock_guard<std::mutex> guard(mutex);
#endif
        edits += best;
    } // cure: shorten-lock
};

int main()
{
    Checker checker;
    for (int i = 0; i < 3000; i++)
        checker.dictionary.push_back(invent(i));
    std::vector<std::thread> pool;
    for (int id = 1; id <= 2; id++)
        pool.emplace_back([&checker, id] {
            for (int i = 0; i < 700; i++)
                checker.check(invent(id * 100000 + i)); // cure: shorten-lock
        });
    for (std::thread &worker : pool)
        worker.join();
    printf("%ld edits\n", checker.edits);
}
