/* Hiding single devices with their API's mask. Both set `hidden` and `label` of the routes. */
#ifndef GPUVET_DECIDE_DEVICE_MASKS_H
#define GPUVET_DECIDE_DEVICE_MASKS_H

#include "decide/decision.h"

/* Gives the trial that was to number the devices, if that failed. */
const struct trial *gv_mask_vulkan_devices(struct decision *d, struct setup *setup);
void gv_mask_vendor_devices(struct decision *d, struct setup *setup);

#endif
