#include "survey/trial_lock.h"

#include "os/file.h"
#include "os/host.h"

enum {
    POLL_MS = 15,
    PULSE_MS = 500,
    PULSE_PATIENCE_MS = 5000, /* after which the holder is taken to be stopped */
    LONGEST_WAIT_MS = 600000,
};

struct trial_lock gv_trial_lock(struct arena *arena, const char *entry_path)
{
    return (struct trial_lock){.path = gv_format(arena, "%s.lock", entry_path),
                               .pulse = gv_format(arena, "%s.pulse", entry_path)};
}

bool gv_try_trial_lock(struct arena *arena, struct trial_lock *lock)
{
    uint64_t now = gv_now_ms();
    if (!lock->first_try_ms)
        lock->first_try_ms = lock->pulse_ms = now;
    else if (now - lock->last_try_ms < POLL_MS)
        return false;
    lock->last_try_ms = now;
    if (gv_try_lock(arena, lock->path, &lock->file) != LOCK_HELD) return true;
    uint64_t pulse_ns = gv_quick_file_facts(lock->pulse).modified_ns;
    if (pulse_ns != lock->pulse_ns) lock->pulse_ms = now;
    lock->pulse_ns = pulse_ns;
    return now - lock->pulse_ms > PULSE_PATIENCE_MS || now - lock->first_try_ms > LONGEST_WAIT_MS;
}

void gv_pulse_trial_lock(struct trial_lock *lock)
{
    if (!lock->file || gv_now_ms() - lock->pulse_ms < PULSE_MS) return;
    lock->pulse_ms = gv_now_ms();
    struct arena scratch = {0};
    gv_write_file(&scratch, lock->pulse, "", 0);
    gv_arena_free(&scratch);
}

/* Two launches may then come to hold the old file and a new one. Both look into the cache first,
 * and at worst a trial runs twice. */
void gv_release_trial_lock(struct trial_lock *lock)
{
    if (!lock->file) return;
    struct arena scratch = {0};
    gv_remove(&scratch, lock->pulse);
    gv_remove(&scratch, lock->path);
    gv_arena_free(&scratch);
    gv_close_file(lock->file);
    lock->file = NULL;
}
