/* A library, or with -DPROGRAM a program, that is there only for what it imports. */
#ifdef PROGRAM
int main(void)
{
    return 0;
}
#else
const int hollow = 0;
#endif
