/* What a framework, such as PyTorch, shows of the devices of its API. */
#ifndef GPUVET_DECIDE_EVIDENCE_FRAMEWORK_H
#define GPUVET_DECIDE_EVIDENCE_FRAMEWORK_H

#include "decide/evidence/exam.h"

bool gv_is_framework(const struct standing *standing);
/* After the findings of ggml's backends. A device that both list has one route, since one mask
 * hides it from both. */
void gv_add_framework_findings(const struct inquiry *q, struct evidence *e,
                               const struct standing *framework, const struct exam *exam);

enum engine { ENGINE_GGML, ENGINE_FRAMEWORK };
/* Whether that engine could compute on the route. */
bool gv_serves(const struct route *route, enum engine engine);

#endif
