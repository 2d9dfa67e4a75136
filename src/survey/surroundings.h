/* A probe is not the program, so it has to be told which libraries the program would get. */
#ifndef GPUVET_SURVEY_SURROUNDINGS_H
#define GPUVET_SURVEY_SURROUNDINGS_H

#include "launch/launch.h"
#include "survey/surveyor.h"

struct surroundings gv_surroundings(struct arena *arena, const struct surveyor *surveyor,
                                    const struct order *order);
/* Whether the program names folders of its own. If not, a probe needs telling nothing. */
bool gv_has_own_folders(const struct program *program);

#endif
