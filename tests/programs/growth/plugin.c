/* A library to make many copies of. */
void work(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++)
        continue;
}
