/* Lets one launch run a trial while others that need the same one wait for it. */
#ifndef GPUVET_SURVEY_TRIAL_LOCK_H
#define GPUVET_SURVEY_TRIAL_LOCK_H

#include "base/text.h"

struct trial_lock {
    const char *path;
    const char *pulse; /* a file that the holder rewrites while it is at work */
    struct open_file *file;
    uint64_t first_try_ms, last_try_ms, pulse_ms, pulse_ns;
};

/* Its files lie beside the entry's. */
struct trial_lock gv_trial_lock(struct arena *arena, const char *entry_path);
/* Takes the lock if it can. False as long as its holder is worth waiting for. */
bool gv_try_trial_lock(struct arena *arena, struct trial_lock *lock);
/* These two do nothing unless the lock is held. */
void gv_pulse_trial_lock(struct trial_lock *lock);
void gv_release_trial_lock(struct trial_lock *lock);

#endif
