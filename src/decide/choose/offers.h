/* The routes as program/ knows them. */
#ifndef GPUVET_DECIDE_CHOOSE_OFFERS_H
#define GPUVET_DECIDE_CHOOSE_OFFERS_H

#include "decide/evidence/evidence.h"

/* One for each route, by its number, as it is before any choice. */
offer_list gv_offers(const struct inquiry *q, const struct evidence *e);

#endif
