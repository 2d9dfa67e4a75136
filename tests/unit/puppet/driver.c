/* A library that ends its process while it is being loaded, in the way that $FAULT names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void)
{
    const char *fault = getenv("FAULT");
    if (!fault) return;
    if (strcmp(fault, "segv") == 0) raise(SIGSEGV);
    if (strcmp(fault, "abort") == 0) abort();
    if (strcmp(fault, "exit") == 0) exit(0);
    if (write(STDOUT_FILENO, "hanging", 7) == 7) pause();
}
