void tiny_callee(void)
{
}
