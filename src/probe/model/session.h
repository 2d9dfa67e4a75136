/* One run of the program's own server: its start, its requests, and what its end means. */
#ifndef GPUVET_PROBE_MODEL_SESSION_H
#define GPUVET_PROBE_MODEL_SESSION_H

#include "base/json.h"
#include "os/server.h"
#include "probe/model/home.h"
#include "probe/probe.h"
#include "program/serving.h"

enum { LONGEST_LOG_LINE = 400, KEPT_COMPLAINTS = 8 };

struct session {
    struct probe *probe;
    const struct serving *serving;
    struct address address;
    struct server *server;
    struct home home; /* of a server with a store */
    bool is_renamed;  /* it runs from a mirror, under the program's name */
    struct log_facts facts;
    uint64_t loads_until_ms, pulsed_ms; /* see gv_await_loading */

    char line[LONGEST_LOG_LINE + 1];
    size_t line_size;
    char complaints[KEPT_COMPLAINTS]
                   [LONGEST_LOG_LINE + 1]; /* the last lines that tell of trouble */
    size_t complaint_count;
    text_list *transcript; /* for all lines, if they are wanted */
};

/* Starts the server and waits until it has loaded the model. False after gv_fail. */
bool gv_open_session(struct session *session, struct probe *probe, bool may_rename);
/* Waiting for a slow disk looks like a hang. From now until `loads_until_ms`, it is allowed for. */
void gv_await_loading(struct session *session);
/* Posts JSON, or gets without a body. The reply lasts as long as the child. NULL after gv_fail. */
yyjson_val *gv_ask(struct session *session, const char *path, const char *body);
void gv_close_session(struct session *session);

/* Runs the program's lister to its end, and gives its lines. It may call gv_fail. */
text_list gv_run_lister(struct session *session, struct probe *probe);

#endif
