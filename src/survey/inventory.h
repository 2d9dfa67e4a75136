/* Takes the inventory. It reads files only. */
#ifndef GPUVET_SURVEY_INVENTORY_H
#define GPUVET_SURVEY_INVENTORY_H

#include "model/inventory.h"
#include "model/request.h"

/* Gives NULL, or why the request's program or ggml folder cannot be vetted. */
const char *gv_take_inventory(struct arena *arena, const struct request *request,
                              variable_list environment, struct inventory *inventory);

/* The libraries that loading this one brings with it, as far as its imports tell. */
text_list gv_imported_libraries(struct arena *arena, const struct program *program,
                                variable_list environment, const char *library);

#endif
