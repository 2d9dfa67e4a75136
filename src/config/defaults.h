/* The user's defaults: the settings file, rule files, and GPUVET_* variables. */
#ifndef GPUVET_CONFIG_DEFAULTS_H
#define GPUVET_CONFIG_DEFAULTS_H

#include "config/options.h"

/* These give NULL, or what is wrong and where. */

/* Applies the text of the settings file at `path`. `home` stands for `~`, and may be absent. */
const char *gv_apply_settings(const struct settings *settings, const char *path, const char *text,
                              const char *home);
/* Applies the files in the user's settings folder that exist, and warns of the others there. */
const char *gv_apply_user_files(const struct settings *settings, variable_list environment);
/* A variable that is nearly one of gpuvet's adds a warning. */
const char *gv_apply_variables(const struct settings *settings, variable_list environment);

#endif
