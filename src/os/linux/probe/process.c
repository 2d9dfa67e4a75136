/* The parts of os/probe.h and os/posix/probe/keeper.h that POSIX leaves to each system. */
#include "os/probe.h"

#include "os/file.h"
#include "os/linux/libc.h"
#include "os/posix/probe/keeper.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

void gv_close_descriptors_from(int first)
{
    if (SPAWN_CLOSES) return;
    struct arena scratch = {0};
    text_list names = gv_list_folder(&scratch, "/proc/self/fd");
    EACH (const char *, name, names) {
        uint64_t number = 0;
        if (gv_parse_number(*name, &number) && number >= (uint64_t)first) close((int)number);
    }
    gv_arena_free(&scratch);
}

void gv_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void gv_die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Not done from the start, because it also shuts a process out of parts of its own /proc. */
void gv_forbid_core_dump(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

/* ---- Libraries ---- */

struct listing {
    struct arena *arena;
    text_list paths;
};

static int add_library(struct dl_phdr_info *library, size_t size, void *user)
{
    struct listing *listing = user;
    const char *name = library->dlpi_name;
    (void)size;
    /* The executable has no name, and the kernel's own library no path. */
    if (!name || !strchr(name, '/')) return 0;
    const char *path =
        gv_is_absolute(name) ? gv_copy(listing->arena, name) : gv_real_path(listing->arena, name);
    if (path) APPEND(listing->arena, listing->paths, path);
    return 0;
}

text_list gv_loaded_libraries(struct arena *arena)
{
    struct listing listing = {.arena = arena};
    dl_iterate_phdr(add_library, &listing);
    return listing.paths;
}

/* The path in a line of /proc/PID/maps, if that maps code from a file that is still there. */
static const char *code_file(const char *line)
{
    const char *rights = strchr(line, ' '), *path = strchr(line, '/');
    if (!rights || !path || path < rights + 4 || rights[3] != 'x') return NULL;
    return gv_ends(path, " (deleted)") || gv_starts(path, "/dev/") ? NULL : path;
}

/* Lines go in batches, since a socket holds only a few hundred messages, however short. */
struct batch {
    int socket;
    size_t size;
    char bytes[2 * PATH_MAX];
};

static void send_batch(struct batch *batch)
{
    if (batch->size) send(batch->socket, batch->bytes, batch->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    batch->size = 0;
}

static void add_line(struct batch *batch, const char *text)
{
    if (!text) return;
    size_t size = strlen(text);
    if (batch->size + size >= sizeof batch->bytes) send_batch(batch);
    memcpy(batch->bytes + batch->size, text, size);
    batch->size += size;
    batch->bytes[batch->size++] = '\n';
}

/* snprintf is not safe in a signal handler. */
static int open_maps(pid_t process)
{
    char path[] = "/proc/0000000000/maps";
    char *start = path + sizeof "/proc/0000000000" - 1;
    for (; process > 0; process /= 10) *--start = (char)('0' + process % 10);
    start -= strlen("/proc/");
    memcpy(start, "/proc/", strlen("/proc/"));
    return open(start, O_RDONLY | O_CLOEXEC);
}

void gv_send_libraries(pid_t process, int socket)
{
    int maps = open_maps(process);
    if (maps < 0) return;
    struct batch batch = {.socket = socket};
    char bytes[1024], line[PATH_MAX];
    size_t length = 0;
    for (ssize_t count; (count = read(maps, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] != '\n') {
                if (length < sizeof line - 1) line[length++] = bytes[i];
                continue;
            }
            line[length] = '\0';
            add_line(&batch, code_file(line));
            length = 0;
        }
    }
    send_batch(&batch);
    close(maps);
}
