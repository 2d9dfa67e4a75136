/* Turning what is to be hidden into a setup, with the narrowest lever that works. */
#ifndef GPUVET_DECIDE_EDITS_H
#define GPUVET_DECIDE_EDITS_H

#include "decide/decision.h"

struct edits {
    struct setup setup;
    const struct trial *failed_listing; /* the Vulkan drivers that stay cannot be listed together */
};

/* Also sets `hidden` of each driver and route to what the setup achieves, and each route's `label`
 * to what ggml should call it. */
struct edits gv_make_edits(struct decision *d);
bool gv_is_withheld(const struct setup *setup, const struct standing *backend);

/* For trials: these hide only drivers that kill a process. */
void gv_hide_fatal_vulkan(struct decision *d, struct setup *setup);
void gv_hide_fatal_icds(struct decision *d, struct setup *setup);

#endif
