void first_entry(void), second_entry(void);

int main(void)
{
    first_entry();
    second_entry();
    return 0;
}
