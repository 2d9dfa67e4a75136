/* whisper.cpp. It takes the first GPU that ggml lists, so only hiding steers it. */
#include "program/ggml.h"

static bool recognises(const struct traits *traits)
{
    bool is_named = traits->is_binary && gv_starts(gv_base_name(traits->path), "whisper-");
    return is_named ||
           (gv_list_has(traits->libraries, "whisper") && !gv_list_has(traits->libraries, "llama"));
}

static struct cpu_only keeps_to_cpu(struct arena *arena, const struct program *program,
                                    text_list command)
{
    (void)program;
    EACH_WORD (flag, WORDS("-ng", "--no-gpu"))
        if (gv_starts(gv_own_name(arena, command), "whisper-") && gv_list_has(command, *flag))
            return (struct cpu_only){*flag, false};
    return (struct cpu_only){0};
}

const struct family gv_whisper_family = {.name = "whisper.cpp",
                                         .recognises = recognises,
                                         .engine_folders = gv_own_folder,
                                         .keeps_to_cpu = keeps_to_cpu,
                                         .static_mark = "whisper_init_with_params_no_state"};
