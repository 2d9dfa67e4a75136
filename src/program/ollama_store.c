#include "program/ollama_store.h"

#include "base/json.h"
#include "base/spelling.h"
#include "os/file.h"
#include "os/host.h"
#include "program/ollama.h"

#include <string.h>

#define REGISTRY "registry.ollama.ai"
#define SERVICE_STORE "/usr/share/ollama/.ollama/models"
#define LAYER_TYPE "application/vnd.ollama.image."

enum { NAME_PARTS = 4, MOST_MANIFEST_BYTES = 1 << 20, DIGEST_DIGITS = 64, HEAD_BYTES = 1 << 14 };

/* ---- Names ---- */

/* Host, namespace, model and tag; none if it is no name. */
static text_list parts_of(struct arena *arena, const char *name)
{
    const char *scheme = strstr(name, "://");
    text_list given = gv_split(arena, scheme ? scheme + strlen("://") : name, '/'), parts = {0};
    if (!given.count || given.count >= NAME_PARTS) return parts;
    if (given.count < 3) APPEND(arena, parts, REGISTRY);
    if (given.count < 2) APPEND(arena, parts, "library");
    for (size_t i = 0; i + 1 < given.count; i++) APPEND(arena, parts, given.at[i]);
    text_list last = gv_split(arena, given.at[given.count - 1], ':');
    EACH (const char *, part, last) APPEND(arena, parts, *part);
    if (last.count == 1) APPEND(arena, parts, "latest");
    EACH (const char *, part, parts)
        if (!gv_name_length(*part) || strpbrk(*part, "\\* ")) return (text_list){0};
    return parts.count == NAME_PARTS ? parts : (text_list){0};
}

/* Ollama ignores letter case. NULL if there is no such model. */
static const char *manifest_of(struct arena *arena, const char *store, text_list parts)
{
    const char *path = gv_format(arena, "%s/manifests", store);
    EACH (const char *, part, parts) {
        const char *exact = gv_format(arena, "%s/%s", path, *part);
        text_list alike = gv_quick_file_facts(exact).exists ? (text_list){0}
                                                            : gv_list_matching(arena, path, *part);
        path = alike.count ? gv_format(arena, "%s/%s", path, alike.at[0]) : exact;
    }
    return gv_quick_file_facts(path).is_regular ? path : NULL;
}

static const char *store_of(struct arena *arena, const char *manifest)
{
    for (int i = 0; i <= NAME_PARTS; i++) manifest = gv_folder_of(arena, manifest);
    return manifest;
}

static const char *absence(struct arena *arena, const char *store, text_list parts,
                           const char *name)
{
    if (manifest_of(arena, SERVICE_STORE, parts))
        return gv_format(
            arena,
            "it is in the store of Ollama's service, so check it as that user: sudo -u "
            "ollama -H gpuvet scan --for ollama --model %s",
            name);
    const char *shelf = gv_format(arena, "%s/manifests/%s/%s", store, parts.at[0], parts.at[1]);
    const char *model = gv_text_or(gv_nearest(parts.at[2], gv_list_folder(arena, shelf)), "");
    text_list tags = gv_list_folder(arena, *model ? gv_format(arena, "%s/%s", shelf, model) : NULL);
    if (tags.count)
        return gv_format(arena, "Ollama's store, %s, has no such model; did you mean %s:%s?", store,
                         model, tags.at[0]);
    return gv_format(arena,
                     "Ollama's store, %s, has no such model; pull it, or set OLLAMA_MODELS as the "
                     "server has it",
                     store);
}

/* ---- Manifests ---- */

struct manifest {
    const char *text, *problem;
    size_t size;
    text_list blobs;
    const char *weights;
    uint64_t bytes;
};

