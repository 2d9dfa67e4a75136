/* lookalike.c - loads ggml's plugins as llama.cpp does, and prints how it was started. */
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void ggml_backend_load_all(void);

int main(int argc, char **argv)
{
    static const char *const names[] = {"HIP_VISIBLE_DEVICES", "OCL_ICD_VENDORS"};
    char path[PATH_MAX] = "";
    ggml_backend_load_all();
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return 1;
    printf("name=%s\nexecutable=%s\n", argv[0], path);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s=%s\n", names[i], getenv(names[i]) ? getenv(names[i]) : "");
    for (int i = 1; i < argc; i++) printf("%s=%s\n", argv[i], access(argv[i], R_OK) ? "no" : "yes");
    return 0;
}
