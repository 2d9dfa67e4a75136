/* Finds gpuvet's executable, which is what a probe child runs. */
#ifndef GPUVET_SURVEY_PROBE_PATH_H
#define GPUVET_SURVEY_PROBE_PATH_H

#include "model/request.h"
#include "model/setup.h"

/* Whether this process is gpuvet's executable, under whatever name. */
bool gv_host_is_probe(void);

/* NULL if there is none. A path that the request names is given even if nothing is there. */
const char *gv_find_probe(struct arena *arena, const struct request *request,
                          variable_list environment);

#endif
