/* Which devices the user has named or ruled out, to gpuvet or to the program. */
#ifndef GPUVET_DECIDE_CHOOSE_WISHES_H
#define GPUVET_DECIDE_CHOOSE_WISHES_H

#include "decide/evidence/evidence.h"

struct device_wish {
    bool named;            /* by --device */
    bool counted;          /* a position in the program's options gives it work */
    const char *exclusion; /* how the user's options or masks leave it out */
};

struct route_wish {
    bool named;     /* in the program's own list of devices */
    bool mentioned; /* there or in another of its options */
    /* It stays in view, though unused, so that the others keep their names. */
    bool holds_place;
};

struct wishes {
    const struct device_wish *devices;
    const struct route_wish *routes;
    const bool *fastest; /* for each route; if it is there, no others are taken */
    notice_list notices;
    const char *bad_request; /* why they cannot be met as written */
};

struct wishes gv_read_wishes(const struct inquiry *q, const struct evidence *e);

#endif
