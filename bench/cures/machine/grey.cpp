/* Stores of bytes may change the vectors' pointers, which keeps the loop scalar.
 * fixed flags: -O3 -mavx2 */
#include "common.h"

#include <vector>

struct Image {
    std::vector<uint8_t> colours, greys;

    APART void make_grey()
    {
#ifdef FIXED
        const uint8_t *__restrict colours = this->colours.data();
        uint8_t *__restrict greys = this->greys.data();
        for (size_t i = 0, count = this->greys.size(); i < count; i++)
#else
        for (size_t i = 0; i < greys.size(); i++) // cure: vectorise
#endif
            greys[i] = (77 * colours[3 * i] + 150 * colours[3 * i + 1] + 29 * colours[3 * i + 2]) >>
                       8; // cure: vectorise
    }
};

int main()
{
    Image image{std::vector<uint8_t>(3 << 18, 200), std::vector<uint8_t>(1 << 18)};
    for (int round = 0; round < 1500; round++)
        image.make_grey();
    printf("%d\n", image.greys[9]);
}
