/* What keeps a process from a GPU before any library is loaded: the kernel's driver, device nodes
 * and containers. */
#ifndef GPUVET_DECIDE_EXPLAIN_NODES_H
#define GPUVET_DECIDE_EXPLAIN_NODES_H

#include "decide/explain/obstacle.h"

struct obstacle gv_node_trouble(const struct inquiry *q, const struct adapter *adapter,
                                const struct api *api);
/* Whether its nodes may come into being as its driver is first used. */
bool gv_makes_own_nodes(const struct inquiry *q, const struct adapter *adapter);
/* With the next step for a container, if the process is in one and that makes a difference. */
struct obstacle gv_as_in_container(const struct inquiry *q, struct obstacle obstacle);

#endif
