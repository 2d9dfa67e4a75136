/* Spelling the variables that hide things, so that they only ever narrow what the user set. */
#ifndef GPUVET_DECIDE_MASKS_H
#define GPUVET_DECIDE_MASKS_H

#include "model/inventory.h"

#define VULKAN_MASK "GGML_VK_VISIBLE_DEVICES"
#define AMD_OPENCL_MASK "GPU_DEVICE_ORDINAL"
#define DEVICE_ID_FILTER "VK_LOADER_DEVICE_ID_FILTER"
#define VENDOR_ID_FILTER "VK_LOADER_VENDOR_ID_FILTER"
#define LAYERS_OFF "VK_LOADER_LAYERS_DISABLE"

/* What the spelling depends on. */
struct speller {
    struct arena *arena;
    variable_list inherited;
    bool on_windows;
};

/* Positions in a listing that was made under the user's masks, in rising order. */
typedef LIST(int) position_list;

/* The name of the user's variable that masks this API, or NULL. */
const char *gv_user_mask(const struct speller *s, const struct api *api);
/* Whether single devices can be hidden from this API. */
bool gv_can_mask(const struct speller *s, const struct api *api);
bool gv_has_early_mask(const struct speller *s, const struct api *api);
/* How many devices the user's masks can leave at the most. */
size_t gv_mask_limit(const struct speller *s, const struct api *api);
/* The edits that leave only these positions visible. */
variable_list gv_mask(const struct speller *s, const struct api *api, bool early,
                      position_list keep);
/* The value that does so in a plain list of indices, such as AMD's OpenCL driver reads. */
const char *gv_narrowed_list(const struct speller *s, const char *name, position_list keep);

/* The edits that leave a loader only these drivers. */
variable_list gv_offer_drivers(const struct speller *s, enum loader_kind loader,
                               driver_list drivers);
variable_list gv_layers_off(const struct speller *s, layer_list layers);

/* Whether gpuvet hides devices or drivers from the API by this variable. */
bool gv_hides_from(const struct api *api, const char *name);
/* Whether it is one by which gv_offer_drivers acts. */
bool gv_offers_drivers(const char *name);
const char *gv_library_path_name(const struct speller *s);

#endif
