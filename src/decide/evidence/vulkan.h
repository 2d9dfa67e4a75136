/* Vulkan's part in reading the listings. Each driver is examined alone, but ggml's mask counts the
 * devices of them all, and a layer can make any of them look guilty. */
#ifndef GPUVET_DECIDE_EVIDENCE_VULKAN_H
#define GPUVET_DECIDE_EVIDENCE_VULKAN_H

#include "decide/evidence/evidence.h"

/* These add to evidence that is still being read. */

/* Examines each driver natively and adds its routes. */
void gv_add_vulkan_routes(const struct inquiry *q, struct evidence *e);
/* Lists the drivers together, where the user's numbers or a layer's honesty depend on that. */
void gv_add_joint_listing(const struct inquiry *q, struct evidence *e);
/* Checks those routes through the program's backend, if it has one. */
void gv_add_vulkan_checks(const struct inquiry *q, struct evidence *e);

#endif
