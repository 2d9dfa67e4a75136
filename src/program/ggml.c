/* A program that uses ggml in a way of its own. It takes what it finds, so only hiding steers it.
 */
#include "program/ggml.h"

static bool recognises(const struct traits *traits)
{
    return gv_listed(traits->libraries, "ggml-base");
}

text_list gv_own_folder(struct arena *arena, const struct traits *traits)
{
    text_list folders = {0};
    if (traits->folder) APPEND(arena, folders, traits->folder);
    return folders;
}

const struct family gv_ggml_family = {
    .name = "ggml", .recognises = recognises, .engine_folders = gv_own_folder};
