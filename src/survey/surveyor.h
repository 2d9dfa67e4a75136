/* What stays the same while one survey is taken, and the way back to the caller. */
#ifndef GPUVET_SURVEY_SURVEYOR_H
#define GPUVET_SURVEY_SURVEYOR_H

#include "survey/survey.h"
#include "survey/watchdog.h"

/* How often children are looked at, and the caller is told. */
enum { TICK_MS = 100 };

/* Whether this launch is to run a trial. */
enum claim { CLAIM_GRANTED, CLAIM_AWAITED /* another is at it */, CLAIM_NEEDLESS /* it is done */ };

struct surveyor {
    struct arena *arena; /* the survey's */
    const struct request *request;
    const struct survey *survey;
    const struct observer *observer;
    variable_list environment;
    const char *probe; /* gpuvet's executable; NULL if it was not found */
    struct limits limits;

    bool has_waited, cancelled;
    uint64_t began_ms, told_ms, logged_ms;
};

/* Tells the caller what is being waited for, unless it has just been told. It may cancel. A long
 * wait also gets a line in the log. */
void gv_tell_progress(struct surveyor *surveyor, const char *waiting_for, bool may_compile,
                      uint64_t milliseconds);
/* Tells the caller that the waiting is over, if there was any. */
void gv_end_progress(struct surveyor *surveyor);
void gv_log_trial(const struct surveyor *surveyor, const struct trial *trial);
PRINTF_LIKE(3, 4)
void gv_log(const struct surveyor *surveyor, enum level level, const char *format, ...);

/* What an order loads or runs, in a few words: "libvulkan_radeon.so". */
const char *gv_order_subject(struct arena *arena, const struct inventory *inventory,
                             const struct order *order);

#endif
