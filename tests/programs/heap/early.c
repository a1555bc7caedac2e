/* Allocates at its start and at its end, with a pause between. */
#include <stdlib.h>
#include <unistd.h>

static void *volatile blocks[1000], *volatile last;

__attribute__((noipa)) static void kept(void)
{
    for (int i = 0; i < 1000; i++)
        last = malloc(300);
}

__attribute__((noipa)) static void freed(void)
{
    for (int i = 0; i < 1000; i++)
        blocks[i] = malloc(500);
}

__attribute__((noipa)) static void late(void)
{
    last = malloc(700);
}

int main(void)
{
    kept();
    freed();
    for (int i = 0; i < 500; i++)
        free(blocks[i]);
    usleep(600000);
    for (int i = 500; i < 1000; i++)
        free(blocks[i]);
    late();
}
