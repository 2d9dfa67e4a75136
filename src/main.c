/* One executable is the command, the probe child, and the last step behind a launcher. */
#include "cli/cli.h"
#include "probe/probe.h"
#include "program/launchers.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

int main(int argc, char **argv)
{
    if (argc < 2) return gv_cli_main(argc, argv);
    size_t count = (size_t)argc - 2;
    text_list rest = {(const char **)(void *)(argv + 2), count, count};
    if (gv_same(argv[1], PROBE_ARGUMENT)) return gv_probe_main(rest);
    if (gv_same(argv[1], START_ARGUMENT) && count >= 2) return gv_start_main(rest);
#ifdef M_TOP_PAD
    /* Room for a repeat launch, whose heap would otherwise grow and shrink a dozen times. */
    mallopt(M_TOP_PAD, 512 * 1024);
#endif
    return gv_cli_main(argc, argv);
}
