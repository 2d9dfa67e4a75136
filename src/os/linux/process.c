/* The parts of os/posix/child.h and os/lease.h that POSIX leaves to each system. */
#include "os/posix/child.h"

#include "os/file.h"
#include "os/lease.h"
#include "os/linux/libc.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { PROC_FILE_LIMIT = 1 << 20 };
/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_REAPED_USER = 16, STAT_REAPED_SYSTEM = 17 };

const short gv_spawn_flags = 0;

int gv_spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
#if SPAWN_CLOSES
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    (void)actions;
    (void)first;
    return 0;
#endif
}

bool gv_make_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool gv_make_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

/* A /proc from another pid namespace has other processes under our numbers. */
static bool proc_is_ours(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static const char *read_proc(struct arena *arena, const char *path)
{
    const char *text = NULL;
    size_t size = 0;
    return gv_read_file(arena, path, PROC_FILE_LIMIT, &text, &size) ? NULL : text;
}

static const char *read_stat(struct arena *arena, pid_t process)
{
    return read_proc(arena, gv_format(arena, "/proc/%d/stat", process));
}

static uint64_t stat_field(const char *stat, int field)
{
    /* The name before the state is in parentheses, and may hold anything. */
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int i = STAT_STATE; at && i <= field; i++) at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static pid_t to_pid(const char *text)
{
    uint64_t number = 0;
    return gv_parse_number(text, &number) && number <= INT32_MAX ? (pid_t)number : 0;
}

static pid_list search_for_children(struct arena *arena, pid_t parent)
{
    pid_list children = {0};
    text_list names = gv_list_folder(arena, "/proc");
    EACH (const char *, name, names) {
        struct arena scratch = {0};
        pid_t process = to_pid(*name);
        if (process && stat_field(read_stat(&scratch, process), STAT_PARENT) == (uint64_t)parent)
            APPEND(arena, children, process);
        gv_arena_free(&scratch);
    }
    return children;
}

pid_list gv_children_of(struct arena *arena, pid_t parent)
{
    pid_list children = {0};
    if (!proc_is_ours()) return children;
    /* These lists are an option of the kernel's build. */
    if (access("/proc/thread-self/children", F_OK) != 0) return search_for_children(arena, parent);

    const char *folder = gv_format(arena, "/proc/%d/task", parent);
    text_list threads = gv_list_folder(arena, folder);
    EACH (const char *, thread, threads) {
        const char *list = read_proc(arena, gv_format(arena, "%s/%s/children", folder, *thread));
        text_list words = gv_split(arena, list, ' ');
        EACH (const char *, word, words)
            if (to_pid(*word)) APPEND(arena, children, to_pid(*word));
    }
    return children;
}

uint64_t gv_cpu_time_ms(struct arena *arena, pid_t process)
{
    clockid_t clock = 0;
    struct timespec own = {0};
    if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &own);
    const char *stat = proc_is_ours() ? read_stat(arena, process) : NULL;
    uint64_t ticks = stat_field(stat, STAT_REAPED_USER) + stat_field(stat, STAT_REAPED_SYSTEM);
    return (uint64_t)own.tv_sec * 1000 + (uint64_t)own.tv_nsec / 1000000 +
           ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

bool gv_is_runnable(struct arena *arena, pid_t process)
{
    const char *folder = gv_format(arena, "/proc/%d/task", process);
    text_list threads = proc_is_ours() ? gv_list_folder(arena, folder) : (text_list){0};
    EACH (const char *, thread, threads) {
        const char *stat = read_proc(arena, gv_format(arena, "%s/%s/stat", folder, *thread));
        if (stat && gv_starts(strrchr(stat, ')'), ") R")) return true;
    }
    return false;
}

/* Drivers compile in their own process here, or in one that they start. */
pid_list gv_compiler_services(struct arena *arena)
{
    (void)arena;
    return (pid_list){0};
}

text_list gv_running_executables(struct arena *arena)
{
    text_list paths = {0}, names = gv_list_folder(arena, "/proc");
    EACH (const char *, name, names) {
        if (!to_pid(*name)) continue;
        char path[PATH_MAX];
        ssize_t size = readlink(gv_format(arena, "/proc/%s/exe", *name), path, sizeof path);
        if (size > 0) APPEND(arena, paths, gv_copy_bytes(arena, path, (size_t)size));
    }
    return paths;
}
