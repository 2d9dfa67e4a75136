/* Vulkan's routes. Each driver is examined alone, but ggml's mask counts the devices of them all,
 * and a layer can make any of them look guilty. */
#ifndef GPUVET_DECIDE_VULKAN_H
#define GPUVET_DECIDE_VULKAN_H

#include "decide/decision.h"

/* Examines each driver natively and adds its routes. */
void gv_list_vulkan(struct decision *d);
/* Checks those routes through the program's backend, if it has one. */
void gv_check_vulkan(struct decision *d);

/* Gives the routes of drivers that are not `hidden` their raw_index under `setup`, and other routes
 * -1. Gives the trial that listed them if that failed. */
const struct trial *gv_number_vulkan(struct decision *d, const struct setup *setup);
/* The routes that have a raw_index, in that order. */
route_list gv_vulkan_listing(struct decision *d);
/* Whether nothing in the loader's listing tells two devices, or their drivers, apart. */
bool gv_looks_same(const struct sighting *a, const struct sighting *b);
/* Whether ggml lists this route when no mask is set. */
bool gv_ggml_takes(const struct route *route);

#endif
