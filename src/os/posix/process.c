/* What a parent and a keeper both need to know about processes. */
#include "os/posix/child.h"

#include <signal.h>
#include <sys/wait.h>

/* Processes come and go while the tree is read, so it need not be a tree, nor finite. */
enum { MOST_DESCENDANTS = 4096 };

pid_list gv_descendants(struct arena *arena, pid_t ancestor)
{
    pid_list all = gv_children_of(arena, ancestor);
    for (size_t i = 0; i < all.count && all.count < MOST_DESCENDANTS; i++) {
        pid_list children = gv_children_of(arena, all.at[i]);
        EACH (const pid_t, child, children) APPEND(arena, all, *child);
    }
    return all;
}

#define NAMED(number) [number] = #number
static const char *const signal_names[] = {
    NAMED(SIGABRT), NAMED(SIGALRM), NAMED(SIGBUS),    NAMED(SIGFPE),  NAMED(SIGHUP),
    NAMED(SIGILL),  NAMED(SIGINT),  NAMED(SIGKILL),   NAMED(SIGPIPE), NAMED(SIGPROF),
    NAMED(SIGQUIT), NAMED(SIGSEGV), NAMED(SIGSYS),    NAMED(SIGTERM), NAMED(SIGTRAP),
    NAMED(SIGUSR1), NAMED(SIGUSR2), NAMED(SIGVTALRM), NAMED(SIGXCPU), NAMED(SIGXFSZ),
};

const char *gv_ending_text(struct arena *arena, int status)
{
    if (!WIFSIGNALED(status)) return gv_format(arena, "exit status %d", WEXITSTATUS(status));
    size_t number = (size_t)WTERMSIG(status);
    if (number < COUNT(signal_names) && signal_names[number]) return signal_names[number];
    return gv_format(arena, "signal %zu", number);
}
