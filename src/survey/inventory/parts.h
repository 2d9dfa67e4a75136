/* The steps of taking an inventory, in the order in which they are taken. */
#ifndef GPUVET_SURVEY_INVENTORY_PARTS_H
#define GPUVET_SURVEY_INVENTORY_PARTS_H

#include "model/request.h"
#include "survey/inventory/finder.h"

/* The program and its ggml. Gives NULL, or why the request cannot be vetted. */
const char *gv_add_program(struct finder *finder, const struct request *request,
                           struct inventory *inventory);
/* For gv_add_program: ggml's backends. `folders` are where the program looks for plugins. */
void gv_add_backends(struct finder *finder, text_list folders, bool with_current_folder,
                     struct inventory *inventory);

/* The plugins in one folder, as `opener` would get them. */
void gv_add_plugins_in(struct finder *finder, const struct library *opener, const char *folder,
                       struct inventory *inventory);
/* For gv_add_program. False if this build has no bundle. */
struct bundling;
bool gv_add_bundle(struct finder *finder, const struct bundling *bundling,
                   struct inventory *inventory);
/* For gv_add_program, before and after ggml is followed. The first makes the interpreter the
 * finder's program, and gives the folders of the ggml to follow. */
text_list gv_take_packages(struct finder *finder, struct installed *installed);
void gv_add_packages(struct finder *finder, struct inventory *inventory);

/* `loader` is the API's loader, which may be missing. */
void gv_add_vulkan(struct finder *finder, const struct library *loader,
                   struct inventory *inventory);
void gv_add_opencl(struct finder *finder, const struct library *loader,
                   struct inventory *inventory);

#endif
