/* What Linux says about accelerators in /sys, /proc and /dev. No device is opened or woken. */
#ifndef GPUVET_OS_LINUX_SYSFS_H
#define GPUVET_OS_LINUX_SYSFS_H

#include "model/inventory.h"

/* Fills in the machine, the host's memory and the adapters. `root` goes before every path. */
void gv_read_sysfs(struct arena *arena, const char *root, struct inventory *inventory);

/* One of the kernel's short files, trimmed; NULL if it cannot be read. */
const char *gv_kernel_text(struct arena *arena, const char *folder, const char *name);

#endif
