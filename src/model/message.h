/* What a parent and its child say to each other: one JSON object a line, on a private channel.
 *
 * The child is gpuvet's own executable, started with PROBE_ARGUMENT. The parent sends one briefing.
 * The child answers with reports, and names each stage before entering it. */
#ifndef GPUVET_MODEL_MESSAGE_H
#define GPUVET_MODEL_MESSAGE_H

#include "model/survey.h"

#define PROBE_ARGUMENT "--probe-child"
/* What a child says on stderr when a driver has taken the channel from it. */
#define LOST_CHANNEL "gpuvet: the probe's channel was closed"
enum { PROTOCOL_VERSION = 1 };

struct briefing {
    int protocol;
    struct order order;
    struct inventory inventory;
};

enum report_type {
    REPORT_STAGE, /* outcome.stage and outcome.check, for the device at `position`, or for none */
    REPORT_SIGHTING, /* adds or replaces the sighting at `position` */
    REPORT_OUTCOME,  /* the trial's own outcome, with ggml_version, score and answers */
    REPORT_DONE,     /* all results are in; only teardown follows */
};

struct report {
    enum report_type type;
    int position; /* in the trial's sightings; -1 for none */
    struct outcome outcome;
    struct sighting *sighting;
    const char *ggml_version;
    int score;
    struct answers answers;
    text_list loaded; /* with any report: libraries loaded since the last */
};

#endif
