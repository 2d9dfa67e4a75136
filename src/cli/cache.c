#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/reply.h"

static int show_cache(struct session *session)
{
    const char *json = NULL;
    int status = gv_request_status(session, gpuvet_cache_describe(session->request, &json));
    if (!status) status = gv_parse_reply(session, json);
    if (status) return status;
    gv_print_json(session, json);
    return 0;
}

int gv_cache_command(struct session *session)
{
    static const char *const table[] = {"show", "clear", NULL};
    struct arena *arena = session->arena;
    text_list operands = session->arguments.operands, actions = gv_words(arena, table);
    const char *action = operands.count ? gv_lower(arena, operands.at[0]) : "show";
    if (!gv_listed(actions, action))
        return gv_misused(session, "%s",
                          gv_not_one_of(arena, action, "something to do with the cache", actions));

    /* No setting bears on the cache, so a mistake in the settings is no obstacle. */
    session->request = gpuvet_request_new();
    if (!session->request) return gv_request_status(session, GPUVET_NO_MEMORY);
    if (gv_same(action, "show")) return show_cache(session);
    int status = gv_request_status(session, gpuvet_cache_clear(session->request));
    if (!status) gv_say(session, GPUVET_INFO, "the cache is cleared");
    return status;
}
