/* The libraries that a finished trial depends on. */
#ifndef GPUVET_SURVEY_LIBRARIES_H
#define GPUVET_SURVEY_LIBRARIES_H

#include "survey/surveyor.h"

/* Their paths: those in `loaded`, those that the child may have been loading when it failed, and
 * the places where one that was missing could appear. */
text_list gv_trial_libraries(struct arena *arena, const struct surveyor *surveyor,
                             const struct trial *trial, text_list loaded);

#endif
