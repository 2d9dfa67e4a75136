/* The parts of os/posix/probe/guard.h that POSIX leaves to each system. */
#include "os/posix/probe/guard.h"

#include "os/file.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LARGEST_ENVIRONMENT = 4 << 20 };

static bool is_marked(const char *number, const char *mark)
{
    struct arena scratch = {0};
    const char *bytes;
    size_t size;
    bool found = !gv_read_file(&scratch, gv_format(&scratch, "/proc/%s/environ", number),
                               LARGEST_ENVIRONMENT, &bytes, &size) &&
                 memmem(bytes, size, mark, strlen(mark));
    gv_arena_free(&scratch);
    return found;
}

pid_list gv_marked_processes(struct arena *arena, const char *mark)
{
    pid_list marked = {0};
    /* A /proc from another pid namespace has other processes under our numbers. */
    if (!gv_same(gv_real_path(arena, "/proc/self"), gv_format(arena, "/proc/%d", getpid())))
        return marked;
    text_list names = gv_list_folder(arena, "/proc");
    EACH (const char *, name, names) {
        uint64_t number = 0;
        if (gv_parse_number(*name, &number) && is_marked(*name, mark))
            APPEND(arena, marked, (pid_t)number);
    }
    return marked;
}

void gv_take_guards_name(struct arena *arena)
{
    static const char name[] = "gv-guard";
    const char *line;
    size_t size;
    prctl(PR_SET_NAME, name);
    if (gv_read_file(arena, "/proc/self/cmdline", LARGEST_ENVIRONMENT, &line, &size) ||
        size < sizeof name || !gv_same(line, program_invocation_name))
        return;
    memcpy(memset(program_invocation_name, 0, size), name, sizeof name);
}

static int shed_library(struct dl_phdr_info *library, size_t size, void *user)
{
    (void)size, (void)user;
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        uintptr_t start = library->dlpi_addr + part->p_vaddr, end = start + part->p_filesz;
        start = (start + page - 1) / page * page;
        if (part->p_type != PT_LOAD || part->p_flags & PF_W || start + page > end) continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        madvise((void *)start, (end - start) / page * page, MADV_DONTNEED);
    }
    return 0;
}

void gv_shed_code(void)
{
    dl_iterate_phdr(shed_library, NULL);
}