static const char *add_layer(struct arena *arena, const char *store, yyjson_val *layer,
                             struct manifest *manifest)
{
    const char *digest = yyjson_get_str(yyjson_obj_get(layer, "digest"));
    const char *digits = gv_starts(digest, "sha256:") ? digest + strlen("sha256:") : "";
    if (strlen(digits) != DIGEST_DIGITS || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return "its manifest is damaged; pull it again";
    const char *blob = gv_format(arena, "%s/blobs/sha256-%s", store, digits);
    struct file_facts facts = gv_quick_file_facts(blob);
    if (!facts.is_regular || facts.size < yyjson_get_uint(yyjson_obj_get(layer, "size")))
        return "one of its files is missing or cut short; pull it again";
    gv_add_once(arena, &manifest->blobs, blob);
    manifest->bytes += facts.size;
    if (yyjson_equals_str(yyjson_obj_get(layer, "mediaType"), LAYER_TYPE "model"))
        manifest->weights = blob;
    return NULL;
}

static struct manifest read_manifest(struct arena *arena, const char *path)
{
    struct manifest manifest = {0};
    const char *problem =
        gv_read_file(arena, path, MOST_MANIFEST_BYTES, &manifest.text, &manifest.size);
    if (problem)
        return (struct manifest){.problem =
                                     gv_format(arena, "its manifest cannot be read (%s)", problem)};
    const char *store = store_of(arena, path);
    struct json_input json = gv_parse_json(arena, manifest.text, manifest.size, 0);
    problem = add_layer(arena, store, yyjson_obj_get(json.root, "config"), &manifest);
    yyjson_arr_iter layers = yyjson_arr_iter_with(yyjson_obj_get(json.root, "layers"));
    for (yyjson_val *layer; !problem && (layer = yyjson_arr_iter_next(&layers)) != NULL;)
        problem = add_layer(arena, store, layer, &manifest);
    gv_free_json(&json);
    manifest.problem = problem || manifest.weights
                           ? problem
                           : "it has no weights for ggml here, as with a cloud or an MLX model";
    return manifest;
}

/* Ollama goes by this key too. It stands before the long lists of the tokeniser. */
static enum model_task task_in(struct arena *arena, const char *weights)
{
    static const char key[] = ".pooling_type";
    uint64_t size = 0;
    struct open_file *file = weights ? gv_open_file(arena, weights, &size) : NULL;
    char *head = file ? gv_alloc(arena, HEAD_BYTES, 1) : NULL;
    bool has_read = head && gv_read_part(file, 0, head, size < HEAD_BYTES ? size : HEAD_BYTES);
    gv_close_file(file);
    for (size_t at = 0; has_read && at + sizeof key < HEAD_BYTES; at++)
        if (head[at] == '.' && !memcmp(head + at, key, strlen(key))) return TASK_EMBED;
    return TASK_GENERATE;
}

enum model_task gv_ollama_task(struct arena *arena, const struct model *model, size_t place)
{
    return task_in(arena, read_manifest(arena, model->stored.at[place]).weights);
}

/* ---- The model ---- */

static const char *add_model(struct arena *arena, const char *store, const char *name,
                             struct model *model)
{
    text_list parts = parts_of(arena, name);
    if (!parts.count) return "that is no name of a model; `ollama list` shows them";
    const char *path = manifest_of(arena, store, parts);
    if (!path) return absence(arena, store, parts, name);
    struct manifest manifest = read_manifest(arena, path);
    if (manifest.problem || gv_list_has(model->stored, path)) return manifest.problem;
    APPEND(arena, model->stored, path);
    APPEND(arena, model->files, path);
    APPEND(arena, model->files, manifest.weights);
    if (manifest.bytes > model->bytes) model->bytes = manifest.bytes;
    if (model->stored.count == 1 || model->task != TASK_GENERATE)
        model->task = task_in(arena, manifest.weights);
    return NULL;
}

static bool holds_just_one(struct arena *arena, const char *store)
{
    const char *path = gv_format(arena, "%s/manifests", store);
    for (int depth = 0; depth < NAME_PARTS; depth++) {
        text_list names = gv_list_folder(arena, path);
        if (names.count != 1) return false;
        path = gv_format(arena, "%s/%s", path, names.at[0]);
    }
    return true;
}

struct model gv_find_ollama_models(struct arena *arena, const struct program *program,
                                   text_list names, variable_list environment)
{
    struct model model = {.is_named = true,
                          .name = gv_format(arena, "%s%s", names.count > 1 ? "the set of " : "",
                                            gv_join(arena, names, " and "))};
    const char *store = gv_ollama_value(arena, environment, "OLLAMA_MODELS");
    if (!store)
        store = gv_format(arena, "%s/.ollama/models",
                          gv_text_or(gv_user_folder(arena, environment, FOLDER_HOME), ""));
    store = gv_text_or(gv_real_path(arena, store), store);
    EACH (const char *, name, names)
        if (!model.problem) model.problem = add_model(arena, store, *name, &model);
    model.is_only_stored = !model.problem && holds_just_one(arena, store);

    EACH_WORD (name, WORDS(OLLAMA_ATTENTION, OLLAMA_CACHE_TYPE, OLLAMA_LIBRARY, OLLAMA_VULKAN,
                           OLLAMA_INTEGRATED, OLLAMA_CONTEXT, OLLAMA_PARALLEL, "OLLAMA_NEW_ENGINE",
                           "OLLAMA_GPU_OVERHEAD", "LLAMA_ARG_FIT", "LLAMA_ARG_FIT_TARGET")) {
        const char *value = gv_ollama_value(arena, environment, *name);
        if (value) gv_set(arena, &model.settings, *name, value);
    }
    APPEND(arena, model.server, program->path);
    APPEND(arena, model.server, "serve");
    APPEND(arena, model.files, program->path);
    text_list engines = gv_list_matching(arena, program->bundle, "*llama*");
    EACH (const char *, engine, engines)
        APPEND(arena, model.files, gv_format(arena, "%s/%s", program->bundle, *engine));
    return model;
}

/* ---- A private home ---- */

static const char *link_model(struct arena *arena, const char *path, const char *store,
                              size_t place)
{
    const char *shelf =
        gv_format(arena, "%s/manifests/" REGISTRY "/library/" PRIVATE_NAME, store, place);
    const char *blobs = gv_format(arena, "%s/blobs", store);
    struct manifest manifest = read_manifest(arena, path);
    const char *problem = gv_text_or(manifest.problem, gv_make_folder(arena, shelf));
    if (!problem) problem = gv_make_folder(arena, blobs);
    if (!problem)
        problem = gv_write_file(arena, gv_format(arena, "%s/latest", shelf), manifest.text,
                                manifest.size);
    EACH (const char *, blob, manifest.blobs) {
        const char *link = gv_format(arena, "%s/%s", blobs, gv_base_name(*blob));
        if (!problem && !gv_quick_file_facts(link).exists)
            problem = gv_link(arena, *blob, link, false);
    }
    return problem;
}

/* Drivers are to find their compiled kernels and their layers as before. */
static void move_home(struct arena *arena, const char *folder, variable_list *environment)
{
    static const char *const kept[][2] = {{"XDG_CACHE_HOME", ".cache"},
                                          {"XDG_CONFIG_HOME", ".config"},
                                          {"XDG_DATA_HOME", ".local/share"},
                                          {"CUDA_CACHE_PATH", ".nv/ComputeCache"}};
    bool on_windows = gv_same(gv_os_names.os, "windows");
    const char *home = on_windows ? NULL : gv_value(*environment, "HOME");
    for (size_t i = 0; !gv_empty(home) && i < COUNT(kept); i++)
        if (gv_empty(gv_value(*environment, kept[i][0])))
            gv_set(arena, environment, kept[i][0], gv_format(arena, "%s/%s", home, kept[i][1]));
    gv_set(arena, environment, on_windows ? "USERPROFILE" : "HOME", folder);
}

const char *gv_furnish_ollama_home(struct arena *arena, const struct model *model,
                                   const char *folder, variable_list *environment)
{
    const char *store = gv_format(arena, "%s/models", folder);
    for (size_t place = 0; place < model->stored.count; place++) {
        const char *path = model->stored.at[place];
        /* Windows would copy the weights. */
        if (path[1] == ':' && (path[0] | ' ') != (folder[0] | ' '))
            return "its store is on another drive; set GPUVET_CACHE_DIR to a folder there";
        const char *problem = link_model(arena, path, store, place);
        if (problem) return problem;
    }
    move_home(arena, folder, environment);
    gv_set(arena, environment, "OLLAMA_MODELS", store);
    return NULL;
}
