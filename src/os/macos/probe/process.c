/* The parts of os/probe.h and os/posix/probe/keeper.h that POSIX leaves to each system. */
#include "os/probe.h"

#include "os/posix/probe/keeper.h"

#include <libproc.h>
#include <mach-o/dyld.h>
#include <mach/vm_prot.h>
#include <string.h>
#include <sys/socket.h>

/* gv_spawn_flags has seen to it. */
void gv_close_descriptors_from(int first)
{
    (void)first;
}

/* Orphans go to launchd, so a daemon that has left the worker's process group gets away. */
void gv_adopt_orphans(void)
{
}

/* Only a keeper that is itself killed outright leaves its worker behind. */
void gv_die_with_parent(void)
{
}

/* The limit on core files is always obeyed here. */
void gv_forbid_core_dump(void)
{
}

/* Those in the system's shared cache are no files, and change only with a restart. */
text_list gv_loaded_libraries(struct arena *arena)
{
    text_list paths = {0};
    for (uint32_t i = 1; i < _dyld_image_count(); i++) {
        const char *path = _dyld_get_image_name(i);
        if (path && !gv_starts(path, "/usr/lib/") && !gv_starts(path, "/System/"))
            APPEND(arena, paths, gv_copy(arena, path));
    }
    return paths;
}

void gv_send_libraries(pid_t process, int socket)
{
    struct proc_regionwithpathinfo region;
    uint64_t address = 0;
    while (proc_pidinfo(process, PROC_PIDREGIONPATHINFO, address, &region, sizeof region) > 0) {
        char *path = region.prp_vip.vip_path;
        size_t size = strnlen(path, sizeof region.prp_vip.vip_path - 1);
        path[size] = '\n';
        if (path[0] == '/' && (region.prp_prinfo.pri_protection & VM_PROT_EXECUTE))
            send(socket, path, size + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        uint64_t next = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size;
        if (next <= address) break;
        address = next;
    }
}
