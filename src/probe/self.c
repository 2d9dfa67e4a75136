/* Tells the library that its host can serve as a probe; see survey/not_probe.c. */
#include <stdbool.h>

bool gv_host_is_probe(void);

bool gv_host_is_probe(void)
{
    return true;
}
