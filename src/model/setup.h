/* How a process is to be started: the same description serves a trial and the program. */
#ifndef GPUVET_MODEL_SETUP_H
#define GPUVET_MODEL_SETUP_H

#include "base/text.h"
#include "model/filters.h"

/* A variable and its value. As an edit, no value removes the variable. */
struct variable {
    const char *name, *value;
    /* The value lists OpenCL libraries, one a line. Launching replaces it with the path of a folder
     * that holds an .icd file for each. */
    bool is_vendors_folder;
};
typedef LIST(struct variable) variable_list;

/* How a Windows process comes to load gpuvet's OpenCL.dll, which offers only the libraries that
 * OPENCL_FILTER_VARIABLE lists. */
enum opencl_filter { FILTER_NONE, FILTER_SEARCH_PATH, FILTER_MIRROR };
#define OPENCL_FILTER_FILE "OpenCL.dll"

/* An option of the program's whose value a plan has translated. */
struct renaming {
    const char *flag, *before, *after;
};
typedef LIST(struct renaming) renaming_list;

/* A translated copy of a file that one of the program's options names. */
struct file_copy {
    const char *text; /* absent if none is needed */
    const char *flag, *variable;
    size_t argument; /* where its path goes in the command; 0 for the variable */
};

struct setup {
    variable_list edits; /* sorted by name */
    text_list withheld;  /* plugins left out of a mirror of the program's folder */
    enum opencl_filter opencl_filter;
};

const struct variable *gv_variable(variable_list list, const char *name);
/* NULL if the variable is unset, which is not the same as empty. */
const char *gv_value(variable_list list, const char *name);
/* An empty list. A launch makes many as long as the environment, and growing doubles their size. */
variable_list gv_room_for_variables(struct arena *arena, size_t room);
/* Adds or replaces a variable in a sorted list. */
void gv_put(struct arena *arena, variable_list *list, struct variable variable);
void gv_set(struct arena *arena, variable_list *list, const char *name, const char *value);
/* A new list: `list`, overridden by `edits`. Removed variables stay in it, without a value. */
variable_list gv_edited(struct arena *arena, variable_list list, variable_list edits);

bool gv_same_setup(const struct setup *a, const struct setup *b);

#endif
