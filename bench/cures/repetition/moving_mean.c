/* Each window is summed from its start. */
#include <stdio.h>

int main(int argc, char **argv)
{
    static int in[100000], out[100000];
    int width = 199 + argc;
    for (int i = 0; i < 100000; i++)
        in[i] = i % 17;
    for (int turn = 0; turn < 40; turn++) {
        int sum = 0;
        for (int i = 0; i + width < 100000; i++) {
#ifdef FIXED
            sum += in[i + width] - in[i];
#else
            sum = 0;
            for (int k = 0; k < width; k++) /* cure: hoist */
                sum += in[i + k];           /* cure: hoist */
#endif
            out[i] += sum;
        }
    }
    printf("%d\n", out[5]);
}
