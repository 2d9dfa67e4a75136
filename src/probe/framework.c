/* An engine that only its own interpreter can load. The family's script lists and checks its
 * devices there in one go, and its reports are passed on as the probe's loop asks for them. */
#include "probe/framework.h"

#include "launch/launch.h"
#include "model/shapes.h"
#include "os/host.h"
#include "os/server.h"
#include "program/family.h"

#include <stdio.h>
#include <string.h>

#define MARK "gpuvet-report "
enum { LONGEST_LINE = 64 << 10, PAUSE_MS = 5 };

struct interpreter {
    struct server *server;
    const struct driver *driver;
    const char *end; /* how it ended */
    bool exited, is_lost;
    size_t size;
    char bytes[LONGEST_LINE + 1], line[LONGEST_LINE + 1];
};

/* NULL once it has ended. The parent's watchdog bounds the wait. */
static const char *next_line(struct arena *arena, struct interpreter *it)
{
    for (;;) {
        const char *newline = memchr(it->bytes, '\n', it->size);
        if (!newline && it->size < LONGEST_LINE) {
            size_t more = gv_server_log(it->server, it->bytes + it->size, LONGEST_LINE - it->size);
            it->size += more;
            if (more) continue;
            if (!it->end) {
                it->end = gv_server_end(arena, it->server, &it->exited);
                gv_sleep_ms(PAUSE_MS);
                continue;
            }
            if (!it->size) return NULL;
        }
        size_t size = newline ? (size_t)(newline - it->bytes) : it->size;
        memcpy(it->line, it->bytes, size);
        it->line[size] = '\0';
        size += newline != NULL;
        it->size -= size;
        memmove(it->bytes, it->bytes + size, it->size);
        return it->line;
    }
}

static void fail_by_its_end(struct probe *probe, struct interpreter *it, bool has_spoken)
{
    it->is_lost = true;
    if (!has_spoken)
        gv_fail(probe, STATUS_UNTESTED, "the program's interpreter does not run the check (%s)",
                it->end);
    else if (gv_same(it->end, "SIGKILL")) /* as the kernel does when memory runs out */
        gv_fail(probe, STATUS_BUSY, "out of memory");
    else
        gv_fail(probe, STATUS_CRASHED, "%s", it->end);
}

/* Passes reports on, up to the outcome of the device at this index, or for -1 of the listing. */
static void follow(struct probe *probe, struct interpreter *it, int index)
{
    bool has_spoken = index >= 0;
    for (const char *line; (line = next_line(probe->arena, it)) != NULL;) {
        struct report report = {0};
        if (!gv_starts(line, MARK) || gv_decode(probe->arena, &gv_report_shape, line + strlen(MARK),
                                                strlen(line) - strlen(MARK), &report)) {
            if (*line) (void)fprintf(stderr, "%s\n", line);
            continue;
        }
        has_spoken = true;
        EACH (const char *, path, report.loaded) APPEND(probe->arena, probe->borrowed, *path);
        if (report.type == REPORT_SIGHTING && report.sighting && index < 0) {
            report.sighting->backend = it->driver->id;
            gv_sight(probe, &gv_framework_probe, *report.sighting, it);
        }
        if (report.position != index) continue;
        if (report.type == REPORT_STAGE)
            gv_enter(probe, report.outcome.stage, report.outcome.check);
        if (report.type != REPORT_OUTCOME) continue;
        if (report.outcome.status != STATUS_OK)
            gv_fail(probe, report.outcome.status, "%s",
                    gv_text_or(report.outcome.detail, "it failed"));
        return;
    }
    fail_by_its_end(probe, it, has_spoken);
}

static text_list command_for(const struct probe *probe, const struct driver *driver)
{
    const struct program *program = &probe->inventory->program;
    const char *script = gv_family_of(program)->check_script;
    const char *words[] = {script, driver->api, gv_text_or(program->installed.first_folder, ""),
                           probe->order->action == ACTION_CHECK ? "check" : "list"};
    const text_list parts[] = {
        program->installed.checker, {words, COUNT(words), 0}, probe->order->only};
    text_list command = {0};
    for (size_t i = 0; script && parts[0].count && i < COUNT(parts); i++)
        EACH (const char *, word, parts[i]) APPEND(probe->arena, command, *word);
    return command;
}

static void list(struct probe *probe, const struct driver *driver)
{
    struct arena *arena = probe->arena;
    struct interpreter *it = NEW(arena, struct interpreter);
    const text_list command = command_for(probe, driver);
    struct start start = {.executable = command.count ? command.at[0] : NULL, .arguments = command};
    variable_list environment = gv_host_environment(arena);
    /* Another gpuvet in there must take the mask for the user's, and not undo it. */
    EACH (const struct variable, variable, environment)
        if (!gv_same(variable->name, ORIGINAL_VARIABLE))
            APPEND(arena, start.environment,
                   gv_format(arena, "%s=%s", variable->name, variable->value));
    APPEND(arena, start.environment, INSIDE_CHECK_VARIABLE "=1");
    const char *problem = "there is none";
    if (it && start.executable && !arena->failed)
        it->server = gv_server_start(arena, &start, &(struct address){.name = ""}, &problem);
    if (!it || !it->server) {
        gv_fail(probe, STATUS_UNTESTED, "the program's interpreter does not start: %s", problem);
        return;
    }
    it->driver = driver;
    gv_enter(probe, STAGE_LOAD, NULL);
    follow(probe, it, -1);
}

static void check(struct probe *probe, struct target *target)
{
    struct interpreter *it = target->handle;
    if (!it->is_lost) {
        follow(probe, it, target->sighting.index);
        return;
    }
    /* It died of another device, so this one has missed its turn. */
    probe->failed = true;
    probe->failure = (struct outcome){0};
}

static void close_target(struct target *target)
{
    struct interpreter *it = target->handle;
    gv_server_stop(it->server);
}

const struct api_probe gv_framework_probe = {
    .api = "framework", .list = list, .check = check, .close = close_target};
