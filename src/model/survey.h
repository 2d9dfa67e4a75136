/* Everything observed: the inventory, the inherited variables and the trials. Facts only. */
#ifndef GPUVET_MODEL_SURVEY_H
#define GPUVET_MODEL_SURVEY_H

#include "model/inventory.h"
#include "model/lesson.h"

enum action {
    ACTION_LIST,    /* list devices */
    ACTION_CHECK,   /* list devices, then check them */
    ACTION_COMMAND, /* run the user's command; no driver is loaded by gpuvet */
    ACTION_MODEL,   /* have the program's own server run the user's model */
    ACTION_SEARCH,  /* look for the names in `only` in the drivers' files, or else the parsers */
    ACTION_MEASURE, /* list the cards' free memory; never cached */
    ACTION_ASK,     /* have the program list its devices: those of the APIs in `only`, or all */
};

/* What one child is asked to do.
 *
 * If `drivers` holds ggml backends, the child loads those, and lists their devices only; the native
 * drivers in the list are the ones that they reach. Otherwise it loads the native drivers. */
struct order {
    enum action action;
    text_list drivers; /* ids of all drivers that can get loaded; APIs are opened in this order */
    /* Go through the loaders that the program uses (libggml, the Vulkan and OpenCL loaders), and
     * check copies between the devices. Else there is one driver or backend, loaded by itself. */
    bool together;
    text_list only;    /* tags of the devices to check (see gv_tag); empty for all */
    text_list checks;  /* see model/checks.h */
    text_list avoided; /* patterns for checks that the setup keeps the program away from */
    bool was_deep;     /* all that a record of 0.1 says of them */
    const char *command;
    struct model_run run;
    struct setup setup;
};

/* One device as one listing shows it. Text is absent and numbers are 0 where unknown. */
struct sighting {
    const char *api;
    const char *backend; /* id of the ggml backend that lists it */
    /* Its position in this API's or backend's listing, which is what a mask counts; -1 if the
     * driver knows of it but does not list it (another MIG slice). */
    int index;
    const char *name;
    const char *label;       /* ggml's name: "ROCm0" */
    const char *token;       /* names it to its API's mask or filter, in any order: "GPU-..." */
    const char *pci;         /* as gv_pci_address spells it */
    const char *uuid, *luid; /* 32 and 16 lower-case hex digits */
    uint32_t vendor, product;
    const char *architecture;                 /* "gfx1036", "sm_90" */
    const char *driver_name, *driver_version; /* the version as dotted numbers */
    enum kind kind;
    bool partition;     /* a MIG slice or a tile */
    bool translated;    /* reached through another API: Dozen, OpenCLOn12, Venus */
    bool goes_by_place; /* it has no UUID, so its program names it by its place in this listing */
    const char *ggml_lacks; /* a feature without which ggml passes over it: "16-bit storage" */
    uint64_t memory_bytes, free_bytes;

    struct outcome outcome; /* of its checks; untested if they were not begun */
    enum status pinned;
    bool offers_host_compute; /* the backend would compute straight from host buffers */
    enum status host_compute;
};

enum { MAX_SIGHTINGS = 1024 }; /* in one trial */

struct trial {
    struct order order;
    /* How loading and listing went. A failure while checking a device is that sighting's. */
    struct outcome outcome;
    LIST(struct sighting) sightings;
    const char *teardown;     /* how the child ended badly after reporting, if it did */
    const char *output;       /* the end of what it wrote to stdout and stderr */
    const char *ggml_version; /* "0.12.0"; old builds give "0.0.BUILD" or nothing */
    int score;                /* ggml_backend_score, which picks among variants of a plugin */
    struct answers answers;
    uint32_t milliseconds;
    bool spun; /* it was stopped for working without end, not for waiting */
    bool cached;
};

struct survey {
    struct inventory inventory;
    variable_list variables; /* the inherited ones that can matter, as they were before any plan */
    LIST(struct trial) trials;
    lesson_list lessons; /* those that still hold, oldest first */
    size_t hung_rounds;  /* in which a trial timed out, while the survey was being taken */
};

typedef LIST(struct order) order_list;

/* Counts the round whose trials are those from `first` on. */
void gv_end_round(struct survey *survey, size_t first);
/* Whether the child starts another program, and loads no driver itself. */
bool gv_starts_program(const struct order *order);
bool gv_searches_parsers(const struct order *order);
/* The order under further edits. */
struct order gv_order_with(struct arena *arena, struct order order, variable_list edits);
/* Whether two orders ask about the same devices of the same drivers, whatever their setups. */
bool gv_same_subject(const struct order *a, const struct order *b);
/* Whether a trial of `done` does all that `wanted` asks for, perhaps with further checks. */
bool gv_covers(const struct order *done, const struct order *wanted);
const struct trial *gv_find_trial(const struct survey *survey, const struct order *order);
bool gv_trial_failed(const struct trial *trial);
/* Whether the trial, or one of its sightings, ended with this status. */
bool gv_trial_has(const struct trial *trial, enum status status);

/* Names a sighting in a way that masks do not change: its API, and its PCI address or else name. */
const char *gv_tag(struct arena *arena, const struct sighting *sighting);
/* The tag that names whatever stands at this position of a listing. */
const char *gv_index_tag(struct arena *arena, int index);
bool gv_order_checks(struct arena *arena, const struct order *order,
                     const struct sighting *sighting);

#endif
