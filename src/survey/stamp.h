/* What a trial depends on, as hashes: the key under which it is kept, and the files that must not
 * have changed since. */
#ifndef GPUVET_SURVEY_STAMP_H
#define GPUVET_SURVEY_STAMP_H

#include "survey/surveyor.h"

struct stamped_file {
    uint64_t name, stamp;
};

/* Looks at each file once, however many trials depend on it. */
struct stamper {
    const struct surveyor *surveyor;
    uint64_t machine; /* all that every trial of this survey depends on, but for variables */
    uint64_t boot;    /* the same, until the machine restarts or sleeps */
    struct stamped_file *files;
    size_t count, room;
};

void gv_start_stamping(struct stamper *stamper, const struct surveyor *surveyor);
/* Makes it look at each file anew. */
void gv_forget_stamps(struct stamper *stamper);

/* Adds the files' paths, sizes, times and rights, or their absence, to a hash. */
uint64_t gv_stamp_files(struct stamper *stamper, uint64_t hash, text_list paths);

/* It leaves out the checks: one entry serves all orders whose checks it includes. */
uint64_t gv_order_key(const struct stamper *stamper, const struct order *order);
/* The files that an order depends on, as far as they are known before it runs. */
text_list gv_order_files(const struct surveyor *surveyor, const struct order *order);
/* The folders in which a child looks for libraries before the system's. */
text_list gv_search_folders(const struct surveyor *surveyor);

#endif
