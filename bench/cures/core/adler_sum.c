/* Both sums of a checksum are reduced after each byte, by a modulus that is known only at run time.
 */
#include <stdio.h>

static volatile unsigned chosen = 65521;

int main(void)
{
    static unsigned char data[4096];
    for (int i = 0; i < 4096; i++)
        data[i] = (unsigned char)(i * 37);
    unsigned modulus = chosen, low = 1, high = 0;
    for (int block = 0; block < 20000; block++) {
        for (int i = 0; i < 4096; i++) {
#ifdef FIXED
            low += data[i];
            high += low;
#else
            low = (low + data[i]) % modulus; /* cure: avoid-division */
            high = (high + low) % modulus;   /* cure: avoid-division */
#endif
        }
        low %= modulus;
        high %= modulus;
    }
    printf("%u\n", high << 16 | low);
    return 0;
}
