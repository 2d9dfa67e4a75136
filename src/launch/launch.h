/* Carries a setup out, for a trial and for the program alike: its files, its environment and what
 * to start. */
#ifndef GPUVET_LAUNCH_LAUNCH_H
#define GPUVET_LAUNCH_LAUNCH_H

#include "model/inventory.h"
#include "os/process.h"

/* Holds what a plan's edits replaced, so that the plan can be undone. */
#define ORIGINAL_VARIABLE "GPUVET_ORIGINAL"

/* Set for the user's --check command, which may itself start gpuvet. */
#define INSIDE_CHECK_VARIABLE "GPUVET_INSIDE_CHECK"

/* `environment` as it was before any plan. Every variable in the result has a value. */
variable_list gv_original_environment(struct arena *arena, variable_list environment);

/* An option's value as it was before any plan translated it. */
const char *gv_original_argument(struct arena *arena, variable_list environment, const char *flag,
                                 const char *value);

/* Where the cache is, as an absolute path that need not exist; NULL if this user has no such place.
 * Its subfolder "files" belongs to launch/, and must stay: running programs may be using it. */
const char *gv_cache_folder(struct arena *arena, variable_list environment);
/* Likewise for the lessons. */
#define STATE_VARIABLE "GPUVET_STATE_DIR"
const char *gv_state_folder(struct arena *arena, variable_list environment);
/* Makes a folder if need be. Gives NULL, or why it cannot be trusted with this user's files. */
const char *gv_private_folder(struct arena *arena, const char *path);

/* What makes a probe get the libraries that the program would. */
struct surroundings {
    const char *variable; /* of the dynamic loader's, at whose front `folders` go */
    text_list folders;
    text_list libraries; /* to be loaded first, in this order */
};
/* A new list, in which the variable has those folders. */
variable_list gv_with_folders(struct arena *arena, variable_list environment,
                              const struct surroundings *surroundings);

/* Private folders for a socket, best first. */
text_list gv_socket_folders(struct arena *arena, variable_list environment);

struct launch {
    struct arena *arena;
    const struct setup *setup;
    const struct program *program;
    variable_list environment;        /* the one to be edited, which may be under an earlier plan */
    renaming_list renamings;          /* of the command that is started */
    struct surroundings surroundings; /* of a probe */
    bool dry;                         /* name the files, but make none */

    /* Filled in by the functions below, as sentences for the user. They still do what they can. */
    text_list problems; /* parts of the setup that could not be carried out */
    text_list remarks;  /* side effects of those that could */

    struct lease lease; /* on a mirror; the start takes it over */
};

/* The setup's edits with real paths, those that undo the rest of an earlier plan, and
 * ORIGINAL_VARIABLE; sorted by name. */
variable_list gv_launch_edits(struct launch *launch);
/* The edited environment, as "NAME=VALUE". */
text_list gv_launch_environment(struct launch *launch);
/* A warning for each thing that is lost if a program gets only that environment. */
text_list gv_beyond_variables(const struct launch *launch);

/* A probe child: gpuvet's executable `probe`, with PROBE_ARGUMENT. */
struct start gv_launch_probe(struct launch *launch, const char *probe, bool runs_command);
/* For these two, `command` is not empty, and no executable means that there is none. */
/* The program, from a mirror if the setup needs one. */
struct start gv_launch_program(struct launch *launch, text_list command);
/* A command that leads to the program, which only the edited environment reaches. */
struct start gv_launch_wrapper(struct launch *launch, text_list command);

#endif
