/* A library for fault_cl_icd.c to import (-DIMPORTS). Under -DBROKEN it crashes as it is loaded. */
#include <signal.h>

int imported_part(void)
{
    return 0;
}

#ifdef BROKEN
__attribute__((constructor)) static void crash(void)
{
    raise(SIGSEGV);
}
#endif
