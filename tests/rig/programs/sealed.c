/* Stands for a static build of llama.cpp, and is not one: it imports no ggml, and becomes the tool
 * of its own name in $REAL_TOOLS, or the one that its subcommand names. With -DMARKED its file has
 * the texts that such a build has. Each start is noted in $SEALED_LOG. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef MARKED
__attribute__((used)) static const char marks[] =
    "Available devices:\0GGML_BACKEND_PATH\0GGML_CUDA_DISABLE_FUSION";
#endif

int main(int count, char **words)
{
    FILE *log = fopen(getenv("SEALED_LOG"), "a");
    if (!log) return 2;
    for (int i = 0; i < count; i++)
        (void)fprintf(log, "%s%c", words[i], i + 1 < count ? ' ' : '\n');
    (void)fclose(log);

    const char *name = strrchr(words[0], '/'), *tool = name ? strchr(name, '-') : NULL;
    if (!tool && count < 2) return 2;
    tool = tool ? tool + 1 : *++words;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/llama-%s", getenv("REAL_TOOLS"),
                   strcmp(tool, "serve") ? tool : "server");
    words[0] = path;
    return execv(path, words);
}
