#include "cli/commands.h"
#include "cli/items.h"

enum { INDENT = 2 };

static void print_keys(struct invocation *invocation, const char *label, const gpuvet_item *keys)
{
    struct arena *arena = invocation->arena;
    EACH_IN (value, keys, NULL) {
        const char *key = gpuvet_item_key(value);
        const char *values = gv_join(arena, gv_printable_texts(arena, value, NULL), ", ");
        gv_print_field(invocation, INDENT, label, gv_format(arena, "%s = %s", key, values));
        label = NULL;
    }
}

static void print_rule(struct invocation *invocation, const gpuvet_item *rule)
{
    struct arena *arena = invocation->arena;
    const char *file = gv_printable_text(arena, rule, "file");
    const char *origin =
        file ? gv_format(arena, "%s:%d", file, (int)gpuvet_item_number(rule, "line")) : "built in";
    if (invocation->output.count) gv_print(invocation, "\n");
    gv_print_wrapped(invocation, 0,
                     gv_format(arena, "%s (%s)", gv_printable_text(arena, rule, "name"), origin),
                     BOLD);
    print_keys(invocation, "If", gpuvet_item_get(rule, "if"));
    print_keys(invocation, "Then", gpuvet_item_get(rule, "then"));
    gv_print_field(invocation, INDENT, "Reason", gv_printable_text(arena, rule, "reason"));
    gv_print_field(invocation, INDENT, "Source", gv_printable_text(arena, rule, "source"));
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
    int status = validating ? open_files(invocation) : gv_open_request(invocation);
    if (status) return status;
    if (gv_flag_on(&invocation->arguments, "json")) {
        const char *json = NULL;
        gpuvet_request_rules(invocation->request, &json);
        return gv_print_json(invocation, json);
    }
    status = gv_open_item(invocation, gpuvet_rules_item(invocation->request));
    if (status) return status;

    size_t count = 0;
    EACH_IN (rule, invocation->item, "rules") {
        if (validating && !gpuvet_item_text(rule, "file")) continue;
        print_rule(invocation, rule);
        count++;
    }
    if (validating)
        gv_print(invocation, "%s%s\n", count ? "\n" : "",
                 gv_format(invocation->arena, "Valid: %s.",
                           gv_counted(invocation->arena, count, "rule")));
    return 0;
}
