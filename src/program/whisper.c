/* whisper.cpp. It takes the first GPU that ggml lists, so only hiding steers it. */
#include "program/ggml.h"

static bool recognises(const struct traits *traits)
{
    return gv_list_has(traits->libraries, "whisper") &&
           (!gv_list_has(traits->libraries, "llama") ||
            gv_starts(gv_base_name(traits->path), "whisper-"));
}

static const char *keeps_to_cpu(struct arena *arena, const struct program *program,
                                text_list command, variable_list variables)
{
    (void)program, (void)variables;
    if (!gv_starts(gv_own_name(arena, command), "whisper-")) return NULL;
    return gv_list_has(command, "-ng")        ? "-ng"
           : gv_list_has(command, "--no-gpu") ? "--no-gpu"
                                              : NULL;
}

const struct family gv_whisper_family = {.name = "whisper.cpp",
                                         .recognises = recognises,
                                         .engine_folders = gv_own_folder,
                                         .keeps_to_cpu = keeps_to_cpu};
