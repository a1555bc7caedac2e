void lib_entry(void);
int main(void)
{
    lib_entry();
    return 0;
}
