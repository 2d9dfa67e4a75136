/* Finding and running the program. */
#include "os/windows/files.h"
#include "os/windows/spawn.h"

#include <string.h>

static const char *program_at(struct arena *arena, const char *path)
{
    static const char *const endings[] = {"", ".com", ".exe", ".bat", ".cmd"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        const char *file = gv_format(arena, "%s%s", path, endings[i]);
        if (gv_is_program_name(file) && gv_file_facts(file).is_regular)
            return gv_portable_path(arena, gv_file_path(arena, file));
    }
    return NULL;
}

const char *gv_find_executable(struct arena *arena, const char *name, const char *search_path)
{
    if (gv_empty(name)) return NULL;
    if (strpbrk(name, "/\\:")) {
        /* A file of any other kind is found too, so that starting it can say what is wrong. */
        const char *found = program_at(arena, name);
        return found ? found : gv_real_path(arena, name);
    }
    bool here_first = NeedCurrentDirectoryForExePathW(gv_wide(arena, name));
    const char *found = here_first ? program_at(arena, name) : NULL;
    text_list folders = gv_split_path_list(arena, search_path);
    EACH (const char *, folder, folders)
        if (!found) found = program_at(arena, gv_format(arena, "%s/%s", *folder, name));
    return found;
}

static enum exec_result run_to_end(struct arena *arena, const struct start *start,
                                   uint32_t *exit_code, const char **problem)
{
    /* Windows drops dots and spaces from a name's end, and would hand "a.bat." to cmd.exe itself.
     */
    const char *file = gv_portable_path(arena, gv_module_path(arena, start->executable));
    struct spawn spawn = {.executable = file,
                          .command_line = gv_command_line(arena, start->arguments)};
    if (gv_is_batch_name(file) && gv_file_facts(file).is_regular) {
        const char *command = gv_batch_command(arena, file, start->arguments);
        if (!command) {
            *problem = "a batch file cannot be given an argument that holds a line break";
            return EXEC_NOT_EXECUTABLE;
        }
        spawn = gv_shell_spawn(arena, command);
    }
    spawn.environment = &start->environment;
    spawn.dll_folder = start->dll_folder;

    DWORD code = 0, error = gv_spawn_and_wait(arena, spawn, &code);
    *exit_code = code;
    if (!error) return EXEC_FINISHED;
    *problem = gv_error_words(arena, error);
    return gv_file_facts(file).exists ? EXEC_NOT_EXECUTABLE : EXEC_NOT_FOUND;
}

enum exec_result gv_exec(struct arena *arena, const struct start *start, uint32_t *exit_code,
                         const char **problem)
{
    enum exec_result result = run_to_end(arena, start, exit_code, problem);
    gv_end_lease(start->lease);
    return result;
}
