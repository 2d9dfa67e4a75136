/* One executable is both the command and the probe child. */
#include "cli/cli.h"
#include "probe/probe.h"

int main(int argc, char **argv)
{
    if (argc < 2 || !gv_same(argv[1], PROBE_ARGUMENT)) return gv_cli_main(argc, argv);
    size_t count = (size_t)argc - 2;
    return gv_probe_main((text_list){(const char **)(void *)(argv + 2), count, count});
}
