/* What a child would report on a pretend machine. */
#ifndef GPUVET_TESTS_PRETEND_CHILD_H
#define GPUVET_TESTS_PRETEND_CHILD_H

#include "pretend.h"

struct trial carry_out(const struct machine *machine, const struct order *order);

#endif
