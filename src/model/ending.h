/* How a watched program ended, in terms that all systems share. */
#ifndef GPUVET_MODEL_ENDING_H
#define GPUVET_MODEL_ENDING_H

enum ending_kind {
    ENDING_BLAMELESS, /* it succeeded, never started, or someone ended it */
    ENDING_FAILURE,   /* it gave a status of its own */
    ENDING_CRASH,
    ENDING_ENGINE, /* it lives, and says that a process of its own has ended */
};

struct ending {
    enum ending_kind kind;
    const char *how; /* "SIGABRT", "exit status 1" */
};

#endif
