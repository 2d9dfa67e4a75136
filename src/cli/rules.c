#include "cli/commands.h"
#include "cli/reply.h"

enum { INDENT = 2 };

static void print_keys(struct invocation *invocation, const char *label, json_t *keys)
{
    struct arena *arena = invocation->arena;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (keys, key, value) {
        const char *values = gv_join(arena, gv_shown_list(arena, value), ", ");
        gv_print_field(invocation, INDENT, label, gv_format(arena, "%s = %s", key, values));
        label = NULL;
    }
}

static void print_rule(struct invocation *invocation, const json_t *rule)
{
    struct arena *arena = invocation->arena;
    const char *file = gv_shown(arena, rule, "file");
    const char *origin =
        file ? gv_format(arena, "%s:%d", file, (int)gv_number(rule, "line")) : "built in";
    if (invocation->output.count) gv_print(invocation, "\n");
    gv_print_wrapped(invocation, 0,
                     gv_format(arena, "%s (%s)", gv_shown(arena, rule, "name"), origin), BOLD);
    print_keys(invocation, "If", json_object_get(rule, "if"));
    print_keys(invocation, "Then", json_object_get(rule, "then"));
    gv_print_field(invocation, INDENT, "Reason", gv_shown(arena, rule, "reason"));
    gv_print_field(invocation, INDENT, "Source", gv_shown(arena, rule, "source"));
}

/* Files are validated by themselves, so that a broken one among the defaults is no obstacle. */
static int open_files(struct invocation *invocation)
{
    invocation->request = gpuvet_request_new();
    int status = gv_request_status(invocation, invocation->request ? GPUVET_OK : GPUVET_NO_MEMORY);
    text_list paths = {0};
    EACH (const struct given, given, invocation->arguments.flags)
        if (gv_same(given->flag->name, "rules")) APPEND(invocation->arena, paths, given->value);
    EACH (const char *, path, invocation->arguments.operands)
        APPEND(invocation->arena, paths, *path);
    EACH (const char *, path, paths)
        if (!status)
            status = gv_request_status(invocation,
                                       gpuvet_request_set(invocation->request, "rules", *path));
    return status;
}

int gv_rules_command(struct invocation *invocation)
{
    bool validating = invocation->arguments.operands.count > 0;
    const char *json = NULL;
    int status = validating ? open_files(invocation) : gv_open_request(invocation);
    if (!status)
        status = gv_request_status(invocation, gpuvet_request_rules(invocation->request, &json));
    if (!status) status = gv_parse_reply(invocation, json);
    if (status) return status;

    if (gv_flag_on(&invocation->arguments, "json")) {
        gv_print_json(invocation, json);
        return 0;
    }
    size_t count = 0;
    EACH_IN (rule, invocation->json, "rules") {
        if (validating && !gv_raw(rule, "file")) continue;
        print_rule(invocation, rule);
        count++;
    }
    if (validating)
        gv_print(invocation, "%s%s\n", count ? "\n" : "",
                 gv_format(invocation->arena, "Valid: %s.",
                           gv_counted(invocation->arena, count, "rule")));
    return 0;
}
