/* What the user asks for. Zeroed, it asks for the defaults. */
#ifndef GPUVET_MODEL_REQUEST_H
#define GPUVET_MODEL_REQUEST_H

#include "model/apis.h"
#include "model/lesson.h"

enum purpose {
    PURPOSE_LAUNCH,
    PURPOSE_REPORT,  /* nothing will be started, so a rehearsal is optional */
    PURPOSE_MONITOR, /* and jobs may be running: load nothing large, and skip the rehearsal */
};

struct request {
    text_list command;       /* the program and its arguments; empty for a plain scan */
    text_list own_variables; /* those that its start script or its text may set by itself */
    bool names_server;       /* that text names one which needs a plan of its own */
    const char *ggml;        /* a folder of ggml libraries */
    const char *model;       /* the name of one in the program's store */
    unsigned compute;        /* COMPUTE_ bits; 0 for all */
    text_list apis;          /* allowed, best first, in lower case; empty for all */
    text_list devices, excluded;
    bool exclusions_yield; /* they are the user's defaults, and `devices` came later */
    size_t max_devices;    /* 0 for no limit */
    bool require_gpu, allow_software, deep, quick, skips_model_check;
    const char *check; /* the user's command */
    bool benches;      /* time the model on each sensible set of devices */
    enum purpose purpose;

    uint32_t timeout_ms, busy_timeout_ms; /* 0 for the defaults */
    bool fresh;
    lesson_list unsaved; /* deaths on a full card, and those that could not be written down */
    const char *probe;   /* gpuvet's executable, where it cannot be found unaided */
};

#endif
