#include "program/llama_hub.h"

#include "os/file.h"
#include "os/host.h"

#include <string.h>

enum { LONGEST_REVISION = 128 };

static const char *hub_folder(struct arena *arena, variable_list environment)
{
    static const char *const places[][2] = {{"LLAMA_CACHE", ""},
                                            {"HF_HUB_CACHE", ""},
                                            {"HUGGINGFACE_HUB_CACHE", ""},
                                            {"HF_HOME", "/hub"},
                                            {"XDG_CACHE_HOME", "/huggingface/hub"}};
    for (size_t i = 0; i < COUNT(places); i++) {
        const char *folder = gv_value(environment, places[i][0]);
        if (!gv_empty(folder)) return gv_format(arena, "%s%s", folder, places[i][1]);
    }
    return gv_format(arena, "%s/.cache/huggingface/hub",
                     gv_text_or(gv_user_folder(arena, environment, FOLDER_HOME), ""));
}

/* Paths of GGUF files, each with the part of it that is its name in the repository. */
struct held_file {
    const char *path, *name;
};
typedef LIST(struct held_file) held_list;

static void add_held(struct arena *arena, held_list *held, const char *folder, const char *prefix)
{
    text_list names = gv_list_matching(arena, folder, gv_format(arena, "%s*.gguf", prefix));
    EACH (const char *, name, names)
        APPEND(
            arena, *held,
            (struct held_file){gv_format(arena, "%s/%s", folder, *name), *name + strlen(prefix)});
}

static held_list in_hub(struct arena *arena, variable_list environment, text_list parts)
{
    held_list held = {0};
    const char *root = gv_format(arena, "%s/models--%s", hub_folder(arena, environment),
                                 gv_join(arena, parts, "--"));
    const char *revision;
    size_t size;
    if (gv_read_file(arena, gv_format(arena, "%s/refs/main", root), LONGEST_REVISION, &revision,
                     &size))
        return held;
    const char *snapshot = gv_format(arena, "%s/snapshots/%s", root, gv_trim(arena, revision));
    add_held(arena, &held, snapshot, "");
    text_list folders = gv_list_folder(arena, snapshot);
    EACH (const char *, folder, folders)
        add_held(arena, &held, gv_format(arena, "%s/%s", snapshot, *folder), "");
    return held;
}

/* Builds before March 2026 keep all files in one folder, with the repository in their names. */
static held_list in_old_cache(struct arena *arena, variable_list environment, text_list parts)
{
    held_list held = {0};
    const char *usual = gv_format(arena, "%s/llama.cpp",
                                  gv_text_or(gv_user_folder(arena, environment, FOLDER_CACHE), ""));
    add_held(arena, &held, gv_text_or(gv_value(environment, "LLAMA_CACHE"), usual),
             gv_format(arena, "%s_", gv_join(arena, parts, "_")));
    return held;
}

static bool is_first_of_a_model(const char *name)
{
    return !gv_contains_any_case(name, "mmproj") && !gv_contains_any_case(name, "imatrix") &&
           (!gv_matches(name, "*-0*-of-0*.gguf") || gv_contains_any_case(name, "-00001-of-"));
}

/* A tag is a whole word of the name, so that F16 is not BF16. */
static bool has_tag(struct arena *arena, const char *name, const char *tag)
{
    const char *words = gv_join(arena, gv_split_any(arena, name, "-."), "-");
    return gv_contains_any_case(gv_format(arena, "-%s", words), gv_format(arena, "-%s-", tag));
}

static const char *with_tag(struct arena *arena, held_list held, const char *tag)
{
    EACH (const struct held_file, file, held)
        if (is_first_of_a_model(file->name) && (!tag || has_tag(arena, file->name, tag)))
            return file->path;
    return NULL;
}

struct download gv_find_download(struct arena *arena, variable_list environment,
                                 const char *repository, const char *file)
{
    size_t size = strcspn(repository, ":");
    const char *tag = repository[size] && !gv_same_any_case(repository + size, ":latest")
                          ? repository + size + 1
                          : NULL;
    text_list parts = gv_split(arena, gv_copy_bytes(arena, repository, size), '/');
    held_list held = in_hub(arena, environment, parts);
    if (!held.count) held = in_old_cache(arena, environment, parts);

    struct download download = {0};
    EACH (const struct held_file, each, held) {
        if (!gv_empty(file) && gv_ends(each->name, gv_base_name(file))) download.model = each->path;
        if (!download.projector && gv_contains_any_case(each->name, "mmproj"))
            download.projector = each->path;
    }
    if (gv_empty(file))
        download.model = tag ? with_tag(arena, held, tag)
                             : gv_text_or(with_tag(arena, held, "Q4_K_M"),
                                          gv_text_or(with_tag(arena, held, "Q8_0"),
                                                     with_tag(arena, held, NULL)));
    return download.model ? download : (struct download){0};
}
