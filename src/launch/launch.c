#include "launch/launch.h"

#include "launch/filters.h"
#include "launch/mirror.h"
#include "launch/original.h"
#include "model/message.h"
#include "os/file.h"
#include "os/host.h"

#include <string.h>

/* ---- The environment ---- */

/* Without a folder, Khronos' loader takes a list of libraries, and ocl-icd takes one. */
static void offer_without_folder(struct launch *launch, text_list libraries, const char *problem,
                                 variable_list *edits)
{
    struct arena *arena = launch->arena;
    gv_set(arena, edits, "OCL_ICD_VENDORS", libraries.count ? libraries.at[0] : "/nonexistent/");
    if (libraries.count) gv_set(arena, edits, "OCL_ICD_FILENAMES", gv_join(arena, libraries, ":"));
    if (libraries.count > 1)
        gv_add_once(arena, &launch->remarks,
                    gv_format(arena,
                              "cannot make a folder for OCL_ICD_VENDORS (%s), so of the OpenCL "
                              "drivers that work the program may get only %s. " FILES_ADVICE,
                              problem, gv_base_name(libraries.at[0])));
}

static void offer_opencl(struct launch *launch, const struct variable *edit, variable_list *edits)
{
    struct arena *arena = launch->arena;
    struct contents contents = {.kind = "vendors", .exact = true};
    text_list lines = gv_split(arena, edit->value, '\n'), libraries = {0};
    EACH (const char *, library, lines)
        if (!gv_empty(*library)) APPEND(arena, libraries, *library);
    libraries = gv_filtered_drivers(launch, libraries, edits);
    EACH (const char *, library, libraries) {
        struct entry file = {.name = gv_format(arena, "%03zu.icd", contents.entries.count),
                             .bytes = gv_format(arena, "%s\n", *library)};
        file.size = strlen(file.bytes);
        APPEND(arena, contents.entries, file);
    }
    const char *problem = NULL, *folder = gv_provide(launch, &contents, &problem);
    /* The CUDA toolkit's loader puts the files' names right after it. */
    if (folder)
        gv_set(arena, edits, edit->name, gv_format(arena, "%s/", folder));
    else
        offer_without_folder(launch, libraries, problem, edits);
}

variable_list gv_launch_edits(struct launch *launch)
{
    struct arena *arena = launch->arena;
    variable_list own = {0};
    EACH (const struct variable, edit, launch->setup->edits)
        if (!edit->is_vendors_folder) gv_set(arena, &own, edit->name, edit->value);
    EACH (const struct variable, edit, launch->setup->edits)
        if (edit->is_vendors_folder) offer_opencl(launch, edit, &own);
    variable_list original = gv_original_environment(arena, launch->environment);
    gv_switch_filters_on(launch, original, &own);
    variable_list edits = gv_edited(arena, gv_undoing_edits(arena, launch->environment), own);
    const char *record = gv_encode_original(arena, original, own, launch->renamings);
    if (record) gv_set(arena, &edits, ORIGINAL_VARIABLE, record);
    return edits;
}

static text_list entries_of(struct arena *arena, variable_list variables)
{
    text_list entries = {0};
    EACH (const struct variable, variable, variables)
        if (variable->value)
            APPEND(arena, entries, gv_format(arena, "%s=%s", variable->name, variable->value));
    return entries;
}

static variable_list edited_environment(struct launch *launch)
{
    return gv_edited(launch->arena, launch->environment, gv_launch_edits(launch));
}

text_list gv_launch_environment(struct launch *launch)
{
    return entries_of(launch->arena, edited_environment(launch));
}

text_list gv_beyond_variables(const struct launch *launch)
{
#define USE_RUN "put gpuvet run directly in front of the program"
    struct arena *arena = launch->arena;
    text_list warnings = {0};
    EACH (const char *, plugin, launch->setup->withheld)
        APPEND(arena, warnings,
               gv_format(arena, "no variable can keep the program from loading %s; " USE_RUN,
                         gv_base_name(*plugin)));
    if (launch->setup->opencl_filter != FILTER_NONE)
        APPEND(arena, warnings, "no variable can hide an OpenCL driver on Windows; " USE_RUN);
    return warnings;
}

