/* Lines that a child might send. */
#ifndef GPUVET_TESTS_REPORTS_H
#define GPUVET_TESTS_REPORTS_H

#include "survey/transcript.h"

#include <string.h>

#define STAGE(position, rest) "{\"type\":\"stage\",\"position\":" #position "," rest "}\n"
#define SIGHTING(position, rest)                                                                   \
    "{\"type\":\"sighting\",\"position\":" #position                                               \
    ",\"sighting\":{\"api\":\"hip\",\"name\":\"GPU " #position "\"" rest "}}\n"
#define LOADING STAGE(-1, "\"stage\":\"load\"")
#define LISTED "{\"type\":\"outcome\",\"position\":-1,\"status\":\"ok\"}\n"
#define DONE "{\"type\":\"done\",\"position\":-1}\n"
#define THREE_DEVICES LOADING SIGHTING(0, "") SIGHTING(1, "") SIGHTING(2, "") LISTED
#define MULTIPLYING STAGE(1, "\"stage\":\"compute\",\"check\":\"multiply\"")

static inline void say(struct transcript *transcript, const char *text)
{
    gv_transcript_feed(transcript, STREAM_REPORTS, text, strlen(text));
}

#endif
