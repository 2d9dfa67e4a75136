#include "cli/commands.h"
#include "cli/reply.h"

enum { INDENT = 2 };

static void print_keys(struct session *session, const char *label, json_t *keys)
{
    struct arena *arena = session->arena;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (keys, key, value) {
        const char *values = gv_join(arena, gv_shown_list(arena, value), ", ");
        gv_print_field(session, INDENT, label, gv_format(arena, "%s = %s", key, values));
        label = NULL;
    }
}

static void print_rule(struct session *session, const json_t *rule)
{
    struct arena *arena = session->arena;
    const char *file = gv_shown(arena, rule, "file");
    const char *origin =
        file ? gv_format(arena, "%s:%d", file, (int)gv_number(rule, "line")) : "built in";
    if (session->output.count) gv_print(session, "\n");
    gv_print_wrapped(session, 0, gv_format(arena, "%s (%s)", gv_shown(arena, rule, "name"), origin),
                     BOLD);
    print_keys(session, "If", json_object_get(rule, "if"));
    print_keys(session, "Then", json_object_get(rule, "then"));
    gv_print_field(session, INDENT, "Reason", gv_shown(arena, rule, "reason"));
    gv_print_field(session, INDENT, "Source", gv_shown(arena, rule, "source"));
}

/* Files are validated by themselves, so that a broken one among the defaults is no obstacle. */
static int open_files(struct session *session)
{
    session->request = gpuvet_request_new();
    int status = gv_request_status(session, session->request ? GPUVET_OK : GPUVET_NO_MEMORY);
    text_list paths = {0};
    EACH (const struct given, given, session->arguments.flags)
        if (gv_same(given->flag->name, "rules")) APPEND(session->arena, paths, given->value);
    EACH (const char *, path, session->arguments.operands) APPEND(session->arena, paths, *path);
    EACH (const char *, path, paths)
        if (!status)
            status =
                gv_request_status(session, gpuvet_request_set(session->request, "rules", *path));
    return status;
}

int gv_rules_command(struct session *session)
{
    bool validating = session->arguments.operands.count > 0;
    const char *json = NULL;
    int status = validating ? open_files(session) : gv_open_request(session);
    if (!status) status = gv_request_status(session, gpuvet_request_rules(session->request, &json));
    if (!status) status = gv_parse_reply(session, json);
    if (status) return status;

    if (gv_flag_on(&session->arguments, "json")) {
        gv_print_json(session, json);
        return 0;
    }
    size_t count = 0;
    EACH_IN (rule, session->json, "rules") {
        if (validating && !gv_raw(rule, "file")) continue;
        print_rule(session, rule);
        count++;
    }
    if (validating)
        gv_print(
            session, "%s%s\n", count ? "\n" : "",
            gv_format(session->arena, "Valid: %s.", gv_counted(session->arena, count, "rule")));
    return 0;
}