/* ---- Probes ---- */

/* To the system's loader and Vulkan's, an empty or relative entry means the current folder. */
static void drop_relative_folders(struct arena *arena, variable_list *environment)
{
    const char *const names[] = {gv_os_names.library_path, "HOME",          "XDG_CONFIG_DIRS",
                                 "XDG_CONFIG_HOME",        "XDG_DATA_DIRS", "XDG_DATA_HOME"};
    const char separator[] = {gv_os_names.list_separator, '\0'};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *breaks = i ? separator : gv_os_names.library_breaks;
        text_list folders = gv_split_any(arena, gv_value(*environment, names[i]), breaks);
        text_list kept = {0};
        EACH (const char *, folder, folders)
            if (gv_is_absolute(*folder)) APPEND(arena, kept, *folder);
        if (kept.count == folders.count) continue;
        const char *value = gv_join(arena, kept, separator);
        gv_set(arena, environment, names[i], kept.count ? value : NULL);
    }
}

static const char *joined(struct arena *arena, text_list folders)
{
    return gv_join(arena, folders, (char[]){gv_os_names.list_separator, '\0'});
}

variable_list gv_with_folders(struct arena *arena, variable_list environment,
                              const struct surroundings *surroundings)
{
    variable_list edits = {0};
    if (!surroundings->folders.count) return environment;
    text_list parts = {0};
    const char *inherited = gv_value(environment, surroundings->variable);
    APPEND(arena, parts, joined(arena, surroundings->folders));
    if (!gv_empty(inherited)) APPEND(arena, parts, inherited);
    gv_set(arena, &edits, surroundings->variable, joined(arena, parts));
    return gv_edited(arena, environment, edits);
}

struct start gv_launch_probe(struct launch *launch, const char *probe, bool runs_command)
{
    struct arena *arena = launch->arena;
    struct start start = {.executable = probe};
    APPEND(arena, start.arguments, gv_text_or(probe, "gpuvet"));
    APPEND(arena, start.arguments, PROBE_ARGUMENT);

    /* For a program, a probe must load what that would, wherever it comes from. */
    const struct program *program = launch->program;
    variable_list environment = edited_environment(launch);
    if (!program || (!program->path && !program->ggml_base))
        drop_relative_folders(arena, &environment);
    if (runs_command) {
        /* Another gpuvet in there must take the route's mask for the user's, and not undo it. */
        gv_set(arena, &environment, ORIGINAL_VARIABLE, NULL);
        gv_set(arena, &environment, INSIDE_CHECK_VARIABLE, "1");
    }
    start.environment =
        entries_of(arena, gv_with_folders(arena, environment, &launch->surroundings));
    start.lent_folders = joined(arena, launch->surroundings.folders);
    start.preloaded = launch->surroundings.libraries;

    /* Elsewhere a probe loads plugins by their paths, and has no use for a mirror. */
    if (gv_loads_dlls()) start.dll_folder = gv_mirror(launch);
    start.lease = launch->lease;
    if (!start.dll_folder) start.dll_folder = gv_filter_folder(launch);
    return start;
}

/* ---- The program ---- */

struct start gv_launch_wrapper(struct launch *launch, text_list command)
{
    const char *path = gv_value(launch->environment, "PATH");
    return (struct start){.executable = gv_find_executable(launch->arena, command.at[0], path),
                          .arguments = command,
                          .environment = gv_launch_environment(launch)};
}

struct start gv_launch_program(struct launch *launch, text_list command)
{
    struct arena *arena = launch->arena;
    struct start start = gv_launch_wrapper(launch, command);
    start.dll_folder = gv_filter_folder(launch);

    const char *mirror = gv_mirror(launch);
    if (!mirror) return start;
    start.executable = gv_format(arena, "%s/%s", mirror, gv_base_name(launch->program->path));
    start.lease = launch->lease;
    gv_warn_of_current_folder(launch);
    return start;
}
