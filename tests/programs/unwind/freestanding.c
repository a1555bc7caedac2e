/* Needs no library, so that clang can build it for any machine. Its functions have a frame, no
 * frame, and a frame whose size varies. */
#define KEEP __attribute__((noinline, disable_tail_calls))

volatile long total;

KEEP void leaf(void)
{
    total++;
}

KEEP void varying(long size)
{
    volatile char bytes[size];
    bytes[0] = 1;
    leaf();
}

KEEP void framed(void)
{
    varying(total + 1);
}

KEEP void _start(void)
{
    for (;;)
        framed();
}
