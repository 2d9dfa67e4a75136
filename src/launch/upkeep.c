#include "launch/upkeep.h"

#include "model/setup.h"
#include "os/file.h"
#include "os/host.h"

#include <inttypes.h>
#include <time.h>

enum { DAY = 24 * 3600, MIRROR_DAYS = 7, NAMED_DAYS = 30, DEEPEST = 64 };

static const char *lease_path(struct arena *arena, const char *root, const char *name)
{
    return gv_format(arena, "%s/leases/%s", root, name);
}

static uint64_t age_in_seconds(struct file_facts facts)
{
    uint64_t now = (uint64_t)time(NULL), then = facts.modified_ns / 1000000000;
    return then < now ? now - then : 0;
}

struct lease gv_note_use(struct arena *arena, const char *root, const char *name)
{
    const char *path = lease_path(arena, root, name);
    struct file_facts facts = gv_quick_file_facts(path);
    if (!facts.exists) gv_make_folder(arena, gv_folder_of(arena, path));
    if (gv_starts(name, MIRROR_PREFIX)) return gv_take_lease(arena, path);
    if (age_in_seconds(facts) > DAY) gv_write_file(arena, path, "", 0);
    return (struct lease){0};
}

/* ---- What a program has left in its mirror ---- */

struct census {
    uint64_t made_ns;
    size_t executables, strangers;
};

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static void count_files(struct arena *arena, const char *folder, int depth, struct census *census)
{
    text_list names = gv_list_folder(arena, folder);
    EACH (const char *, name, names) {
        const char *path = gv_format(arena, "%s/%s", folder, *name);
        if (!gv_same(gv_real_path(arena, path), path)) continue;
        struct file_facts facts = gv_file_facts(path);
        if (facts.is_folder && depth < DEEPEST)
            count_files(arena, path, depth + 1, census);
        else if (gv_same(gv_os_names.os, "windows")) /* links and copies keep their source's time */
            census->strangers += facts.size && facts.modified_ns > census->made_ns &&
                                 !gv_same(*name, OPENCL_FILTER_FILE);
        else if (facts.is_executable)
            census->executables++;
        else
            census->strangers += facts.size > 0;
    }
}

/* A program may write beside its executable, and that is the user's to delete. */
static bool holds_new_files(struct arena *arena, const char *mirror, uint64_t made_ns)
{
    struct census census = {.made_ns = made_ns};
    count_files(arena, gv_real_path(arena, mirror), 0, &census);
    return census.strangers || census.executables > 1;
}

/* ---- Removing ---- */

/* It goes all at once, as it came. */
static void remove_folder(struct arena *arena, const char *root, const char *name)
{
    const char *draft = gv_format(arena, "%s/" DRAFT_PREFIX "%016" PRIx64, root, gv_random_seed());
    if (arena->failed || gv_rename(arena, gv_format(arena, "%s/%s", root, name), draft)) return;
    gv_remove(arena, lease_path(arena, root, name));
    gv_remove(arena, draft);
}

/* For a program that has closed its descriptors, and with them its lease. */
static bool is_running_from(struct arena *arena, const char *name)
{
    text_list executables = gv_running_executables(arena);
    EACH (const char *, path, executables)
        if (gv_contains_any_case(*path, name)) return true;
    return false;
}

static void remove_idle_mirror(struct arena *arena, const char *root, const char *name)
{
    const char *lease = lease_path(arena, root, name);
    if (holds_new_files(arena, gv_format(arena, "%s/%s", root, name),
                        gv_quick_file_facts(lease).modified_ns))
        return;
    struct open_file *lock = NULL;
    if (gv_try_lock(arena, lease, &lock) == LOCK_TAKEN && !is_running_from(arena, name))
        remove_folder(arena, root, name);
    gv_close_file(lock);
}

static void remove_if_unneeded(struct arena *arena, const char *root, const char *name,
                               const char *newest_kind)
{
    const char *path = gv_format(arena, "%s/%s", root, name);
    uint64_t age = age_in_seconds(gv_quick_file_facts(path));
    if (gv_starts(name, DRAFT_PREFIX)) {
        /* Left by a gpuvet that got killed. */
        if (age > DAY) gv_remove(arena, path);
    } else if (gv_starts(name, MIRROR_PREFIX)) {
        if (gv_starts(name, newest_kind) || age / DAY >= MIRROR_DAYS)
            remove_idle_mirror(arena, root, name);
    } else if (gv_starts(name, "vendors-") || gv_starts(name, "filter-")) {
        uint64_t unused = age_in_seconds(gv_quick_file_facts(lease_path(arena, root, name)));
        if (unused > age) unused = age;
        /* The last use is noted only once a day. */
        if (unused / DAY > NAMED_DAYS && unused - DAY > gv_seconds_since_boot())
            remove_folder(arena, root, name);
    }
}

void gv_remove_unneeded(const char *root, const char *newest, const char *kind)
{
    struct arena listing = {0};
    text_list names = gv_list_folder(&listing, root);
    EACH (const char *, name, names) {
        struct arena scratch = {0};
        if (!gv_same(*name, newest)) remove_if_unneeded(&scratch, root, *name, kind);
        gv_arena_free(&scratch);
    }
    gv_arena_free(&listing);
}
