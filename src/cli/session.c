#include "cli/session.h"

#include "base/json.h"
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
static void clear_progress(struct session *session, struct arena *arena)
{
    if (!session->progress_columns) return;
    write_errors(arena, gv_format(arena, "\r%*s\r", (int)session->progress_columns, ""));
    session->progress_columns = 0;
}

static void write_line(struct session *session, const char *line)
{
    clear_progress(session, session->arena);
    write_errors(session->arena, gv_format(session->arena, PREFIX "%s\n", line));
}

static void show_log(void *user, gpuvet_level level, const char *line)
{
    struct session *session = user;
    if ((int)level <= session->most_level) write_line(session, line);
}

static void draw_progress(struct session *session, struct arena *arena, const char *waiting_for,
                          double seconds)
{
    size_t room = gv_page_width(CONSOLE_ERRORS) - 1;
    const char *line = gv_format(arena, PREFIX "%.0f s, waiting for %s", seconds, waiting_for);
    line = gv_copy_bytes(arena, line, gv_bytes_that_fit(line, room));
    write_errors(arena, gv_format(arena, "\r%s%*s", line, (int)(room - gv_columns(line)), ""));
    session->progress_columns = room;
}

static int show_progress(void *user, const char *waiting_for, double seconds)
{
    struct session *session = user;
    struct arena arena = {0};
    if (!waiting_for)
        clear_progress(session, &arena);
    else if (seconds >= PROGRESS_AFTER_SECONDS && session->most_level >= 0 &&
             gv_console_terminal(CONSOLE_ERRORS).present)
        draw_progress(session, &arena, waiting_for, seconds);
    gv_arena_free(&arena);
    return gv_console_interrupted();
}

PRINTF_LIKE(2, 0)
static const char *printable_line(struct arena *arena, const char *format, va_list values)
{
    return gv_printable(arena, gv_vformat(arena, format, values));
}

void gv_say(struct session *session, gpuvet_level level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    show_log(session, level, printable_line(session->arena, format, values));
    va_end(values);
}

void gv_print(struct session *session, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_vformat(session->arena, format, values);
    va_end(values);
    APPEND(session->arena, session->output, text);
}

void gv_print_json(struct session *session, const char *json)
{
    gv_print(session, "%s%s", json, gv_ends(json, "\n") ? "" : "\n");
}

/* ---- Errors ---- */

int gv_misused(struct session *session, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    session->error = printable_line(session->arena, format, values);
    va_end(values);
    return session->arguments.command->usage_status;
}

int gv_gave_up(struct session *session, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    session->error = printable_line(session->arena, format, values);
    va_end(values);
    return session->arguments.command->failure_status;
}

int gv_status_for(struct session *session, gpuvet_result result, const char *message)
{
    if (result == GPUVET_OK) return 0;
    if (result == GPUVET_NO_MEMORY) return gv_gave_up(session, "out of memory");
    if (result == GPUVET_CANCELLED) return gv_gave_up(session, "interrupted");
    if (result == GPUVET_SYSTEM_ERROR || result == GPUVET_REFUSED)
        return gv_gave_up(session, "%s", message);
    int status = gv_misused(session, "%s", message);
    if (session->arguments.command->bit != RUN) return status;
    if (result == GPUVET_NOT_FOUND) return NOT_FOUND_STATUS;
    return result == GPUVET_NOT_EXECUTABLE ? NOT_EXECUTABLE_STATUS : status;
}

int gv_request_status(struct session *session, gpuvet_result result)
{
    return gv_status_for(session, result, gpuvet_request_error(session->request));
}

/* ---- The library's handles ---- */

/* All the values that a list has been given, up to `last`. */
static const char *whole_list(struct session *session, const struct given *last)
{
    text_list values = {0};
    for (const struct given *given = session->arguments.flags.at; given <= last; given++)
        if (given->flag == last->flag) APPEND(session->arena, values, given->value);
    return gv_join(session->arena, values, ",");
}

static int pass_flag(struct session *session, const struct given *given)
{
    const char *value =
        given->flag->role == FLAG_REQUEST_LIST ? whole_list(session, given) : given->value;
    gpuvet_result result = gpuvet_request_set(session->request, given->flag->name, value);
    if (result != GPUVET_BAD_REQUEST) return gv_request_status(session, result);
    /* The library's message starts with the option's name. */
    return gv_misused(session, "--%s", gpuvet_request_error(session->request));
}

