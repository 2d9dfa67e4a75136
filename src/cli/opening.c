#include "cli/opening.h"

#include "cli/layout.h"

#define PROGRESS_AFTER_SECONDS 2.0

/* ---- Progress ---- */

static void draw_progress(struct invocation *invocation, struct arena *arena,
                          const char *waiting_for, double seconds)
{
    size_t room = gv_page_width(CONSOLE_ERRORS) - 1;
    const char *line =
        gv_format(arena, MESSAGE_PREFIX "%.0f s, waiting for %s", seconds, waiting_for);
    line = gv_copy_bytes(arena, line, gv_bytes_that_fit(line, room));
    gv_end_line(invocation, arena);
    gv_write_errors(arena, gv_format(arena, "\r%s%*s", line, (int)(room - gv_columns(line)), ""));
    invocation->progress_columns = room;
}

int gv_show_progress(void *user, const char *waiting_for, double seconds)
{
    struct invocation *invocation = user;
    struct arena arena = {0};
    if (!waiting_for)
        gv_clear_progress(invocation, &arena);
    else if (seconds >= PROGRESS_AFTER_SECONDS && invocation->most_level >= 0 &&
             gv_console_terminal(CONSOLE_ERRORS).present)
        draw_progress(invocation, &arena, waiting_for, seconds);
    gv_arena_free(&arena);
    return gv_console_interrupted();
}

/* ---- The library's handles ---- */

/* All the values that a list has been given, up to `last`. */
static const char *whole_list(struct invocation *invocation, const struct given *last)
{
    text_list values = {0};
    for (const struct given *given = invocation->arguments.flags.at; given <= last; given++)
        if (given->flag == last->flag) APPEND(invocation->arena, values, given->value);
    return gv_join(invocation->arena, values, ",");
}

static int pass_flag(struct invocation *invocation, const struct given *given)
{
    const char *value =
        given->flag->role == FLAG_REQUEST_LIST ? whole_list(invocation, given) : given->value;
    gpuvet_result result = gpuvet_request_set(invocation->request, given->flag->name, value);
    if (result != GPUVET_BAD_REQUEST) return gv_request_status(invocation, result);
    /* The library's message starts with the option's name. */
    return gv_misused(invocation, "--%s", gpuvet_request_error(invocation->request));
}

static int pass_program(struct invocation *invocation)
{
    text_list command = {0};
    EACH (const char *, word, invocation->arguments.program)
        APPEND(invocation->arena, command, *word);
    if (!command.count) return 0;
    APPEND(invocation->arena, command, NULL);
    if (invocation->arena->failed) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    const char *program = gv_flag_value(&invocation->arguments, "for");
    return gv_request_status(invocation,
                             gpuvet_request_set_wrapper(invocation->request, command.at, program));
}

int gv_open_request(struct invocation *invocation)
{
    gpuvet_request *request = invocation->request = gpuvet_request_new();
    if (!request) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    gpuvet_request_on_log(request, gv_show_log, invocation);
    gpuvet_request_on_progress(request, gv_show_progress, invocation);

    const char *purpose = invocation->arguments.command->purpose;
    int status = gv_request_status(invocation, gpuvet_request_load_defaults(request));
    if (!status)
        status = gv_request_status(invocation, gpuvet_request_set(request, "purpose", purpose));
    EACH (const struct given, given, invocation->arguments.flags)
        if (!status && given->flag->role != FLAG_OWN) status = pass_flag(invocation, given);
    if (!status && invocation->arguments.command->bit == CHECK)
        status = gv_request_status(invocation, gpuvet_request_set(request, "fresh", "yes"));
    if (!status) status = pass_program(invocation);
    /* An option that was cut short by a lack of memory must not be acted on. */
    return invocation->arena->failed ? gv_request_status(invocation, GPUVET_NO_MEMORY) : status;
}

/* Runs the probes, for a plan or only for a survey. */
static int probe(struct invocation *invocation, bool decide)
{
    gv_console_watch_interrupt(true);
    gpuvet_result result = decide ? gpuvet_decide(invocation->request, &invocation->plan)
                                  : gpuvet_survey_take(invocation->request, &invocation->survey);
    gv_clear_progress(invocation, invocation->arena);
    gv_console_watch_interrupt(false);
    return gv_request_status(invocation, result);
}

int gv_open_survey(struct invocation *invocation)
{
    int status = gv_open_request(invocation);
    if (status) return status;
    const char *record = gv_flag_value(&invocation->arguments, "replay");
    if (!record) return probe(invocation, false);
    return gv_request_status(invocation,
                             gpuvet_survey_load(invocation->request, record, &invocation->survey));
}

int gv_open_plan(struct invocation *invocation, bool announce)
{
    /* One step is faster, but the notices can only be muted between two. */
    if (announce && !gv_flag_value(&invocation->arguments, "replay")) {
        int status = gv_open_request(invocation);
        return status ? status : probe(invocation, true);
    }
    int status = gv_open_survey(invocation);
    if (status) return status;
    if (!announce && invocation->most_level < GPUVET_DETAIL)
        gpuvet_request_on_log(invocation->request, NULL, NULL);
    return gv_request_status(
        invocation,
        gpuvet_survey_decide(invocation->request, invocation->survey, &invocation->plan));
}

int gv_open_item(struct invocation *invocation, const gpuvet_item *item)
{
    invocation->item = item;
    return item ? 0 : gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
}
