#include "os/probe.h"

#include "os/posix/child.h"
#include "os/posix/posix.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

const char *gv_run_shell(struct arena *arena, const char *command)
{
    char *arguments[] = {"sh", "-c", "--", (char *)command, NULL};
    pid_t shell = 0;
    int error = posix_spawn(&shell, "/bin/sh", NULL, NULL, arguments, gv_environ());
    int status = 0;
    while (!error && waitpid(shell, &status, 0) < 0)
        if (errno != EINTR) error = errno;
    if (error) return gv_error_text(arena, error);
    return status ? gv_ending_text(arena, status) : NULL;
}
