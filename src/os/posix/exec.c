/* Finding and starting the program, as env(1) does. */
#include "os/process.h"

#include "os/file.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char **gv_vector(struct arena *arena, text_list texts)
{
    char **vector = gv_alloc(arena, texts.count + 1, sizeof *vector);
    if (vector && texts.count) memcpy(vector, texts.at, texts.count * sizeof *vector);
    return vector;
}

const char *gv_find_executable(struct arena *arena, const char *name, const char *search_path)
{
    if (gv_empty(name)) return NULL;
    if (strchr(name, '/')) return access(name, F_OK) == 0 || errno != ENOENT ? name : NULL;

    const char *unfit = NULL;
    text_list folders =
        gv_split(arena, search_path ? gv_text_or(search_path, ".") : "/bin:/usr/bin", ':');
    EACH (const char *, folder, folders) {
        const char *path = gv_format(arena, "%s/%s", gv_text_or(*folder, "."), name);
        struct file_facts facts = gv_file_facts(path);
        if (facts.is_executable) return path;
        if (facts.exists && !unfit) unfit = path;
    }
    return unfit;
}

/* Returns only with an errno. */
static int replace_process(struct arena *arena, const struct start *start)
{
    text_list script = {0};
    APPEND(arena, script, "/bin/sh");
    APPEND(arena, script, start->executable);
    for (size_t i = 1; i < start->arguments.count; i++)
        APPEND(arena, script, start->arguments.at[i]);
    char **arguments = gv_vector(arena, start->arguments), **by_shell = gv_vector(arena, script);
    char **environment = gv_vector(arena, start->environment);
    if (arena->failed) return ENOMEM;

    execve(start->executable, arguments, environment);
    /* An executable file of no known format is a shell script. */
    if (errno == ENOEXEC) execve(by_shell[0], by_shell, environment);
    return errno;
}

enum exec_result gv_exec(struct arena *arena, const struct start *start, uint32_t *exit_code,
                         const char **problem)
{
    (void)exit_code;
    int error = start->executable ? replace_process(arena, start) : ENOENT;
    gv_end_lease(start->lease);
    *problem = gv_error_text(arena, error);
    if (error == ENOENT && start->executable && !access(start->executable, F_OK))
        *problem = "its interpreter is missing; check a script's #! line and line endings, or what "
                   "system a binary is for";
    return error == ENOENT ? EXEC_NOT_FOUND : EXEC_NOT_EXECUTABLE;
}
