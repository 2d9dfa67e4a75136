/* Where Ollama finds its libraries, which of their folders it tries, and what an install lacks. */
#include "os/file.h"
#include "os/host.h"
#include "program/ollama.h"

#include <string.h>

#define REINSTALL "install Ollama again, with all of its archive"

enum { MOST_PARTS = 64, MOST_RELEASE_BYTES = 4096 };

const char *gv_ollama_value(struct arena *arena, variable_list variables, const char *name)
{
    const char *value = gv_text_or(gv_trim(arena, gv_value(variables, name)), "");
    value += strspn(value, "\"'");
    size_t size = strlen(value);
    while (size && strchr("\"'", value[size - 1])) size--;
    return size ? gv_copy_bytes(arena, value, size) : NULL;
}

bool gv_ollama_means_off(const char *value)
{
    return gv_is_among(value, WORDS("0", "f", "F", "false", "False", "FALSE"));
}

static bool has(text_list names, const char *pattern)
{
    EACH (const char *, name, names)
        if (gv_matches(*name, pattern)) return true;
    return false;
}

/* The first that exists, else the usual one. Distributions patch in lib64. */
static const char *library_folder(struct arena *arena, const char *home)
{
    const char *up = gv_folder_of(arena, home);
    bool looks_up_first = gv_same(gv_os_names.os, "linux");
    const char *places[][2] = {{looks_up_first ? up : home, "lib"},
                               {looks_up_first ? home : up, "lib"},
                               {up, "lib64"},
                               {home, "build/lib"}};
    const char *usual = NULL;
    for (size_t i = 0; i < COUNT(places); i++) {
        const char *root = gv_same(places[i][0], "/") ? "" : places[i][0];
        const char *folder = gv_format(arena, "%s/%s/ollama", root, places[i][1]);
        if (gv_quick_file_facts(folder).is_folder) return folder;
        usual = gv_text_or(usual, folder);
    }
    return gv_same(gv_os_names.os, "macos") ? home : usual;
}

/* The only folder that it tries on a Jetson, or NULL. */
static const char *jetson_part(struct arena *arena, text_list names, variable_list environment)
{
    if (!has(names, "cuda_jetpack*")) return NULL;
    const char *version = gv_value(environment, "JETSON_JETPACK"), *release = NULL;
    size_t size;
    if (gv_empty(version) &&
        !gv_read_file(arena, "/etc/nv_tegra_release", MOST_RELEASE_BYTES, &release, &size))
        version = strstr(release, " R35 ") ? "5" : strstr(release, " R36 ") ? "6" : NULL;
    if (!version) return NULL;
    const char *name = gv_format(arena, "cuda_jetpack%.*s", (int)strcspn(version, "."), version);
    return gv_list_has(names, name) ? name : NULL;
}

static const char *ruled_out_by(struct arena *arena, const char *name, variable_list environment)
{
    const char *only = gv_ollama_value(arena, environment, OLLAMA_LIBRARY);
    if (only && !gv_starts(only, "mlx_") && !gv_same(only, name)) return OLLAMA_LIBRARY;
    bool is_off = gv_ollama_means_off(gv_ollama_value(arena, environment, OLLAMA_VULKAN));
    return is_off && strstr(name, "vulkan") ? OLLAMA_VULKAN : NULL;
}

/* Gives whether any of them has a libggml-base of its own. */
static bool add_parts(struct arena *arena, text_list names, variable_list environment,
                      struct bundle *bundle)
{
    const char *jetson = jetson_part(arena, names, environment);
    bool has_base = false;
    EACH (const char *, name, names) {
        if (gv_matches(*name, "*.so*") || gv_matches(*name, "*.dll") ||
            gv_matches(*name, "*.dylib") || bundle->parts.count == MOST_PARTS ||
            (jetson ? !gv_same(*name, jetson) : gv_starts(*name, "cuda_jetpack")))
            continue;
        const char *folder = gv_format(arena, "%s/%s", bundle->folder, *name);
        text_list files = gv_list_matching(arena, folder, "*ggml-*");
        has_base |= has(files, "*ggml-base*");
        if (files.count)
            APPEND(arena, bundle->parts,
                   (struct bundle_part){folder,
                                        .ruled_out_by = ruled_out_by(arena, *name, environment)});
        else if (gv_starts(*name, "cuda_") || gv_starts(*name, "rocm") || gv_same(*name, "vulkan"))
            APPEND(arena, bundle->flaws,
                   gv_format(arena,
                             "%s holds no ggml backend, so Ollama passes it over; " REINSTALL,
                             folder));
    }
    return has_base;
}

/* Since 0.30 it passes over a card for which rocBLAS has no such file. */
static text_list architectures_in(struct arena *arena, const char *folder)
{
    static const char start[] = "TensileLibrary_lazy_", end[] = ".dat";
    text_list names = gv_list_matching(arena, gv_format(arena, "%s/rocblas/library", folder),
                                       gv_format(arena, "%sgfx*%s", start, end));
    EACH (const char *, name, names)
        *name = gv_copy_bytes(arena, *name + strlen(start),
                              strlen(*name) - strlen(start) - strlen(end));
    return names;
}

static void check_request(struct arena *arena, variable_list environment, struct bundle *bundle)
{
    text_list names = {0};
    EACH (const struct bundle_part, part, bundle->parts) {
        if (!gv_same(part->ruled_out_by, OLLAMA_LIBRARY)) return;
        APPEND(arena, names, gv_base_name(part->folder));
    }
    const char *only = gv_ollama_value(arena, environment, OLLAMA_LIBRARY);
    if (names.count && !gv_starts(only, "cpu"))
        APPEND(arena, bundle->flaws,
               gv_format(arena,
                         OLLAMA_LIBRARY "=%s names none of Ollama's folders (%s), so it takes no "
                                        "GPU; unset it",
                         only, gv_join(arena, names, ", ")));
}

struct bundle gv_find_ollama_bundle(struct arena *arena, const char *program_folder,
                                    variable_list environment)
{
    struct bundle bundle = {.folder = library_folder(arena, program_folder)};
    text_list names = gv_list_folder(arena, bundle.folder);
    bool has_server = has(names, "llama-server") || has(names, "llama-server.exe");
    /* Releases before 0.5.8 have whole runners, and those before 0.30 have Metal built in. */
    if (has(names, "runners") ||
        (gv_same(gv_os_names.os, "macos") && !(has_server && has(names, "*ggml-base*"))))
        return (struct bundle){0};

    bool has_base = add_parts(arena, names, environment, &bundle) || has(names, "*ggml-base*");
    const char *flaw = NULL;
    if (!names.count)
        flaw = "is missing, empty or unreadable, so Ollama has no GPU backend";
    else if (!has_base)
        flaw = "lacks ggml-base, so none of Ollama's backends can load";
    else if (!has_server && (has(names, "libllama.*") || has(names, "llama.dll")))
        flaw = "lacks llama-server, so Ollama can run no model";
    else if (has_server && !has(names, "libggml.*") && !has(names, "ggml.dll"))
        flaw = "lacks the ggml library of its llama-server, so Ollama can run no model";
    if (flaw) {
        bundle.parts.count = 0;
        APPEND(arena, bundle.flaws, gv_format(arena, "%s %s; " REINSTALL, bundle.folder, flaw));
    }
    EACH (struct bundle_part, part, bundle.parts)
        if (has_server && gv_starts(gv_base_name(part->folder), "rocm"))
            part->architectures = architectures_in(arena, part->folder);
    check_request(arena, environment, &bundle);
    return bundle;
}
