/* Any other program. It may still open a ggml, or be a static llama.cpp or a script for one. */
#include "program/ggml.h"
#include "program/llama.h"

/* What lies beside an interpreter in a shared folder says nothing about the script it will run. */
static bool is_shared_interpreter(const struct traits *traits)
{
    static const char *const names[] = {"python*", "pypy*", "node*", "deno*", "bun",   "bun.*",
                                        "ruby*",   "perl*", "php*",  "lua*",  "java*", "julia*",
                                        "dotnet*", "pwsh*", "sh",    "bash*", "dash",  "zsh",
                                        "fish",    "env",   "env.*", NULL};
    const char *folder = gv_base_name(traits->folder);
    return (gv_same_any_case(folder, "bin") || gv_same_any_case(folder, "Scripts")) &&
           gv_matches_any(gv_base_name(traits->path), names);
}

static text_list engine_folders(struct arena *arena, const struct traits *traits)
{
    if (!traits->is_binary || is_shared_interpreter(traits)) return (text_list){0};
    return gv_own_folder(arena, traits);
}

const struct family gv_plain_family = {
    .name = "plain",
    .tools = gv_llama_tools,
    .engine_folders = engine_folders,
    .guessed_from = "llama",
    LLAMA_COMMAND_LINE,
};
