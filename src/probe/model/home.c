#include "probe/model/home.h"

#include "os/host.h"

#define PREFIX "server-"

static const char *lock_of(struct arena *arena, const char *folder)
{
    return gv_format(arena, "%s.lock", folder);
}

void gv_remove_home(struct arena *arena, struct home home)
{
    if (!home.folder) return;
    gv_remove(arena, home.folder);
    gv_close_file(home.lock);
    gv_remove(arena, lock_of(arena, home.folder));
}

struct home gv_make_home(struct arena *arena, text_list places)
{
    EACH (const char *, place, places) {
        text_list names = gv_list_matching(arena, *place, PREFIX "*-home");
        EACH (const char *, name, names) {
            struct home left = {.folder = gv_format(arena, "%s/%s", *place, *name)};
            if (gv_try_lock(arena, lock_of(arena, left.folder), &left.lock) == LOCK_TAKEN)
                gv_remove_home(arena, left);
        }
        struct home home = {.folder = gv_format(arena, "%s/" PREFIX "%016llx-home", *place,
                                                (unsigned long long)gv_random_seed())};
        gv_try_lock(arena, lock_of(arena, home.folder), &home.lock);
        if (!gv_make_folder(arena, home.folder)) return home;
        gv_remove_home(arena, home);
    }
    return (struct home){0};
}
