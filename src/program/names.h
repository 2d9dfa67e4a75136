/* ggml's names of devices in a program's options. They mean what the user saw without gpuvet. */
#ifndef GPUVET_PROGRAM_NAMES_H
#define GPUVET_PROGRAM_NAMES_H

#include "model/notice.h"
#include "program/intent.h"

typedef LIST(size_t) place_list; /* in a list of offers */

struct names_given {
    place_list chosen;    /* in the user's list of devices */
    place_list mentioned; /* there or in another option */
    place_list fixed;     /* must stay in view, for a file that cannot be translated to hold */
    notice_list notices;
};

/* With `is_complete`, the offers are all that the program will find on this machine. */
struct names_given gv_read_names(struct arena *arena, const struct intent *intent,
                                 offer_list offers, bool is_complete);
/* The offer that a piece of a value names, or NULL. */
const struct offer *gv_offer_called(offer_list offers, const struct piece *piece);
/* The use's value in the plan's names; NULL if it names a device that is hidden. */
const char *gv_translate_names(struct arena *arena, const struct use *use, offer_list offers);
/* A name in the use that no device has under the plan, which stops the program; or NULL. */
const char *gv_lost_name(struct arena *arena, const struct intent *intent, const struct use *use,
                         offer_list offers);
/* For qsort: in ggml's order, by their `label`. */
int gv_by_label(const void *x, const void *y);

#endif
