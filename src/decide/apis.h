/* What deciding knows about each API: one row each. */
#ifndef GPUVET_DECIDE_APIS_H
#define GPUVET_DECIDE_APIS_H

#include "model/inventory.h"

struct api {
    const char *name;
    int rank;          /* lower is better */
    unsigned serves;   /* COMPUTE_ bits */
    uint32_t vendor;   /* if it drives one vendor's devices only */
    const char *label; /* what ggml puts before a device's position */
    bool has_loader;   /* its drivers are ICDs, which can be hidden one by one */

    const char *mask;        /* the variable that hides devices from the whole API */
    const char *hide_all;    /* never empty, since Windows takes empty for unset */
    const char *mask_prefix; /* what stands before the list of indices */
    bool mask_is_shared;     /* the vendor's other compute APIs obey it too */
};

/* A backend that gpuvet has never heard of gets a row with no name and no mask. */
const struct api *gv_api(const char *name);
bool gv_is_api(const struct api *api, const char *name);

/* Whether a vendor's other driver for the same API is usually the better one. */
bool gv_is_second_choice(const char *driver_name);

#endif
