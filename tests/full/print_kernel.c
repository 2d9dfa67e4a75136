/* print_kernel ptx|spirv FILE: writes out one of gpuvet's kernels, for other tools to judge. */
#include "../../src/probe/native/kernels.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file) return 1;
    if (strcmp(argv[1], "ptx") == 0)
        fputs(gv_ptx_kernel, file);
    else
        fwrite(gv_spirv_kernel, 1, gv_spirv_kernel_size, file);
    return fclose(file) != 0;
}
