#include "program/python_path.h"

#include "model/apis.h"
#include "os/file.h"
#include "os/host.h"

#include <string.h>

enum { MOST_FOLDERS = 64, MOST_LIST_BYTES = 16 << 10 };

struct builder {
    struct arena *arena;
    module_path path;
    const char *version; /* "3.12", or "3.13t"; absent on Windows outside a virtual environment */
};

static bool add_folder(struct builder *b, const char *path, struct module_folder folder)
{
    if (b->path.count == MOST_FOLDERS || !gv_quick_file_facts(path).is_folder) return false;
    folder.path = gv_real_path(b->arena, path);
    EACH (const struct module_folder, known, b->path)
        if (gv_same(known->path, folder.path)) return false;
    if (folder.path) folder.names = gv_list_folder(b->arena, folder.path);
    return folder.path && APPEND(b->arena, b->path, folder);
}

/* With the folders that its .pth files add, as editable installs do. */
static void add_site(struct builder *b, const char *path)
{
    struct arena *arena = b->arena;
    if (!add_folder(b, path, (struct module_folder){.is_site = true})) return;
    const struct module_folder site = b->path.at[b->path.count - 1];
    EACH (const char *, name, site.names) {
        if (!gv_ends(*name, ".pth")) continue;
        const char *file = gv_format(arena, "%s/%s", site.path, *name);
        text_list lines = gv_split(arena, gv_leading_text(arena, file, MOST_LIST_BYTES), '\n');
        EACH (const char *, each, lines) {
            const char *line = gv_trim(arena, *each);
            if (!*line || *line == '#' || gv_starts(line, "import ")) continue;
            add_folder(b, gv_is_absolute(line) ? line : gv_format(arena, "%s/%s", site.path, line),
                       (struct module_folder){.is_site = gv_ends(line, "-packages")});
        }
    }
}

/* `local` and `dist-packages` are Debian's and Fedora's. */
static void add_prefix(struct builder *b, const char *prefix)
{
    struct arena *arena = b->arena;
    if (gv_same(gv_os_names.os, "windows"))
        add_site(b, gv_format(arena, "%s/Lib/site-packages", prefix));
    if (!b->version) return;
    EACH_WORD (lib, WORDS("local/lib64", "local/lib", "lib64", "lib")) {
        const char *folder = gv_format(arena, "%s/%s/python%s", prefix, *lib, b->version);
        if (!gv_quick_file_facts(folder).is_folder) continue;
        add_site(b, gv_format(arena, "%s/site-packages", folder));
        add_site(b, gv_format(arena, "%s/dist-packages", folder));
    }
    add_site(b, gv_format(arena, "%s/lib/python3/dist-packages", prefix));
}

static void add_user_site(struct builder *b, variable_list environment)
{
    struct arena *arena = b->arena;
    const char *base = gv_text_or(gv_value(environment, "PYTHONUSERBASE"), NULL);
    const char *home = gv_user_folder(arena, environment, FOLDER_HOME);
    if (!b->version || (!base && !home)) return;
    if (gv_same(gv_os_names.os, "windows")) {
        const char *data = gv_text_or(gv_value(environment, "APPDATA"), "");
        add_site(b, gv_format(arena, "%s/Python%s/site-packages",
                              gv_text_or(base, gv_format(arena, "%s/Python", data)),
                              gv_replace(arena, b->version, '.', "")));
        return;
    }
    if (!base && gv_same(gv_os_names.os, "macos"))
        add_site(
            b, gv_format(arena, "%s/Library/Python/%s/lib/python/site-packages", home, b->version));
    add_site(b, gv_format(arena, "%s/lib/python%s/site-packages",
                          base ? base : gv_format(arena, "%s/.local", home), b->version));
}

/* The value of a key in pyvenv.cfg. */
static const char *setting(struct arena *arena, const char *config, const char *key)
{
    text_list lines = gv_split(arena, config, '\n');
    EACH (const char *, line, lines) {
        const char *sign = strchr(*line, '=');
        const char *name = sign ? gv_copy_bytes(arena, *line, (size_t)(sign - *line)) : NULL;
        if (sign && gv_same_any_case(gv_trim(arena, name), key)) return gv_trim(arena, sign + 1);
    }
    return NULL;
}

