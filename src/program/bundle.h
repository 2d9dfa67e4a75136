/* A program whose ggml is a bundle: a folder of its own, with a subfolder for each GPU backend and
 * its vendor's libraries. It tries each subfolder in a process of its own, and then starts runners,
 * to which it gives masks of its own making. */
#ifndef GPUVET_PROGRAM_BUNDLE_H
#define GPUVET_PROGRAM_BUNDLE_H

#include "model/inventory.h"
#include "model/notice.h"

struct bundle_part {
    const char *folder;
    const char *ruled_out_by; /* the user's variable */
    text_list architectures;  /* as in struct driver */
};

struct bundle {
    const char *folder; /* where it is or should be; absent if gpuvet cannot see into this build */
    LIST(struct bundle_part) parts;
    text_list flaws; /* whole warnings */
};

/* A route, as far as the program's own rules tell one from another. */
struct admittee {
    const char *name, *api, *architecture;
    bool is_integrated;
};

/* A variable that makes the program take a device, and why it is needed. */
struct admission {
    const char *variable, *value, *reason;
    bool is_refused; /* the user has set it the other way */
};

/* What the hooks are given. */
struct bundle_user {
    struct arena *arena;
    const struct program *program;
    variable_list inherited;
};

struct bundling {
    struct bundle (*find)(struct arena *arena, const char *program_folder,
                          variable_list environment);
    const char *const *variables; /* those that bear on devices */
    const char *sole_part;        /* the variable that leaves one subfolder, by its name */
    const char *no_part;          /* and its value for none */

    /* A clause on what it does with several devices, or NULL if it uses them all. */
    const char *(*placing)(const struct bundle_user *user);
    /* Has no variable if the program takes the device unasked. */
    struct admission (*admission)(const struct bundle_user *user, struct admittee device);
    /* Whether the program has a switch for this API's backend. If so, adds what turns it off. */
    bool (*switch_off)(const struct bundle_user *user, const char *api, variable_list *edits);
    /* A rule's remedy in the program's own variables; none if it has no such option. */
    variable_list (*translate)(const struct bundle_user *user, variable_list remedy);
    void (*warn)(const struct bundle_user *user, text_list command, notice_list *notices);
};

#endif
