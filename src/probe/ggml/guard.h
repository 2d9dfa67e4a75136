/* Telling a busy device from a broken one. ggml aborts on both, and only its log says which. */
#ifndef GPUVET_PROBE_GGML_GUARD_H
#define GPUVET_PROBE_GGML_GUARD_H

#include "probe/ggml/abi.h"
#include "probe/probe.h"

/* Starts reading ggml's messages. They still go to stderr, for the trial's output. */
void gv_ggml_listen(const struct ggml *ggml);
/* Runs `work`, and gives NULL. If ggml aborts in it because the device is busy, gives the reason
 * instead. Any other abort ends the process. */
const char *gv_ggml_guarded(void (*work)(struct probe *probe, void *subject), struct probe *probe,
                            void *subject);
/* gv_fail, but with STATUS_BUSY if that is what ggml's messages say. */
bool gv_ggml_fail(struct probe *probe, enum status status, const char *detail);
/* Says that all is well so far, so that no earlier message explains a later failure. */
void gv_ggml_forget_messages(void);

#endif
