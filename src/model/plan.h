/* Everything decided. The plan's JSON, which docs/json.md describes, mirrors these types. */
#ifndef GPUVET_MODEL_PLAN_H
#define GPUVET_MODEL_PLAN_H

#include "model/notice.h"
#include "model/survey.h"
#include "model/why_not.h"

/* One trial, told as evidence about one route or driver. */
struct attempt {
    const char *what; /* "checked through libggml-hip.so with HIP_VISIBLE_DEVICES=1" */
    struct outcome outcome;
    const char *output; /* the driver's last words, if it failed */
    bool cached;
};
typedef LIST(struct attempt) attempt_list;

struct plan_driver {
    const char *api, *library, *manifest;
    bool is_backend; /* a ggml backend library */
    struct outcome outcome;
    const char *summary;   /* the outcome as a phrase: "crashed while listing devices (SIGSEGV)" */
    const char *next_step; /* for the user */
    bool hidden;
    attempt_list attempts;
};

struct plan_route {
    const char *api;
    const char *library;     /* the native driver's, else the backend's */
    const char *backend;     /* the file name of the ggml backend, if the program has one for it */
    const char *label;       /* ggml's name for it under this plan, if it is selected */
    const char *name, *uuid; /* of the device, as this API gives them */
    const char *architecture, *driver_name, *driver_version;
    struct outcome outcome;
    const char *summary;
    const char *reason; /* why it was chosen or left */
    const char *remedy; /* the setting under which it passed */
    bool selected, hidden;
    attempt_list attempts;
};

struct host_memory {
    bool shared;
    enum status pinned, compute;
};

struct plan_device {
    const char *id, *name, *pci, *uuid, *luid;
    uint32_t vendor, product;
    enum kind kind;
    uint64_t memory_bytes, free_bytes; /* 0 where unknown, which the JSON gives as null */
    bool selected;
    bool excluded; /* by the user's options or masks */
    const char *reason, *next_step;
    text_list evidence; /* why its routes are one device, and why it is of this kind */
    struct host_memory host_memory;
    LIST(struct plan_route) routes; /* best first; none for an adapter that no API lists */
};

/* One run of the user's model. */
struct model_attempt {
    struct attempt attempt;
    const char *summary; /* "gives wrong answers" */
    uint32_t confidence; /* in millionths, as are the next two */
    bool is_compared;    /* with the CPU */
    uint32_t distance, limit;
    bool is_final;                /* the plan starts the program so */
    text_list variables, command; /* that repeat it, without any path or text of the user's */
};

struct plan_model {
    const char *name;
    uint64_t bytes;
    enum status status; /* under the plan */
    const char *summary;
    text_list cures;            /* the names of their rules */
    text_list overridden;       /* the user's own options that those replace */
    uint32_t layers, offloaded; /* 0 where the program does not tell */
    LIST(struct model_attempt) attempts;
};

/* The remembered deaths of one program on one device. */
struct plan_death {
    struct used_route device; /* with the route of the last */
    const char *program, *summary;
    uint32_t count;
    uint64_t time; /* of the last, in seconds since 1970 */
    const char *how, *evidence;
    text_list cures; /* that this plan tries, in words */
    bool set_aside;
};

struct plan {
    LIST(struct plan_driver) drivers;
    LIST(struct plan_device) devices; /* best first */
    struct setup setup;
    text_list command; /* the request's, with its device names translated */
    renaming_list renamings;
    struct file_copy copy;
    text_list backends; /* the ggml plugins that are safe and needed, in loading order */
    const char *ggml_version;
    struct plan_model *model; /* absent unless the command names one, and a device could run it */
    const char *speed;        /* why a bench has changed the choice, if it has */
    struct plan_bench *bench; /* if one was asked for */
    LIST(struct plan_death) deaths;
    bool rehearsed, engines_use_stdout;
    text_list unhidden;
    notice_list notices;
    struct why_not *why_not; /* absent if the best GPU is used */
    const char *refusal;     /* why the program must not be started (--require-gpu) */
    const char *bad_request; /* why the request cannot be met as written (an unknown --device) */
};

#endif
