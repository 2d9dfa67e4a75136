/* The parts of os/posix/child.h and os/lease.h that POSIX leaves to each system. */
#include "os/posix/child.h"

#include "os/lease.h"

#include <fcntl.h>
#include <libproc.h>
#include <mach/mach_time.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_CHILDREN = 1024, MOST_PROCESSES = 16384 };

const short gv_spawn_flags = POSIX_SPAWN_CLOEXEC_DEFAULT;

int gv_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
    (void)actions;
    (void)first;
    return 0;
}

/* This system cannot do both in one step. A process that the host starts in between keeps the
 * ends open, which does no harm, since nothing waits for them to close. */
static void close_on_exec(const int ends[2])
{
    for (int i = 0; i < 2; i++) fcntl(ends[i], F_SETFD, FD_CLOEXEC);
}

bool gv_make_pipe(int ends[2])
{
    if (pipe(ends) != 0) return false;
    close_on_exec(ends);
    return true;
}

bool gv_make_socket_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return false;
    close_on_exec(ends);
    /* Older releases ignore MSG_NOSIGNAL, and the default buffer holds only 8 KiB. */
    const int on = 1, room = 256 * 1024;
    for (int i = 0; i < 2; i++) {
        setsockopt(ends[i], SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
        setsockopt(ends[i], SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
    }
    return true;
}

pid_list gv_children_of(struct arena *arena, pid_t parent)
{
    pid_list children = {0};
    pid_t found[MOST_CHILDREN] = {0};
    int count = proc_listchildpids(parent, found, sizeof found);
    for (int i = 0; i < count && i < MOST_CHILDREN; i++)
        if (found[i] > 0) APPEND(arena, children, found[i]);
    return children;
}

uint64_t gv_cpu_time_ms(struct arena *arena, pid_t process)
{
    (void)arena;
    struct rusage_info_v1 usage;
    mach_timebase_info_data_t tick;
    if (proc_pid_rusage(process, RUSAGE_INFO_V1, (rusage_info_t *)&usage) != 0 ||
        mach_timebase_info(&tick) != KERN_SUCCESS)
        return 0;
    /* In Mach's ticks, which are nanoseconds only on Intel processors. */
    uint64_t ticks = usage.ri_user_time + usage.ri_system_time + usage.ri_child_user_time +
                     usage.ri_child_system_time;
    return ticks * tick.numer / tick.denom / 1000000;
}

bool gv_is_runnable(struct arena *arena, pid_t process)
{
    (void)arena;
    struct proc_taskinfo task;
    return proc_pidinfo(process, PROC_PIDTASKINFO, 0, &task, sizeof task) > 0 &&
           task.pti_numrunning > 0;
}

static pid_list all_processes(struct arena *arena)
{
    pid_t *found = gv_alloc(arena, MOST_PROCESSES, sizeof *found);
    int count = found ? proc_listallpids(found, MOST_PROCESSES * sizeof *found) : 0;
    return (pid_list){found, count > 0 ? (size_t)count : 0, MOST_PROCESSES};
}

/* launchd starts them, and nothing tells which of them serves whom. */
pid_list gv_compiler_services(struct arena *arena)
{
    pid_list services = {0}, processes = all_processes(arena);
    EACH (const pid_t, process, processes) {
        char name[64] = "";
        if (proc_name(*process, name, sizeof name) > 0 && gv_starts(name, "MTLCompiler"))
            APPEND(arena, services, *process);
    }
    return services;
}

text_list gv_running_executables(struct arena *arena)
{
    text_list paths = {0};
    pid_list processes = all_processes(arena);
    EACH (const pid_t, process, processes) {
        char path[PROC_PIDPATHINFO_MAXSIZE];
        if (proc_pidpath(*process, path, sizeof path) > 0)
            APPEND(arena, paths, gv_copy(arena, path));
    }
    return paths;
}
