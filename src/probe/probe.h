/* The child's side of a trial: what each API's probe provides, and what it may call. */
#ifndef GPUVET_PROBE_PROBE_H
#define GPUVET_PROBE_PROBE_H

#include "model/message.h"

/* A device that a probe has listed. It stays where it is for the life of the child. */
struct target {
    struct sighting sighting;
    int position;
    const struct api_probe *api;
    void *handle; /* the probe's own */
};

struct probe {
    struct arena *arena;
    const struct order *order;
    const struct inventory *inventory;
    const char *ggml_version;
    int score;
    struct answers answers;
    text_list borrowed; /* libraries that a process of the probe's own has loaded */
    uint64_t random;    /* the state behind fresh inputs */

    /* The rest is kept by probe/main.c and probe/report.c. */
    struct channel *channel;
    LIST(struct target *) targets;
    struct target *current; /* the one being checked */
    enum stage stage;
    const char *check;
    bool failed;            /* gv_fail was called for this listing or check */
    struct outcome failure; /* with what */
    text_list loaded;
    const char *last_reports; /* made in advance, for when memory runs out */
};

struct api_probe {
    const char *api;
    /* Loads and lists, with gv_sight for each device. In an order that is `together`, an API with a
     * loader is listed once, through the loader, and `driver` is NULL; so it is for ggml always. */
    void (*list)(struct probe *probe, const struct driver *driver);
    /* Checks one device. It has passed if this returns without a call of gv_fail. */
    void (*check)(struct probe *probe, struct target *target);
    /* Optional: copies known data from a device to another, which a failure counts against. */
    void (*copy)(struct probe *probe, struct target *from, struct target *to);
    /* Optional: releases what the checks made, once all results have been sent. */
    void (*close)(struct target *target);
};

/* Names the stage that is about to begin, and the check if any. It also counts as progress. */
void gv_enter(struct probe *probe, enum stage stage, const char *check);
/* Reports a device. The sighting's text must last. NULL if memory ran out. */
struct target *gv_sight(struct probe *probe, const struct api_probe *api, struct sighting sighting,
                        void *handle);
/* Records what went wrong at the current stage: against the device being checked, else against the
 * listing. The first failure stands. STATUS_UNTESTED says that gpuvet itself cannot tell. Gives
 * false, for `return gv_fail(...)`. */
PRINTF_LIKE(3, 4) bool gv_fail(struct probe *probe, enum status status, const char *format, ...);

/* Fails the listing if no machine has so many devices or platforms. Running out of memory over such
 * a count would leave the driver untested, and so in use. */
bool gv_is_credible(struct probe *probe, size_t count);

/* Sends a changed sighting at once, so that a later death does not lose the change. */
void gv_report_sighting(struct probe *probe, struct target *target);

extern const struct api_probe gv_ggml_probe;

/* The executable's entry when it is started with PROBE_ARGUMENT; `arguments` are those after it. */
int gv_probe_main(text_list arguments);

#endif
