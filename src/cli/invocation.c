#include "cli/invocation.h"

#include "cli/layout.h"
#include "cli/wrapper.h"
#include "os/console.h"

#include <string.h>

enum { NOT_EXECUTABLE_STATUS = 126, NOT_FOUND_STATUS = 127 };
#define PROGRESS_AFTER_SECONDS 2.0

#define PREFIX "gpuvet: "

/* ---- Standard error ---- */

/* If stderr is broken, there is nowhere left to say so. */
static void write_errors(struct arena *arena, const char *text)
{
    (void)gv_console_write(arena, CONSOLE_ERRORS, text);
}

/* Overwrites with spaces, which any terminal understands. */
static void clear_progress(struct invocation *invocation, struct arena *arena)
{
    if (!invocation->progress_columns) return;
    write_errors(arena, gv_format(arena, "\r%*s\r", (int)invocation->progress_columns, ""));
    invocation->progress_columns = 0;
}

static void write_line(struct invocation *invocation, const char *line)
{
    clear_progress(invocation, invocation->arena);
    write_errors(invocation->arena, gv_format(invocation->arena, PREFIX "%s\n", line));
}

static void show_log(void *user, gpuvet_level level, const char *line)
{
    struct invocation *invocation = user;
    if ((int)level <= invocation->most_level) write_line(invocation, line);
}

static void draw_progress(struct invocation *invocation, struct arena *arena,
                          const char *waiting_for, double seconds)
{
    size_t room = gv_page_width(CONSOLE_ERRORS) - 1;
    const char *line = gv_format(arena, PREFIX "%.0f s, waiting for %s", seconds, waiting_for);
    line = gv_copy_bytes(arena, line, gv_bytes_that_fit(line, room));
    write_errors(arena, gv_format(arena, "\r%s%*s", line, (int)(room - gv_columns(line)), ""));
    invocation->progress_columns = room;
}

static int show_progress(void *user, const char *waiting_for, double seconds)
{
    struct invocation *invocation = user;
    struct arena arena = {0};
    if (!waiting_for)
        clear_progress(invocation, &arena);
    else if (seconds >= PROGRESS_AFTER_SECONDS && invocation->most_level >= 0 &&
             gv_console_terminal(CONSOLE_ERRORS).present)
        draw_progress(invocation, &arena, waiting_for, seconds);
    gv_arena_free(&arena);
    return gv_console_interrupted();
}

PRINTF_LIKE(2, 0)
static const char *printable_line(struct arena *arena, const char *format, va_list values)
{
    return gv_printable(arena, gv_vformat(arena, format, values));
}

void gv_say(struct invocation *invocation, gpuvet_level level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    show_log(invocation, level, printable_line(invocation->arena, format, values));
    va_end(values);
}

void gv_print(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_vformat(invocation->arena, format, values);
    va_end(values);
    APPEND(invocation->arena, invocation->output, text);
}

int gv_print_json(struct invocation *invocation, const char *json)
{
    if (!json) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
    gv_print(invocation, "%s%s", json, gv_ends(json, "\n") ? "" : "\n");
    return 0;
}

const char *gv_for_publishing(struct invocation *invocation, const char *text)
{
    struct arena *arena = invocation->arena;
    EACH (const char *, home, invocation->homes) {
        size_t size = strlen(*home);
        text_list parts = {0};
        for (const char *found; text && (found = strstr(text, *home)) != NULL;
             text = found + size) {
            APPEND(arena, parts, gv_copy_bytes(arena, text, (size_t)(found - text)));
            APPEND(arena, parts, strchr("/\\ \t\r\n:;,'\")", found[size]) ? "~" : *home);
        }
        if (parts.count) text = gv_format(arena, "%s%s", gv_join(arena, parts, ""), text);
    }
    return text;
}

/* ---- Errors ---- */

int gv_misused(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    invocation->error = printable_line(invocation->arena, format, values);
    va_end(values);
    return invocation->arguments.command->usage_status;
}

int gv_gave_up(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    invocation->error = printable_line(invocation->arena, format, values);
    va_end(values);
    return invocation->arguments.command->failure_status;
}

int gv_status_for(struct invocation *invocation, gpuvet_result result, const char *message)
{
    if (result == GPUVET_OK) return 0;
    if (result == GPUVET_NO_MEMORY) return gv_gave_up(invocation, "out of memory");
    if (result == GPUVET_CANCELLED) return gv_gave_up(invocation, "interrupted");
    if (result == GPUVET_SYSTEM_ERROR || result == GPUVET_REFUSED)
        return gv_gave_up(invocation, "%s", message);
    int status = gv_misused(invocation, "%s", message);
    if (invocation->arguments.command->bit != RUN) return status;
    if (result == GPUVET_NOT_FOUND) return NOT_FOUND_STATUS;
    return result == GPUVET_NOT_EXECUTABLE ? NOT_EXECUTABLE_STATUS : status;
}

int gv_request_status(struct invocation *invocation, gpuvet_result result)
{
    return gv_status_for(invocation, result, gpuvet_request_error(invocation->request));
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
    text_list given = invocation->arguments.program, program = {0};
    if (!given.count) return 0;
    /* A wrapper passes its arguments on, so device names among them are the program's. */
    const char *wrapped = invocation->wrapped = gv_wrapped_program(invocation);
    EACH (const char *, word, given)
        APPEND(invocation->arena, program, word == given.at && wrapped ? wrapped : *word);
    if (!APPEND(invocation->arena, program, NULL))
        return gv_request_status(invocation, GPUVET_NO_MEMORY);
    return gv_request_status(invocation,
                             gpuvet_request_set_command(invocation->request, program.at));
}

int gv_open_request(struct invocation *invocation)
{
    gpuvet_request *request = invocation->request = gpuvet_request_new();
    if (!request) return gv_request_status(invocation, GPUVET_NO_MEMORY);
    gpuvet_request_on_log(request, show_log, invocation);
    gpuvet_request_on_progress(request, show_progress, invocation);

    const char *purpose = invocation->arguments.command->purpose;
    int status = gv_request_status(invocation, gpuvet_request_load_defaults(request));
    if (!status)
        status = gv_request_status(invocation, gpuvet_request_set(request, "purpose", purpose));
    EACH (const struct given, given, invocation->arguments.flags)
        if (!status && given->flag->role != FLAG_OWN) status = pass_flag(invocation, given);
    if (!status && invocation->arguments.command->bit == CHECK)
        status = gv_request_status(invocation, gpuvet_request_set(request, "fresh", "yes"));
    if (!status && invocation->arguments.command->bit == RUN)
        status = gv_stand_in_for_env(invocation);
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
    clear_progress(invocation, invocation->arena);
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

int gv_close_invocation(struct invocation *invocation, int status)
{
    struct arena *arena = invocation->arena;
    const char *output = gv_join(arena, invocation->output, "");
    const char *problem = arena->failed ? NULL : gv_console_write(arena, CONSOLE_OUTPUT, output);
    if (problem) status = gv_gave_up(invocation, "cannot write the output: %s", problem);
    if (invocation->error && !arena->failed) write_line(invocation, invocation->error);
    if (arena->failed) {
        write_errors(arena, PREFIX "out of memory\n");
        status = invocation->arguments.command->failure_status;
    }
    gpuvet_plan_free(invocation->plan);
    gpuvet_survey_free(invocation->survey);
    gpuvet_request_free(invocation->request);
    return status;
}
