/* Where an interpreter would look for modules, as far as files tell. */
#ifndef GPUVET_PROGRAM_PYTHON_PATH_H
#define GPUVET_PROGRAM_PYTHON_PATH_H

#include "program/python_command.h"

struct module_folder {
    const char *path;
    text_list names; /* all that it holds */
    bool is_site;    /* packages are installed there; else it has the user's own code */
    bool is_entry;   /* it is searched only because the program lies or starts there */
};
typedef LIST(struct module_folder) module_path;

module_path gv_import_path(struct arena *arena, const struct python_command *python,
                           variable_list environment);
/* The first folder that has this top-level module, or NULL. */
const struct module_folder *gv_folder_of_module(struct arena *arena, module_path path,
                                                const char *module);
/* The name of the distribution's dist-info folder in there, or NULL. */
const char *gv_dist_info(struct arena *arena, const struct module_folder *folder,
                         const char *distribution);

#endif
