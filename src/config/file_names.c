#include "config/file_names.h"

#include "os/file.h"

enum { MOST_NAMED = 8 };

bool gv_is_meant_as(struct arena *arena, const char *name, const char *pattern)
{
    if (gv_matches(name, pattern)) return true;
    if (!gv_ends(pattern, ".ini")) return false;
    return gv_matches(name, gv_format(arena, "%s.txt", pattern)) ||
           gv_matches(name, gv_format(arena, "%s.ini", pattern));
}

bool gv_is_set_aside(const char *name)
{
    static const char *const patterns[] = {
        ".*",       "*~",        "#*#",         "*.off",     "*disabled",  "*.bak",
        "*backup",  "*.old",     "*.orig",      "*.save",    "*.dpkg-old", "*.dpkg-dist",
        "*.rpmnew", "*.rpmsave", "*.example",   "*.sample",  "readme",     "readme.txt",
        "*.md",     "license",   "desktop.ini", "thumbs.db", NULL};
    return gv_matches_any(name, patterns);
}

void gv_warn_of_unread(struct arena *arena, text_list *warnings, const char *folder,
                       text_list names, const char *wanted)
{
    for (size_t i = 0; i < names.count && i < MOST_NAMED; i++) {
        const char *path = gv_format(arena, "%s/%s", folder, names.at[i]);
        const char *warning =
            gv_quick_file_facts(path).exists
                ? gv_format(arena,
                            "ignoring %s: gpuvet looks there only for %s; rename it, or end its "
                            "name with .off to silence this",
                            path, wanted)
                : gv_format(arena, "ignoring %s: it leads to no file; mend or remove it", path);
        gv_add_once(arena, warnings, warning);
    }
    if (names.count > MOST_NAMED)
        APPEND(arena, *warnings,
               gv_format(arena, "ignoring %zu more in %s", names.count - MOST_NAMED, folder));
}
