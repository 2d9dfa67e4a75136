/* Finds libraries as the dynamic loader would in the program's process, without loading any. */
#ifndef GPUVET_SURVEY_INVENTORY_FINDER_H
#define GPUVET_SURVEY_INVENTORY_FINDER_H

#include "model/inventory.h"
#include "survey/inventory/binary.h"
#include "survey/inventory/ldcache.h"

/* From worst to best: a search gives the best that it met. */
enum presence { LIBRARY_MISSING, LIBRARY_UNREADABLE, LIBRARY_FOREIGN, LIBRARY_FOUND };

struct library {
    const char *name, *stem; /* the name that it was asked for by */
    const char *path;        /* the name again, if it is missing */
    enum presence presence;
    struct binary binary;
    text_list first, last; /* folders for its own imports, before and after the user's */
};

struct finder {
    struct arena *arena;
    variable_list environment;
    enum format format;          /* this OS's */
    bool uses_current_folder;    /* only for a program, which would look there itself */
    bool thorough;               /* also follow imports that cannot lead to an accelerator */
    bool is_literal;             /* leave out the places where only gpuvet looks for a runtime */
    struct library program;      /* zeroed in a plain scan */
    LIST(struct library) loaded; /* what the process would hold, in loading order */

    bool has_user_folders;
    text_list user_folders;
    const struct ldcache *ldcache; /* read at first need, unless another finder's is put here */
};

struct finder gv_finder(struct arena *arena, variable_list environment);

/* Makes the executable at this resolved path the one whose process is meant. */
void gv_set_program(struct finder *finder, const char *path);
/* What `importer` would get by this name or path. Only its header is read. */
struct library gv_find_library(struct finder *finder, const struct library *importer,
                               const char *name);
/* Adds a library to `loaded`, with all that it imports, and gives it with its own imports read. */
struct library gv_follow_library(struct finder *finder, const struct library *importer,
                                 const char *name);
/* The same for the imports of a file that has been read already. */
void gv_follow_imports(struct finder *finder, const struct library *importer);
/* The other libraries of this one's name on the user's path and in the system's places, best first.
 */
text_list gv_copies_of(struct finder *finder, const char *library);
/* The first in `loaded` that was found and has this stem; zeroed if there is none. */
struct library gv_loaded_library(const struct finder *finder, const char *stem);

/* Why a driver with this library is not to be probed; untested if it is. */
struct outcome gv_library_problem(struct arena *arena, const struct library *library);

#endif
