/* A program that uses ggml in a way of its own. It takes what it finds, so only hiding steers it.
 */
#include "program/ggml.h"

#include <string.h>

static bool recognises(const struct traits *traits)
{
    return gv_list_has(traits->libraries, "ggml-base");
}

text_list gv_own_folder(struct arena *arena, const struct traits *traits)
{
    text_list folders = {0};
    if (traits->folder) APPEND(arena, folders, traits->folder);
    return folders;
}

const char *gv_own_name(struct arena *arena, text_list command)
{
    const char *name = command.count ? gv_base_name(command.at[0]) : "";
    if (!gv_matches(name, "*.exe")) return name;
    return gv_lower(arena, gv_copy_bytes(arena, name, strlen(name) - strlen(".exe")));
}

const struct family gv_ggml_family = {
    .name = "ggml", .recognises = recognises, .engine_folders = gv_own_folder};
