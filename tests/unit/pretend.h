/* A machine that exists only as data, and answers orders as its children would. It reads masks by
 * the vendors' rules, with code of its own, so it can also say what a program would get to see. */
#ifndef GPUVET_TESTS_PRETEND_H
#define GPUVET_TESTS_PRETEND_H

#include "decide/decide.h"

#define GIB(count) ((uint64_t)(count) << 30)

/* A failure that no built-in remedy answers, except Metal's. */
#define MISCOMPUTES ((struct outcome){STATUS_WRONG_RESULT, STAGE_COMPUTE, "softmax", NULL})

/* One device as one driver shows it. */
struct gpu {
    struct sighting seen;   /* what the native API says */
    int hardware;           /* the truth: equal for all views of one device */
    struct outcome failure; /* of its checks */
    const char *cured_by;   /* a variable under which it passes */
    const char *spoilt_by;  /* a variable under which it loses copies from other devices */
    const char *broken_by;  /* a variable under which it aborts, unless `cured_by` is set too */
    bool passed_over;       /* its API does not list it, though the mask counts it */
    bool hangs_listing;     /* while it is visible */
    bool kills_listing;     /* while it is visible */
    bool kills_rocr;        /* the same, even if only HIP's mask hides it */
    bool spoils_siblings;   /* while it is visible, they fail as it does */
    bool taken_meanwhile;   /* it is busy by the time of the rehearsal */
    bool gone_meanwhile;    /* it is not listed in the rehearsal */
    bool fails_command;     /* the user's --check fails while it is visible */
    bool ggml_skips;        /* unless its Vulkan mask names it, for a reason that gpuvet lacks */
    const char *ggml_pci;   /* where it differs */
    const char *ggml_name;  /* where it differs */
    bool ggml_says_discrete, ggml_has_no_id;
    const struct pretend_driver *driver;
};
typedef LIST(struct gpu *) gpu_list;

struct pretend_driver {
    const char *api, *id;
    bool is_native;                     /* else only ggml knows it */
    bool unused_by_ggml;                /* the program brings its own */
    struct outcome listing;             /* how loading it fails */
    const struct pretend_driver *rival; /* loading both aborts */
    size_t most_at_once;                /* listing more devices fails */
    const char *also_loads;             /* an API whose drivers it loads, as SYCL does OpenCL's */
    const char *broken_by;              /* a variable under which it crashes as it lists */
    bool ggml_sorts;                    /* by memory, largest first */
    const char *teardown;               /* how a process that loaded it ends */
    gpu_list gpus;
};

struct machine {
    struct arena *arena;
    struct survey survey;
    struct request request;
    rule_list rules;
    LIST(struct pretend_driver *) drivers;
    const char *bad_layer;         /* the switch of a layer that crashes every Vulkan check */
    const char *bad_layer_partner; /* another switch that cures that */
    const char *best_plugin;       /* the id of the backend with the best score */
    const char *bad_plugin;        /* the API of a backend that crashes as it loads */
    const char *short_layer;       /* the switch of one that spoils a listing of several drivers */
    const char *ggml_version;
    bool ggml_is_too_new, rivals_hang;
    bool filters_fail, loader_filters_ids;
    bool spins; /* whatever hangs does so busily */
    size_t spun_rounds;
    struct plan plan;
};

/* With the built-in rules. */
struct machine *new_machine(struct arena *arena, const char *os);
/* A llama.cpp with the APIs in `build`, and a card for each name, under CUDA and Vulkan. */
struct machine *with_cards(struct arena *arena, const char *build, const char *names);
/* A driver in the inventory. Its id and library are `name`. */
struct pretend_driver *add_driver(struct machine *machine, const char *api, const char *name);
/* Devices that only the program's backend for `api` lists. */
struct pretend_driver *add_ggml_only(struct machine *machine, const char *api);
struct gpu *add_gpu(struct machine *machine, struct pretend_driver *driver, struct sighting seen);
/* Makes the program a llama.cpp with a plugin for each API in a comma-separated list. */
void use_llama(struct machine *machine, const char *apis);
void set_variable(struct machine *machine, const char *name, const char *value);
/* The program's command line, with spaces between the arguments. */
void set_command(struct machine *machine, const char *line);
/* Adds the user's rules, given as the text of a file. */
void add_rules(struct machine *machine, const char *text);
/* A discrete card of 16 GiB. */
struct sighting card(const char *name, const char *pci, uint32_t vendor);

/* Runs the loop to its end, and checks that the survey, saved and read back, gives the same plan.
 */
const struct plan *vet(struct machine *machine);
/* What the program gets to list under a setup, in order. */
gpu_list program_sees(const struct machine *machine, const struct setup *setup);
/* Whether the program gets through loading and listing under a setup. */
bool program_survives(const struct machine *machine, const struct setup *setup);

/* "hip:Name vulkan:Other", best first. */
const char *chosen(const struct machine *machine);
const struct plan_device *device_called(const struct machine *machine, const char *name);
const struct plan_route *route_of(const struct machine *machine, const char *name, const char *api);
const struct plan_driver *driver_called(const struct machine *machine, const char *name);
/* The value of an edit; "(unset)" if it removes the variable, "(none)" if there is no such edit. */
const char *edit_of(const struct machine *machine, const char *name);
/* The command line that the program gets, with spaces between the arguments. */
const char *command_of(const struct machine *machine);
/* All warnings, one a line. */
const char *warnings_of(const struct machine *machine);
/* Fails the test unless a warning holds this text. */
void assert_warns(const struct machine *machine, const char *text);

#endif
