void clang_outer(void), dwo_outer(void);
int main(void)
{
    clang_outer();
    dwo_outer();
    return 0;
}
