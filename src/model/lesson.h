/* What earlier launches have shown, and no trial can. It outlasts the cache and a reboot. */
#ifndef GPUVET_MODEL_LESSON_H
#define GPUVET_MODEL_LESSON_H

#include "model/speed.h"

/* A route that the program was using. */
struct used_route {
    const char *id, *name; /* of its device */
    const char *api;
    const char *library; /* the file name of its driver */
};
typedef LIST(struct used_route) used_route_list;

/* An end of the program, or of one of its engines, that a device caused. */
struct death {
    const char *program;      /* its file name */
    const char *build;        /* the path of its ggml, or else its own */
    const char *how;          /* "SIGABRT" */
    const char *evidence;     /* "CUDA error: unspecified launch failure" */
    text_list cures;          /* the rules that the evidence points to */
    bool is_full;             /* the card had no room, which is no fault */
    used_route_list suspects; /* several if the evidence does not tell which */
};

/* One of the pointers is set. A kind that a later release has added sets none. */
struct lesson {
    uint64_t time; /* in milliseconds since 1970 */
    const struct death *death;
    const char *model; /* in a program's store, which launches are to check; in no record */
    const struct ranking *ranking;
};
typedef LIST(struct lesson) lesson_list;

extern const struct shape gv_lesson_shape, gv_used_route_shape;

#endif
