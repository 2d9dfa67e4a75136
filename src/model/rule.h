/* A known fault or fact, as data. docs/rules.md describes the file format. */
#ifndef GPUVET_MODEL_RULE_H
#define GPUVET_MODEL_RULE_H

#include "model/setup.h"
#include "model/status.h"

/* Dotted numbers: from `from`, up to but not including `before`. Either may be absent. */
struct version_range {
    const char *from, *before;
};

/* What a phrase shows of a death. Up to SIGN_INNOCENT, each outweighs those before it. */
enum sign {
    SIGN_NONE,
    SIGN_ABORT, /* a backend gave up, for a fault or for want of room */
    SIGN_FAULT,
    SIGN_FULL,
    SIGN_INNOCENT,
    SIGN_ENGINE,   /* a process of the program's own has ended */
    SIGN_NUMBER,   /* the number of a device follows */
    SIGN_SURVIVED, /* the program went on after the errors above */
    SIGN_MISUSE,   /* it used the API wrongly, which the errors around it only echo */
    SIGN_ECHO,     /* a word with which a log labels someone else's text */
};

/* Every condition that is given must hold. A list holds patterns for gv_matches; one must match. */
struct rule_match {
    text_list apis;
    uint32_t vendor;
    text_list devices; /* the name, or the PCI product id as "0x1586" */
    text_list architectures;
    text_list drivers; /* the driver's name for itself, or its library's file name */
    text_list systems; /* "linux", "windows", "macos" */
    enum kind kind;
    struct version_range driver_version, ggml_version;
    text_list models;   /* for a remedy: a trait that the model has */
    text_list programs; /* its family, its file name, or the path of its engine */
    text_list checks;   /* for a remedy or advice: the check, stage or status of the failure */
    text_list says,
        kernel_says; /* for a sign: phrases in the program's words or the kernel's log */
};

struct rule {
    const char *name, *reason, *source;
    const char *file; /* absent if built in */
    int line;
    struct rule_match match;

    bool deny;              /* never use the route, whatever the checks say */
    enum kind kind;         /* fact: what the device is */
    bool deny_host_compute; /* fact: computing from host buffers is unsafe */
    bool repeats;           /* fact: the driver lists one device several times */
    bool shares_uuid;       /* fact: the driver gives different devices one UUID */
    bool translated;        /* fact: the driver is a translation layer */
    /* Tried after a failure, and kept only if the checks then pass. `{node}` in a name stands for
     * the device's KFD node. */
    variable_list remedy;
    text_list avoids; /* patterns for the checks that a remedy keeps the program away from */
    const char *called, *otherwise; /* "flash attention off", "with it on" */
    const char *advice;             /* the next step for the user, after a failure */
    const char *command;            /* that carries the advice out */
    enum sign means;
    text_list cures; /* for a sign: the rules whose remedies to try first */
};
typedef LIST(struct rule) rule_list;

/* The name of a remedy's variable for this node; NULL if it needs one and there is none. */
const char *gv_remedy_name(struct arena *arena, const char *name, const char *node);

#endif
