/* Options in INI files, as llama.cpp reads them. */
#ifndef GPUVET_PROGRAM_OPTION_FILES_H
#define GPUVET_PROGRAM_OPTION_FILES_H

#include "program/family.h"

struct option_file {
    const char *text; /* absent if it could not be read, or is past a limit */
    stored_list options;
};

/* Those that bear on devices, from the family's `config_files`. Whether this build reads them is
 * another question. */
stored_list gv_read_config_files(struct arena *arena, const struct family *family,
                                 variable_list environment);
/* All that those files set, with each key in place of a flag. */
stored_list gv_read_config_keys(struct arena *arena, const struct family *family,
                                variable_list environment);
/* `path` may be absent. */
struct option_file gv_read_presets(struct arena *arena, const struct family *family,
                                   const char *path);

#endif
