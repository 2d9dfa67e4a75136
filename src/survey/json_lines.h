/* Finds places in JSON text, for messages: jansson keeps none. Lines count from 1. */
#ifndef GPUVET_SURVEY_JSON_LINES_H
#define GPUVET_SURVEY_JSON_LINES_H

#include "base/text.h"

/* The first line on which lists and objects nest deeper than `depth`, or 0. */
int gv_line_deeper_than(const char *text, size_t depth);

/* The line of the value that a path such as "trials[2].status" names, as far as the path can be
 * followed. The path ends at a colon, so a problem from the codec will do. */
int gv_line_of_value(struct arena *arena, const char *text, const char *path);

#endif
