// Suggests the nearest word by edit distance. Slow: it is built without optimisation.
// slow flags: -O0
#include "../common.h"
#include <algorithm>
#include <string>
#include <vector>

constexpr int WORDS = 2000, TYPOS = 150;

int edits(const std::string &a, const std::string &b, std::vector<int> &row)
{
    for (size_t j = 0; j <= b.size(); j++)              // cure: optimise-build, inline, parallelise
        row[j] = j;                                     // cure: optimise-build, inline, parallelise
    for (size_t i = 1; i <= a.size(); i++) {            // cure: optimise-build, inline, parallelise
        int diag = row[0]++;                            // cure: optimise-build, inline, parallelise
        for (size_t j = 1; j <= b.size(); j++) {        // cure: optimise-build, inline, parallelise
            int swap = diag + (a[i - 1] != b[j - 1]);   // cure: optimise-build, inline, parallelise
            diag = row[j];                              // cure: optimise-build, inline, parallelise
            int gap = std::min(row[j], row[j - 1]) + 1; // cure: optimise-build, inline, parallelise
            row[j] = std::min(swap, gap);               // cure: optimise-build, inline, parallelise
        }
    }
    return row[b.size()];
}

std::string word(uint64_t seed)
{
    std::string text(6 + scramble(seed) % 7, ' ');
    for (char &c : text)
        c = 'a' + (seed = scramble(seed + 1)) % 26;
    return text;
}

int main()
{
    std::vector<std::string> dictionary;
    for (int i = 0; i < WORDS; i++)
        dictionary.push_back(word(i));
    std::vector<int> row(16);
    long total = 0;
    for (int i = 0; i < TYPOS; i++) {
        std::string typo = word(WORDS + i);
        int best = 99;
        for (const std::string &w : dictionary)
            best = std::min(best, edits(typo, w, row)); // cure: optimise-build, inline, parallelise
        total += best;
    }
    printf("%ld\n", total);
}
