/* ggml's names of devices in a program's options. They mean what the user saw without gpuvet. */
#ifndef GPUVET_PROGRAM_NAMES_H
#define GPUVET_PROGRAM_NAMES_H

#include "model/notice.h"
#include "program/intent.h"

typedef LIST(size_t) place_list; /* in a list of offers */

struct names_given {
    place_list chosen;    /* in the user's list of devices */
    place_list mentioned; /* there or in another option */
    notice_list notices;
};

/* With `is_complete`, the offers are all that the program will find on this machine. */
struct names_given gv_read_names(struct arena *arena, const struct intent *intent,
                                 offer_list offers, bool is_complete);
/* The use's value in the plan's names; NULL if it names a device that is hidden. */
const char *gv_translate_names(struct arena *arena, const struct use *use, offer_list offers);
/* Whether a later use takes this one's place. The program still refuses it if it names a device
 * that is gone. */
bool gv_is_overridden(const struct intent *intent, const struct use *use);

#endif
