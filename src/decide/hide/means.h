/* The means of hiding, which view.c applies in turn. */
#ifndef GPUVET_DECIDE_HIDE_MEANS_H
#define GPUVET_DECIDE_HIDE_MEANS_H

#include "decide/hide/view.h"

/* Adds its edits to the view that is being made, and marks what they hide. */
typedef void means(const struct proposal *p, struct view *view);

means gv_hide_vulkan_drivers, gv_hide_opencl_drivers, gv_withhold_backends;   /* drivers.c */
means gv_filter_vulkan, gv_filter_opencl, gv_filter_runtimes, gv_filter_npus; /* filters.c */
means gv_mask_ggml_vulkan;                                                    /* vulkan_mask.c */
means gv_mask_vendor_apis, gv_mask_amd_opencl, gv_shield_fallbacks,
    gv_follow_shared_masks; /* vendor_masks.c */

means gv_switch_off_parts, gv_leave_one_part, gv_admit_devices; /* bundle.c */

/* Whether hiding the route would move a chosen one that goes by its place. */
bool gv_keeps_a_place(const struct proposal *p, const struct route *route);
bool gv_is_withheld(const struct setup *setup, const struct standing *backend);

#endif
