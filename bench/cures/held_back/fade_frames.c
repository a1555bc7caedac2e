/* Bytes are blended through a structure whose fields the stores might change. */
#include <stdio.h>
#include <stdlib.h>

/* flags: -O3 */
struct frame {
    unsigned char *pixels;
    int size;
};

__attribute__((noinline)) void fade(struct frame *to, const struct frame *from)
{
#ifdef FIXED
    unsigned char *pixels = to->pixels;
    const unsigned char *others = from->pixels;
    for (int i = 0, size = to->size; i < size; i++)
        pixels[i] = (unsigned char)((pixels[i] + others[i] + 1) / 2);
#else
    for (int i = 0; i < to->size; i++) /* cure: vectorise */
        to->pixels[i] =
            (unsigned char)((to->pixels[i] + from->pixels[i] + 1) / 2); /* cure: vectorise */
#endif
}

int main(void)
{
    struct frame screen = {calloc(12000, 1), 12000}, picture = {calloc(12000, 1), 12000};
    for (int turn = 0; turn < 50000; turn++) {
        picture.pixels[turn % 12000] = (unsigned char)turn;
        fade(&screen, &picture);
    }
    printf("%d\n", screen.pixels[100]);
    free(screen.pixels);
    free(picture.pixels);
    return 0;
}
