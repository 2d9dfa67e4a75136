/* An auditor for glibc's dynamic loader, under which a program finds the files in HIDDEN_LIBRARIES
 * missing, by whatever name or path it opens them. This file runs inside the user's program. */
#include "filter/tokens.h"
#include "model/filters.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool has_started;

static bool is_hidden(const char *path)
{
    struct stat file, hidden;
    if (!strchr(path, '/') || stat(path, &file) != 0) return false;
    for (const char *entry = getenv(HIDDEN_LIBRARIES); entry && *entry;
         entry += strspn(entry, ";")) {
        char name[PATH_MAX] = "";
        size_t length = strcspn(entry, ";");
        if (length < sizeof name) memcpy(name, entry, length);
        if (strcmp(name, strrchr(path, '/') + 1) == 0) return true;
        if (strchr(name, '/') && stat(name, &hidden) == 0 && hidden.st_dev == file.st_dev &&
            hidden.st_ino == file.st_ino)
            return true;
        entry += length;
    }
    return false;
}

/* What is used here is alike in every version of the interface. */
EXPORT unsigned la_version(unsigned newest)
{
    return newest;
}

/* An executable that links a hidden library would not even start, so until now all is found. */
EXPORT void la_preinit(const uintptr_t *cookie)
{
    (void)cookie;
    has_started = true;
}

/* Not NULL, which sets no errno and so may end the search for another copy. */
EXPORT const char *la_objsearch(const char *path, const uintptr_t *cookie, unsigned origin)
{
    (void)cookie, (void)origin;
    return has_started && is_hidden(path) ? "/nonexistent/hidden-by-gpuvet" : path;
}
