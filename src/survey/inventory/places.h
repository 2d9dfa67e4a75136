/* Where vendors' libraries tend to lie when they are off the search path. */
#ifndef GPUVET_SURVEY_INVENTORY_PLACES_H
#define GPUVET_SURVEY_INVENTORY_PLACES_H

#include "model/setup.h"

/* The folders that may hold what this library needs, the likeliest first. Only the user, an
 * administrator or the library's own owner can have filled them. */
text_list gv_stray_places(struct arena *arena, variable_list environment, const char *library);
/* Whether it is one of those that hold the libraries of the whole system. */
bool gv_is_shared_place(const char *folder);

#endif
