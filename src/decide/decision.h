/* The state that deciding builds up, and the steps that decide.c takes in turn.
 *
 * Each step reads as if all trials had been run. gv_need gives NULL for one that has not, and notes
 * it; the step then does what it can without, and the caller asks again with a fuller survey. */
#ifndef GPUVET_DECIDE_DECISION_H
#define GPUVET_DECIDE_DECISION_H

#include "decide/decide.h"
#include "model/checks.h"

#define gv_is_api(api, text) gv_same((api)->name, text)
#define VULKAN_MASK "GGML_VK_VISIBLE_DEVICES"

/* An outcome and the trials behind it. */
struct verdict {
    struct outcome outcome;
    const struct trial *trial; /* the one that settled it */
    attempt_list attempts;
};

/* What is known of one driver. */
struct standing {
    const struct driver *driver;
    const struct api *api;
    struct verdict verdict;
    bool unwanted;   /* --api or --compute rules it out */
    bool outscored;  /* ggml will load another variant of this plugin */
    bool mask_cures; /* its listing fails, but not with every device masked */
    bool needs_rocr; /* and only ROCR_VISIBLE_DEVICES acts early enough for that */
    bool clashes;    /* it passes alone, but spoils what is chosen */
    bool left_out;   /* of the setup that is being tried */
    bool hidden;     /* by the setup last made */
};

/* How far the program is to be kept from a route. */
enum hiding { KEEP, HIDE_FROM_GGML, HIDE };

struct route {
    const struct api *api;
    int rank;                          /* of its API under this request; lower is better */
    struct standing *native, *backend; /* at least one */
    struct sighting seen;              /* the native facts, completed by ggml's */
    enum kind native_kind, ggml_kind;  /* what each of them says */
    const char *tag;                   /* as the child that checks it will spell it */
    int position;                      /* under the user's masks; for Vulkan, within its driver */
    int raw_index;                     /* Vulkan: in the loader's listing that was last consulted */
    struct order alone;                /* checks it by itself */
    struct verdict verdict;

    bool reachable; /* the program has a way to use it */
    bool repeats, shares_uuid;
    const struct rule *denial, *host_denial;
    variable_list remedy;
    struct verdict cured; /* what went wrong without the remedy */

    const char *user_label; /* ggml's name for it without gpuvet */
    int user_place;         /* Vulkan: the number in that name */
    const char *label;      /* its name under the plan; absent if ggml will not list it */
    bool named;             /* in llama.cpp's list of devices */
    bool mentioned;         /* there or in another of its options */

    struct device *device;
    bool selected, left_out, hidden;
    bool clashes; /* it passes alone, but not beside the others */
    enum hiding hiding;
    const char *reason;
};
typedef LIST(struct route *) route_list;

struct device {
    struct plan_device facts;
    route_list routes; /* best first */
    const struct adapter *adapter;
    bool named;
    const char *exclusion; /* how the user's options or masks leave it out */
    bool over_limit;       /* it works, but no more devices can be taken */
    struct route *chosen;
};

/* What llama.cpp's arguments and variables say. */
struct llama_use {
    const char *devices; /* the user's list: -dev, else LLAMA_ARG_DEVICE */
    bool names_labels;   /* any option holds ggml's names of devices */
    bool uses_rpc;       /* a list of local devices would shut out the remote ones */
    bool loads_plugins;  /* an option makes even a linked build look for plugins */
    bool takes_all;      /* --split-mode tensor, which skips the default choice */
    bool lists_devices;  /* it prints their names */
    const char *presets; /* a file that may hold names */
    const char *main_gpu, *tensor_split, *fit_target; /* these count devices by position */
};

/* Stronger means of hiding, each taken up only when a rehearsal shows the need. */
struct resorts {
    bool vulkan_mask; /* write it although ggml's default should do */
    bool mirror;      /* for the OpenCL filter, and for plugins that a mask does not silence */
};

struct decision {
    struct arena *arena;
    const struct survey *survey;
    const struct inventory *inventory;
    const struct request *request;
    rule_list rules;
    order_list *wanted;
    size_t misses; /* how often a wanted trial has been asked for */
    struct plan *plan;

    LIST(struct standing) standings; /* one for each driver; never grows once filled */
    LIST(struct adapter) adapters;
    LIST(const struct layer *) layers_off;
    struct verdict layer_verdict;     /* what went wrong while they were on */
    struct verdict rehearsal_verdict; /* a failure that dropping things did not mend */
    route_list routes;
    LIST(struct device *) devices;
    const char *ggml_version;
    bool has_ggml;   /* the program's ggml was found */
    bool knows_ggml; /* and gpuvet could tell what each of its backends does */
    struct llama_use llama;
    struct resorts resorts;
};

/* ---- decision.c: what every step uses ---- */

const struct trial *gv_need(struct decision *d, const struct order *order);
/* Whether trials are outstanding, so that going on would be guesswork. */
bool gv_waiting(const struct decision *d);
/* The value that the user gave a variable, or NULL. */
const char *gv_inherited(const struct decision *d, const char *name);
bool gv_on_windows(const struct decision *d);
/* Adds a trial to the evidence; gv_settle also makes its outcome the verdict. */
void gv_note(struct decision *d, struct verdict *verdict, const struct trial *trial,
             struct outcome outcome);
void gv_settle(struct decision *d, struct verdict *verdict, const struct trial *trial,
               struct outcome outcome);
/* The program's backend for an API, or NULL. */
struct standing *gv_backend_for(const struct decision *d, const struct api *api);
/* Whether the driver is probed at all. */
bool gv_is_examined(const struct standing *standing);
/* The driver whose listing a route comes from. */
struct standing *gv_lister(const struct route *route);
/* Sorts in place; `order` gets pointers to pointers to routes. Gives the list. */
route_list gv_sort_by(route_list routes, int (*order)(const void *, const void *));
PRINTF_LIKE(4, 5)
void gv_tell_of(struct decision *d, enum topic topic, enum level level, const char *format, ...);
#define gv_tell(d, ...) gv_tell_of(d, TOPIC_OTHER, __VA_ARGS__)

/* ---- The steps ---- */

void gv_find_routes(struct decision *d);        /* routes.c */
void gv_mark_driver_habits(struct decision *d); /* rules.c */
void gv_identify_devices(struct decision *d);   /* identity.c */
void gv_settle_facts(struct decision *d);       /* facts.c */
void gv_apply_denials(struct decision *d);      /* rules.c */
void gv_add_unlisted(struct decision *d);       /* adapters.c */
void gv_apply_wishes(struct decision *d);       /* wishes.c */
void gv_try_remedies(struct decision *d);       /* remedies.c */
void gv_run_user_check(struct decision *d);     /* user_check.c */
void gv_make_final_choice(struct decision *d);  /* final_choice.c */
void gv_write_plan(struct decision *d);         /* write_plan.c */
void gv_write_notices(struct decision *d);      /* notices.c */

#endif
