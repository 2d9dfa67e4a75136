#include "program/python_imports.h"

#include "model/apis.h"
#include "os/file.h"

#include <string.h>

enum {
    MOST_FILES = 48,
    MOST_NAMES = 512,
    MOST_SOURCE_BYTES = 256 << 10,
    MOST_HEADER_BYTES = 64 << 10
};

/* A top-level module of the program itself, whose files are read. */
struct own_module {
    const char *name, *folder;
};

struct reader {
    struct arena *arena;
    module_path path;
    text_list ends;
    struct imports imports;
    text_list tried, files; /* the latter are read in turn */
    LIST(struct own_module) own;
    bool takes_as_own; /* also what is installed */
};

static const char *leading_name(struct arena *arena, const char *text)
{
    size_t size = 0;
    text += strspn(text, " \t(");
    for (size_t step; (step = text[size] == '.' ? 1 : gv_name_length(text + size)) != 0;)
        size += step;
    return gv_copy_bytes(arena, text, size);
}

static void add_name(struct reader *r, text_list *names, const char *name)
{
    r->imports.is_cut_short |= names->count == MOST_NAMES;
    if (names->count < MOST_NAMES) gv_add_once(r->arena, names, name);
}

static void add_file(struct reader *r, const char *path)
{
    if (gv_list_has(r->files, path) || !gv_quick_file_facts(path).is_regular) return;
    r->imports.is_cut_short |= r->files.count == MOST_FILES;
    if (r->files.count < MOST_FILES) APPEND(r->arena, r->files, path);
}

/* Importing a.b runs a/__init__.py too. */
static void add_files(struct reader *r, const char *folder, const char *dotted)
{
    text_list parts = gv_split(r->arena, dotted, '.');
    EACH (const char *, part, parts) {
        if (!**part || r->imports.is_cut_short) return;
        folder = gv_format(r->arena, "%s/%s", folder, *part);
        if (gv_list_has(r->tried, folder)) continue;
        add_name(r, &r->tried, folder);
        add_file(r, gv_format(r->arena, "%s/__init__.py", folder));
        add_file(r, gv_format(r->arena, "%s.py", folder));
    }
}

static void add_requirements(struct reader *r, const struct module_folder *folder, const char *info)
{
    static const char key[] = "\nRequires-Dist: ";
    struct arena *arena = r->arena;
    const char *file = gv_format(arena, "%s/%s/METADATA", folder->path, info);
    for (const char *at = gv_leading_text(arena, file, MOST_HEADER_BYTES);
         at && (at = strstr(at, key)) != NULL;) {
        at += strlen(key);
        const char *name = gv_lower(arena, gv_copy_bytes(arena, at, strcspn(at, " ;<>=!~[(\r\n")));
        add_name(r, &r->imports.required, gv_replace(arena, name, '_', "-"));
    }
}

static void add_module(struct reader *r, const char *module)
{
    add_name(r, &r->imports.modules, module);
    const struct module_folder *folder =
        gv_list_has(r->ends, module) ? NULL : gv_folder_of_module(r->arena, r->path, module);
    if (!folder) return;
    const char *info = gv_dist_info(r->arena, folder, module);
    if (info) add_requirements(r, folder, info);
    if (r->takes_as_own || (!folder->is_site && !info))
        APPEND(r->arena, r->own, (struct own_module){module, folder->path});
}

/* `file` imports it; that is absent for the command line. */
static void add_import(struct reader *r, const char *file, const char *dotted)
{
    struct arena *arena = r->arena;
    if (*dotted == '.') {
        for (; file && *dotted == '.'; dotted++) file = gv_folder_of(arena, file);
        if (file) add_files(r, file, dotted);
        return;
    }
    const char *module = gv_copy_bytes(arena, dotted, strcspn(dotted, "."));
    if (!*module || r->imports.is_cut_short) return;
    if (!gv_list_has(r->imports.modules, module)) add_module(r, module);
    EACH (const struct own_module, own, r->own)
        if (gv_same(own->name, module)) add_files(r, own->folder, dotted);
}

static void read_statement(struct reader *r, const char *file, const char *statement)
{
    struct arena *arena = r->arena;
    statement += strspn(statement, " \t");
    EACH_WORD (call, WORDS("import_module(", "__import__(")) {
        const char *at = *statement == '#' ? NULL : strstr(statement, *call);
        if (at && strspn(at + strlen(*call), "\"'"))
            add_import(r, file, leading_name(arena, at + strlen(*call) + 1));
    }
    const char *list = strstr(statement, "import "), *from = "";
    if (list && gv_starts(statement, "from ")) {
        from = leading_name(arena, statement + strlen("from "));
        add_import(r, file, from);
    } else if (list != statement) {
        return;
    }
    text_list names = gv_split(arena, list + strlen("import "), ',');
    EACH (const char *, name, names)
        add_import(r, file,
                   gv_format(arena, "%s%s%s", from, *from && !gv_ends(from, ".") ? "." : "",
                             leading_name(arena, *name)));
}

static void read_text(struct reader *r, const char *file, const char *text)
{
    if (text) APPEND(r->arena, r->imports.texts, text);
    for (const char *at = text; at && *at && !r->imports.is_cut_short;) {
        size_t size = strcspn(at, "\r\n;:");
        const char *letter = at;
        while ((letter = memchr(letter, 'i', size - (size_t)(letter - at))) != NULL &&
               !gv_starts(letter, "import"))
            letter++;
        if (letter) read_statement(r, file, gv_copy_bytes(r->arena, at, size));
        at += size + (at[size] != '\0');
    }
}

struct imports gv_python_imports(struct arena *arena, const struct python_command *python,
                                 module_path path, text_list ends)
{
    struct reader r = {.arena = arena, .path = path, .ends = ends, .takes_as_own = true};
    if (python->module) add_import(&r, NULL, gv_format(arena, "%s.__main__", python->module));
    r.takes_as_own = false;
    read_text(&r, NULL, python->code);
    if (python->script) {
        add_file(&r, python->script);
        add_file(&r, gv_format(arena, "%s/__main__.py", python->script));
    }
    for (size_t i = 0; i < r.files.count && !r.imports.is_cut_short; i++) {
        const char *file = r.files.at[i];
        /* A console script only calls a function of its package. */
        r.takes_as_own = gv_same(file, python->script) && !gv_ends(file, ".py");
        read_text(&r, file, gv_leading_text(arena, file, MOST_SOURCE_BYTES));
    }
    return r.imports;
}
