/* The backends that are built into a program, which gpuvet cannot open: the program lists their
 * devices itself. */
#ifndef GPUVET_DECIDE_EVIDENCE_OWN_LISTING_H
#define GPUVET_DECIDE_EVIDENCE_OWN_LISTING_H

#include "decide/evidence/exam.h"

/* Evidence needs room for this many more standings, since routes point at those that it has. */
enum { MOST_BUILT_IN = 16 };

struct built_in {
    struct standing backend;
    struct exam exam;
};

struct own_listing {
    /* In loading order, and the CPU's last. None if the program lists nothing, whatever is hidden.
     */
    LIST(struct built_in) backends;
    LIST(struct standing) spoilers; /* ICDs that pass alone, and that the program dies of */
    struct verdict verdict;
};

/* `e` has the native listings. */
struct own_listing gv_ask_program(const struct inquiry *q, const struct evidence *e);

#endif
