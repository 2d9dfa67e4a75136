/* The user's variables that hide a GPU, and what is wrong with them. */
#ifndef GPUVET_DECIDE_EXPLAIN_BAD_MASKS_H
#define GPUVET_DECIDE_EXPLAIN_BAD_MASKS_H

#include "decide/explain/obstacle.h"

/* What every such reason starts with. */
#define HIDDEN_BY "hidden by "

struct obstacle gv_hidden_by(const struct inquiry *q, const char *variable);
/* The mask that may keep an API from listing a device. With `only_flawed`, one that surely does. */
struct obstacle gv_mask_in_the_way(const struct inquiry *q, const struct evidence *e,
                                   const struct api *api, bool only_flawed);
/* The variable under which ggml leaves a linked backend alone. The backend may be absent. */
struct obstacle gv_switched_off(const struct inquiry *q, const struct standing *backend);
/* The variable that gives an API's loader its own list of drivers. */
struct obstacle gv_replaced_drivers(const struct inquiry *q, const struct api *api);

#endif