/* The name of an executable such as python3.12 tells. Else that of its library does. */
static const char *version_of(struct arena *arena, const char *executable, const char *prefix)
{
    const char *name = gv_base_name(executable);
    if (gv_starts(name, "python3.") && !gv_matches(name, "*.exe")) return name + strlen("python");
    text_list names = gv_list_matching(arena, gv_format(arena, "%s/lib", prefix), "python3.*");
    /* conda links python3.1 to python3.11. */
    if (names.count) return names.at[names.count - 1] + strlen("python");
    names = gv_list_matching(arena, prefix, "python3*.dll");
    const char *minor = names.count ? names.at[names.count - 1] + strlen("python3") : NULL;
    return minor ? gv_format(arena, "3.%.*s", (int)strspn(minor, DIGITS), minor) : NULL;
}

static const char *prefix_of(struct arena *arena, const char *folder)
{
    const char *name = gv_base_name(folder);
    return gv_same(name, "bin") || gv_same_any_case(name, "Scripts") ? gv_folder_of(arena, folder)
                                                                     : folder;
}

static bool has_flag(const struct python_command *python, const char *letters)
{
    return python->flags && strpbrk(python->flags, letters);
}

static void add_sites(struct builder *b, const struct python_command *python,
                      variable_list environment, variable_list heeded)
{
    struct arena *arena = b->arena;
    const char *real = gv_text_or(gv_real_path(arena, python->interpreter), python->interpreter);
    const char *own = prefix_of(arena, gv_folder_of(arena, python->interpreter));
    const char *config =
        gv_leading_text(arena, gv_format(arena, "%s/pyvenv.cfg", own), MOST_LIST_BYTES);
    /* A virtual environment may hold a copy of the executable, and then only `home` leads on. */
    const char *home = gv_folder_of(arena, real);
    if (gv_starts(real, own)) home = gv_text_or(setting(arena, config, "home"), home);
    const char *base = gv_text_or(gv_value(heeded, "PYTHONHOME"), prefix_of(arena, home));
    bool has_own_library = config && !gv_same(gv_os_names.os, "windows");
    b->version = version_of(arena, real, has_own_library ? own : base);

    if (config) add_prefix(b, own);
    if (config && !gv_same_any_case(setting(arena, config, "include-system-site-packages"), "true"))
        return;
    if (!has_flag(python, "Is") && gv_empty(gv_value(heeded, "PYTHONNOUSERSITE")))
        add_user_site(b, environment);
    add_prefix(b, base);
}

module_path gv_import_path(struct arena *arena, const struct python_command *python,
                           variable_list environment)
{
    struct builder b = {.arena = arena};
    const variable_list heeded = has_flag(python, "EI") ? (variable_list){0} : environment;
    const char *entry = gv_text_or(python->folder, ".");
    const char *script = python->script ? gv_real_path(arena, python->script) : NULL;
    if (script)
        entry = gv_quick_file_facts(script).is_folder ? script : gv_folder_of(arena, script);
    /* A folder of commands holds no modules, and may be huge. */
    if (!has_flag(python, "IP") && gv_empty(gv_value(heeded, "PYTHONSAFEPATH")) &&
        !gv_same(entry, gv_folder_of(arena, python->interpreter)))
        add_folder(&b, entry, (struct module_folder){.is_entry = true});

    text_list named = gv_split(arena, gv_value(heeded, "PYTHONPATH"), gv_os_names.list_separator);
    EACH (const char *, folder, named)
        add_folder(&b, gv_text_or(*folder, "."), (struct module_folder){0});
    if (!has_flag(python, "S")) add_sites(&b, python, environment, heeded);
    return b.path;
}

const struct module_folder *gv_folder_of_module(struct arena *arena, module_path path,
                                                const char *module)
{
    const struct module_folder *bare = NULL;
    const char *file = gv_format(arena, "%s.py", module);
    EACH (const struct module_folder, folder, path) {
        if (gv_list_has(folder->names, file)) return folder;
        if (!gv_list_has(folder->names, module)) continue;
        /* A folder without that file counts only if nothing else has the name. */
        if (gv_quick_file_facts(gv_format(arena, "%s/%s/__init__.py", folder->path, module)).exists)
            return folder;
        if (!bare || (folder->is_site && !bare->is_site)) bare = folder;
    }
    return bare;
}

const char *gv_dist_info(struct arena *arena, const struct module_folder *folder,
                         const char *distribution)
{
    const char *spelt = gv_replace(arena, distribution, '-', "_");
    const char *pattern = gv_format(arena, "%s-*.dist-info", spelt);
    EACH (const char *, name, folder->names)
        if (gv_matches(*name, pattern)) return *name;
    return NULL;
}
