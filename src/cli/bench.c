/* gpuvet bench: one bench for each program that the command line names. */
#include "cli/bench_table.h"
#include "cli/commands.h"
#include "cli/items.h"

enum { BENCH_FORMAT = 1 };

struct entry {
    text_list command;
    const char *program; /* of --for, where there is no command */
};
typedef LIST(struct entry) entry_list;

/* Commands have "--" between them, and a bare program takes the first one's arguments. */
static entry_list entries_of(struct arena *arena, const struct arguments *arguments)
{
    entry_list entries = {0};
    EACH (const struct given, given, arguments->flags)
        if (gv_same(given->flag->name, "for"))
            APPEND(arena, entries, (struct entry){.program = given->value});
    text_list words = arguments->program, command = {0};
    for (size_t i = 0; i <= words.count; i++) {
        if (i < words.count && !gv_same(words.at[i], "--")) {
            APPEND(arena, command, words.at[i]);
            continue;
        }
        text_list first =
            entries.count && command.count == 1 ? entries.at->command : (text_list){0};
        for (size_t at = 1; at < first.count; at++) APPEND(arena, command, first.at[at]);
        if (command.count) APPEND(arena, entries, (struct entry){command, NULL});
        command = (text_list){0};
    }
    /* The settings may name one. */
    if (!entries.count) APPEND(arena, entries, (struct entry){0});
    return entries;
}

static int run_bench(struct invocation *invocation, const struct entry *entry, plan_list *plans)
{
    invocation->arguments.program = entry->command;
    gpuvet_request_free(invocation->request);
    int status = gv_open_request(invocation);
    if (!status && entry->program)
        status = gv_request_status(invocation,
                                   gpuvet_request_set(invocation->request, "for", entry->program));
    if (status) return status;

    gpuvet_plan *plan = NULL;
    gv_console_watch_interrupt(true);
    gpuvet_result result = gpuvet_bench(invocation->request, &plan);
    gv_clear_progress(invocation, invocation->arena);
    gv_console_watch_interrupt(false);
    if (result != GPUVET_OK) return gv_request_status(invocation, result);
    if (gpuvet_plan_item(plan) && APPEND(invocation->arena, *plans, plan)) return 0;
    gpuvet_plan_free(plan);
    return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
}

static void print_json(struct invocation *invocation, plan_list plans)
{
    struct arena *arena = invocation->arena;
    text_list benches = {0};
    EACH (gpuvet_plan *, plan, plans) {
        const char *json = gpuvet_plan_bench_json(*plan);
        arena->failed |= !json;
        APPEND(arena, benches, gv_replace(arena, gv_trim(arena, json), '\n', "\n    "));
    }
    gv_print(invocation,
             "{\n  \"format\": %d,\n  \"version\": \"%s\",\n  \"benches\": [\n    %s\n  ]\n}\n",
             BENCH_FORMAT, gpuvet_version(), gv_join(arena, benches, ",\n    "));
}

static bool has_timed(gpuvet_plan *plan)
{
    EACH_IN (set, gpuvet_item_get(gpuvet_plan_item(plan), "bench"), "sets")
        if (gpuvet_item_get(set, "overall")) return true;
    return false;
}

int gv_bench_command(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    if (gv_flag_on(arguments, "json") && gv_flag_on(arguments, "markdown"))
        return gv_misused(invocation, "give either --json or --markdown, not both");
    const entry_list entries = entries_of(invocation->arena, arguments);
    plan_list plans = {0};
    int status = 0;
    for (size_t i = 0; i < entries.count && !status; i++) {
        const struct entry *entry = &entries.at[i];
        if (entries.count > 1)
            gv_say(invocation, GPUVET_INFO, "program %zu of %zu: %s", i + 1, entries.count,
                   entry->command.count ? entry->command.at[0] : entry->program);
        status = run_bench(invocation, entry, &plans);
    }
    /* What took minutes to measure is shown even if a later program fails. */
    if (plans.count)
        (gv_flag_on(arguments, "json") ? print_json : gv_print_benches)(invocation, plans);
    EACH (gpuvet_plan *, plan, plans) {
        if (!status && !has_timed(*plan))
            status = gv_gave_up(invocation, "the model could not be timed anywhere; `gpuvet "
                                            "explain` with the same command has the evidence");
        gpuvet_plan_free(*plan);
    }
    return status;
}
