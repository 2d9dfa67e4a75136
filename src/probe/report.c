#include "probe/report.h"

#include "model/shapes.h"
#include "os/probe.h"

#include <stdio.h>
#include <stdlib.h>

#define NO_MEMORY "the probe ran out of memory"

bool gv_prepare_reports(struct probe *probe)
{
    struct arena *arena = probe->arena;
    struct report outcome = {.type = REPORT_OUTCOME, .position = -1, .outcome.detail = NO_MEMORY};
    struct report done = {.type = REPORT_DONE, .position = -1};
    probe->last_reports = gv_format(arena, "%s\n%s", gv_encode(arena, &gv_report_shape, &outcome),
                                    gv_encode(arena, &gv_report_shape, &done));
    return !arena->failed;
}

/* After a lost report the parent would blame the wrong driver or device for whatever came next. */
static _Noreturn void give_up(struct probe *probe)
{
    gv_channel_send(probe->channel, probe->last_reports);
    _Exit(0);
}

static void send_report(struct probe *probe, struct report report)
{
    struct arena scratch = {0};
    text_list libraries = gv_loaded_libraries(&scratch);
    EACH (const char *, library, probe->borrowed) APPEND(&scratch, libraries, *library);
    probe->borrowed.count = 0;
    EACH (const char *, library, libraries) {
        if (!gv_list_has(probe->loaded, *library)) APPEND(&scratch, report.loaded, *library);
    }
    const char *line = gv_encode(&scratch, &gv_report_shape, &report);
    if (scratch.failed || probe->arena->failed) give_up(probe);
    if (!gv_channel_send(probe->channel, line)) {
        (void)fputs(LOST_CHANNEL "\n", stderr);
        _Exit(1);
    }
    EACH (const char *, library, report.loaded)
        APPEND(probe->arena, probe->loaded, gv_copy(probe->arena, *library));
    gv_arena_free(&scratch);
}

void gv_enter(struct probe *probe, enum stage stage, const char *check)
{
    probe->stage = stage;
    probe->check = check;
    send_report(probe, (struct report){.type = REPORT_STAGE,
                                       .position = probe->current ? probe->current->position : -1,
                                       .outcome = {.stage = stage, .check = check}});
}

void gv_report_sighting(struct probe *probe, struct target *target)
{
    send_report(probe, (struct report){.type = REPORT_SIGHTING,
                                       .position = target->position,
                                       .sighting = &target->sighting});
}

struct target *gv_sight(struct probe *probe, const struct api_probe *api, struct sighting sighting,
                        void *handle)
{
    struct target *target = NEW(probe->arena, struct target);
    if (!target || probe->arena->failed) return NULL;
    if (!sighting.api) sighting.api = api->api;
    if (gv_empty(sighting.name)) sighting.name = "unnamed device";
    *target = (struct target){sighting, (int)probe->targets.count, api, handle};

    if (!APPEND(probe->arena, probe->targets, target)) return NULL;
    gv_report_sighting(probe, target);
    return target;
}

bool gv_fail(struct probe *probe, enum status status, const char *format, ...)
{
    if (probe->failed) return false;
    va_list values;
    va_start(values, format);
    const char *detail = gv_vformat(probe->arena, format, values);
    va_end(values);
    probe->failed = true;
    probe->failure = (struct outcome){status, probe->stage, probe->check, detail};
    return false;
}

bool gv_is_credible(struct probe *probe, size_t count)
{
    return count <= MAX_SIGHTINGS ||
           gv_fail(probe, STATUS_ERROR, "it gave the impossible count %zu", count);
}

void gv_begin(struct probe *probe, struct target *target)
{
    probe->current = target;
    probe->failed = false;
    probe->stage = STAGE_NONE;
    probe->check = NULL;
}

struct outcome gv_finish(struct probe *probe)
{
    return probe->failed ? probe->failure : (struct outcome){.status = STATUS_OK};
}

void gv_report_outcome(struct probe *probe, struct outcome outcome)
{
    send_report(probe, (struct report){.type = REPORT_OUTCOME,
                                       .position = -1,
                                       .outcome = outcome,
                                       .ggml_version = probe->ggml_version,
                                       .score = probe->score,
                                       .answers = probe->answers});
}

void gv_report_done(struct probe *probe)
{
    send_report(probe, (struct report){.type = REPORT_DONE, .position = -1});
}