static int pass_program(struct session *session)
{
    text_list given = session->arguments.program, program = {0};
    if (!given.count) return 0;
    /* A wrapper passes its arguments on, so device names among them are the program's. */
    const char *wrapped = gv_wrapped_program(session);
    session->is_wrapped = wrapped != NULL;
    EACH (const char *, word, given)
        APPEND(session->arena, program, word == given.at && wrapped ? wrapped : *word);
    if (!APPEND(session->arena, program, NULL)) return gv_request_status(session, GPUVET_NO_MEMORY);
    return gv_request_status(session, gpuvet_request_set_command(session->request, program.at));
}

int gv_open_request(struct session *session)
{
    gpuvet_request *request = session->request = gpuvet_request_new();
    if (!request) return gv_request_status(session, GPUVET_NO_MEMORY);
    gpuvet_request_on_log(request, show_log, session);
    gpuvet_request_on_progress(request, show_progress, session);

    const char *purpose = session->arguments.command->purpose;
    int status = gv_request_status(session, gpuvet_request_load_defaults(request));
    if (!status)
        status = gv_request_status(session, gpuvet_request_set(request, "purpose", purpose));
    EACH (const struct given, given, session->arguments.flags)
        if (!status && given->flag->role != FLAG_OWN) status = pass_flag(session, given);
    if (!status && session->arguments.command->bit == CHECK)
        status = gv_request_status(session, gpuvet_request_set(request, "fresh", "yes"));
    if (!status && session->arguments.command->bit == RUN) status = gv_stand_in_for_env(session);
    if (!status) status = pass_program(session);
    /* An option that was cut short by a lack of memory must not be acted on. */
    return session->arena->failed ? gv_request_status(session, GPUVET_NO_MEMORY) : status;
}

/* Runs the probes, for a plan or only for a survey. */
static int probe(struct session *session, bool decide)
{
    gv_console_watch_interrupt(true);
    gpuvet_result result = decide ? gpuvet_decide(session->request, &session->plan)
                                  : gpuvet_survey_take(session->request, &session->survey);
    clear_progress(session, session->arena);
    gv_console_watch_interrupt(false);
    return gv_request_status(session, result);
}

int gv_open_survey(struct session *session)
{
    int status = gv_open_request(session);
    if (status) return status;
    const char *record = gv_flag_value(&session->arguments, "replay");
    if (!record) return probe(session, false);
    return gv_request_status(session,
                             gpuvet_survey_load(session->request, record, &session->survey));
}

int gv_open_plan(struct session *session, bool announce)
{
    /* One step is faster, but the notices can only be muted between two. */
    if (announce && !gv_flag_value(&session->arguments, "replay")) {
        int status = gv_open_request(session);
        return status ? status : probe(session, true);
    }
    int status = gv_open_survey(session);
    if (status) return status;
    if (!announce && session->most_level < GPUVET_DETAIL)
        gpuvet_request_on_log(session->request, NULL, NULL);
    return gv_request_status(
        session, gpuvet_survey_decide(session->request, session->survey, &session->plan));
}

int gv_parse_reply(struct session *session, const char *json)
{
    json_decref(session->json);
    json_error_t error;
    session->json = json ? gv_load(session->arena, json, strlen(json), 0, &error) : NULL;
    return session->json ? 0 : gv_status_for(session, GPUVET_NO_MEMORY, NULL);
}

int gv_close_session(struct session *session, int status)
{
    struct arena *arena = session->arena;
    const char *output = gv_join(arena, session->output, "");
    const char *problem = arena->failed ? NULL : gv_console_write(arena, CONSOLE_OUTPUT, output);
    if (problem) status = gv_gave_up(session, "cannot write the output: %s", problem);
    if (session->error && !arena->failed) write_line(session, session->error);
    if (arena->failed) {
        write_errors(arena, PREFIX "out of memory\n");
        status = session->arguments.command->failure_status;
    }
    json_decref(session->json);
    gpuvet_plan_free(session->plan);
    gpuvet_survey_free(session->survey);
    gpuvet_request_free(session->request);
    return status;
}
