/* What Vulkan's and OpenCL's loaders offer and list when some of their drivers are hidden. */
#ifndef GPUVET_DECIDE_EVIDENCE_LOADERS_H
#define GPUVET_DECIDE_EVIDENCE_LOADERS_H

#include "decide/evidence/evidence.h"

/* `hidden` says of each standing, by its number, whether it is to be kept from its loader. */

/* Whether a variable can keep the loader from this driver, and there is any need. */
bool gv_can_hide_icd(const struct inquiry *q, const struct standing *icd);
driver_list gv_staying_icds(const struct inquiry *q, const struct evidence *e,
                            enum loader_kind loader, const bool *hidden);
/* The setup with the loader told of the drivers that stay, if any is hidden. */
struct setup gv_without_icds(const struct inquiry *q, const struct evidence *e, struct setup setup,
                             enum loader_kind loader, const bool *hidden, bool with_mirror);
/* The setup with the loader told of just these. */
struct setup gv_with_icds(const struct inquiry *q, struct setup setup, enum loader_kind loader,
                          driver_list drivers, bool with_mirror);
/* Those that are ruled out, or that kill a process. NULL if memory ran out. */
const bool *gv_fatal_icds(const struct inquiry *q, const struct evidence *e);

struct vulkan_listing {
    route_list routes;         /* in the loader's order */
    const int *places;         /* of each of those routes, by its place in the evidence */
    const struct trial *trial; /* that was to list them, if one was needed */
};
struct vulkan_listing gv_list_vulkan(const struct inquiry *q, const struct evidence *e,
                                     variable_list edits, const bool *hidden);
/* Whether nothing in the loader's listing tells two devices, or their drivers, apart. */
bool gv_looks_same(const struct sighting *a, const struct sighting *b);
/* Whether ggml lists this Vulkan route when no mask is set. */
bool gv_ggml_takes(const struct route *route);
/* Whether it then takes two for one card. */
bool gv_ggml_merges(const struct sighting *a, const struct sighting *b);

#endif
