/* Spelling the variables that hide things, so that they only ever narrow what the user set. */
#ifndef GPUVET_DECIDE_MASKS_H
#define GPUVET_DECIDE_MASKS_H

#include "decide/decision.h"

/* Positions in a listing that was made under the user's masks, in rising order. */
typedef LIST(int) position_list;

/* The name of the user's variable that masks this API, or NULL. */
const char *gv_user_mask(const struct decision *d, const struct api *api);
/* Whether single devices can be hidden from this API. */
bool gv_can_mask(const struct decision *d, const struct api *api);
/* How many devices the user's masks can leave at the most. */
size_t gv_mask_limit(const struct decision *d, const struct api *api);
/* Leaves only these positions visible. With `rocr`, it acts before HIP's runtime has started. */
void gv_mask(const struct decision *d, const struct api *api, bool rocr, position_list keep,
             variable_list *edits);
/* The same for a plain list of indices, such as AMD's OpenCL driver reads. */
void gv_mask_variable(const struct decision *d, const char *name, position_list keep,
                      variable_list *edits);

/* Leaves a loader only these drivers: manifests for Vulkan, libraries for OpenCL. */
void gv_offer_vulkan(const struct decision *d, text_list manifests, struct setup *setup);
void gv_offer_opencl(const struct decision *d, text_list libraries, struct setup *setup);
void gv_turn_off_layer(const struct decision *d, const struct layer *layer, variable_list *edits);

#endif
