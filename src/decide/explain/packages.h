/* What the user is told about the engines that a program has as packages. */
#ifndef GPUVET_DECIDE_EXPLAIN_PACKAGES_H
#define GPUVET_DECIDE_EXPLAIN_PACKAGES_H

#include "decide/explain/account.h"

void gv_tell_of_packages(const struct account *a, bool is_short_of_gpu, notice_list *notices);
/* Parts for the line that names the devices in use: which package gets which, and whose kernels
 * were not checked. None for a program without packages. */
text_list gv_package_caveats(const struct account *a);

#endif
