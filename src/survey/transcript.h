/* Builds a trial from what its child says. It does no I/O, and trusts none of the bytes. */
#ifndef GPUVET_SURVEY_TRANSCRIPT_H
#define GPUVET_SURVEY_TRANSCRIPT_H

#include "model/survey.h"
#include "os/process.h"

enum { OUTPUT_TAIL_BYTES = 2048 };

struct partial_line {
    char *bytes;
    size_t size, room;
    bool overlong;
};

/* Zeroed but for `arena` and `trial.order`, it is ready. */
struct transcript {
    struct arena *arena;
    struct trial trial;
    text_list loaded; /* the libraries that the child loaded */

    size_t reports; /* that were understood */
    size_t stages;  /* that were entered; naming the present one again does not count */
    enum stage stage;
    const char *check;
    int position; /* of the sighting being checked, or -1; only if `stages` is not 0 */
    bool has_outcome, done;
    bool overflowed; /* it has said more than any child needs to */

    struct partial_line report_line, loaded_line;
    size_t heard_bytes;
    char tail[OUTPUT_TAIL_BYTES];
    size_t tail_size;
    bool tail_is_cut;
};

void gv_transcript_feed(struct transcript *transcript, enum child_stream stream, const char *bytes,
                        size_t size);

/* The sighting being checked, or NULL. */
struct sighting *gv_transcript_current(const struct transcript *transcript);

/* Completes the trial. `ending` is ok for an exit with 0, crashed, timeout, or untested if gpuvet
 * gave up; `how` says it in words. */
void gv_transcript_end(struct transcript *transcript, enum status ending, const char *how);

#endif
