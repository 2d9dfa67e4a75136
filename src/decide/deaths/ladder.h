/* Stepping down after deaths: a cure, then another route or all cures, then no more of the device.
 * No trial can show that a cure works, so the next launch is its trial. */
#ifndef GPUVET_DECIDE_DEATHS_LADDER_H
#define GPUVET_DECIDE_DEATHS_LADDER_H

#include "decide/evidence/evidence.h"

/* The evidence with the routes that are given up as failed, whatever their checks say. */
const struct evidence *gv_with_deaths(const struct inquiry *q, const struct evidence *e);
/* The plan with its list of deaths, and with the cures and a line for the routes at work. */
struct plan gv_plan_after_deaths(const struct inquiry *q, const struct evidence *e,
                                 struct plan plan);

#endif
