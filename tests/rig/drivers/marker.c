/* A library that is no driver. When loaded, it leaves a file named after itself: PATH.loaded. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

__attribute__((constructor)) static void mark(void)
{
    static const char anchor = 0;
    Dl_info self;
    char path[4096];
    if (!dladdr(&anchor, &self)) return;
    snprintf(path, sizeof path, "%s.loaded", self.dli_fname);
    FILE *file = fopen(path, "w");
    if (file) fclose(file);
}
