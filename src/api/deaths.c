/* Learning from the end of a program that ran under a plan. */
#include "api/handles.h"

#include "decide/deaths/blame.h"
#include "decide/deaths/deaths.h"
#include "model/checks.h"
#include "model/shapes.h"
#include "os/host.h"
#include "survey/lessons.h"

enum { SAME_DEATH_MS = 60 * 1000, FULL_CARD_MS = 10 * 60 * 1000 };

int gpuvet_plan_hear(gpuvet_plan *plan, const char *bytes, size_t size)
{
    if (!plan) return 0;
    gv_begin_hearing(&plan->arena, &plan->hearing, plan->rules);
    return bytes && gv_hear(&plan->hearing, bytes, size);
}

struct inquest {
    struct arena arena;
    gpuvet_request *request;
    struct testimony testimony;
    uint64_t key; /* of its lesson */
};

static const char *in_words(struct arena *arena, const struct death *death)
{
    return gv_format(arena, "%s died (%s) %s %s: %s", death->program, death->how,
                     death->is_full ? "for want of room on" : "on", gv_suspects_words(arena, death),
                     death->evidence);
}

/* Gives NULL, or a message. */
static const char *keep(struct inquest *inquest, const struct death *death)
{
    struct arena *arena = &inquest->arena;
    const struct keeping keeping = {"death", inquest->key, in_words(arena, death),
                                    gv_files_of_death(arena, &inquest->testimony, death), false};
    return gv_keep_lesson(arena, gv_program_environment(arena, inquest->request),
                          inquest->testimony.inventory, (struct lesson){.death = death}, keeping);
}

/* For this request's next plans alone. */
static void keep_in_memory(gpuvet_request *request, const struct death *death)
{
    struct lesson lesson = {.time = gv_calendar_ms(), .death = death};
    lesson_list lessons = {0};
    EACH (const struct lesson, old, request->request.unsaved)
        if (!old->death->is_full || old->time + FULL_CARD_MS > lesson.time)
            APPEND(&request->arena, lessons, *old);
    gv_copy_fields(&request->arena, &gv_lesson_shape, &lesson, NULL, NULL);
    if (!request->arena.failed) APPEND(&request->arena, lessons, lesson);
    request->request.unsaved = lessons;
}

/* Running the model again takes long, and memory that a living program may hold. */
static gpuvet_result check_afresh(struct inquest *inquest, const struct blame *blame,
                                  gpuvet_plan **fresh)
{
    gpuvet_request *request = inquest->request;
    const gpuvet_request before = *request;
    enum ending_kind kind = inquest->testimony.ending.kind;
    request->request.fresh = true;
    request->request.require_gpu = false;
    request->request.skips_model_check |=
        kind == ENDING_ENGINE || (kind == ENDING_FAILURE && blame->sign == SIGN_NONE);
    if (gv_checks_model(&request->request, &inquest->testimony.inventory->program))
        gv_tell_caller(&inquest->arena, request, GPUVET_INFO,
                       gv_format(&inquest->arena,
                                 "%s ended (%s); checking the devices and the model again",
                                 blame->death.program, blame->death.how));
    request->log = NULL;
    gpuvet_result result = gpuvet_decide(request, fresh);
    request->request = before.request;
    request->log = before.log;
    return result;
}

static gpuvet_cause conclude(struct inquest *inquest, const struct blame *blame)
{
    struct arena *arena = &inquest->arena;
    const struct death *death = &blame->death;
    if (blame->sign == SIGN_INNOCENT) {
        gv_tell_caller(&inquest->arena, inquest->request,
                       inquest->testimony.ending.kind == ENDING_CRASH ? GPUVET_INFO : GPUVET_DETAIL,
                       gv_format(arena, "%s ended (%s), and nothing points to a device",
                                 death->program, death->how));
        return GPUVET_CAUSE_OTHER;
    }
    const char *problem = death->is_full ? NULL : keep(inquest, death);
    if (problem || death->is_full) keep_in_memory(inquest->request, death);
    const char *effect = "later launches will know; see `gpuvet explain`";
    if (problem) effect = gv_format(arena, "later launches will not know: %s", problem);
    if (death->is_full) effect = "that is no fault of the device; free its memory, or ask for less";
    gv_tell_caller(&inquest->arena, inquest->request, GPUVET_WARNING,
                   gv_format(arena, "%s; %s", in_words(arena, death), effect));
    return death->is_full ? GPUVET_CAUSE_FULL_DEVICE : GPUVET_CAUSE_DEVICE;
}

/* A program may tell of one engine's end at every request, or then end itself. Without new signs,
 * a card that is still broken must not be blamed again. */
static bool is_old_news(const struct hearing *hearing, enum ending_kind kind)
{
    bool is_recent = hearing->reported_ms && gv_now_ms() - hearing->reported_ms < SAME_DEATH_MS;
    return kind == ENDING_ENGINE ? is_recent || hearing->reported_cause == GPUVET_CAUSE_DEVICE
                                 : is_recent && hearing->reported_cause;
}

static gpuvet_result hold(struct inquest *inquest, struct hearing *hearing, gpuvet_cause *cause)
{
    struct arena *arena = &inquest->arena;
    struct blame blame = gv_blame(arena, &inquest->testimony);
    if (arena->failed) return GPUVET_NO_MEMORY;
    bool is_blameless = inquest->testimony.ending.kind == ENDING_BLAMELESS;
    if (!blame.sign && is_old_news(hearing, inquest->testimony.ending.kind)) {
        if (inquest->testimony.ending.kind != ENDING_ENGINE)
            *cause = (gpuvet_cause)hearing->reported_cause;
        return GPUVET_OK;
    }
    /* The check may be the end of this process, or of the machine. */
    if (blame.sign == SIGN_FAULT) keep(inquest, &blame.death);
    gpuvet_plan *fresh = NULL;
    bool has_checked = blame.sign != SIGN_INNOCENT;
    gpuvet_result result = has_checked ? check_afresh(inquest, &blame, &fresh) : GPUVET_OK;
    blame = gv_blame_after_check(arena, &inquest->testimony, blame, fresh ? &fresh->plan : NULL);
    if (!arena->failed && !is_blameless) *cause = conclude(inquest, &blame);
    gpuvet_plan_free(fresh);
    if (!has_checked) return GPUVET_OK;
    hearing->reported_ms = gv_now_ms();
    hearing->reported_cause = (int)*cause;
    /* A device that the request names and that is gone is for the next plan to report. */
    return result == GPUVET_CANCELLED || result == GPUVET_NO_MEMORY ? result : GPUVET_OK;
}

gpuvet_result gpuvet_report_death(gpuvet_request *request, gpuvet_plan *plan, int64_t status,
                                  gpuvet_cause *cause)
{
    if (cause) *cause = GPUVET_CAUSE_OTHER;
    if (!request || !plan || !cause) return gv_lacks_argument(request);
    if (plan->replayed)
        return gv_conclude(request, GPUVET_REFUSED,
                           "no program has run under a plan from a record");
    struct inquest inquest = {.request = request, .key = gv_random_seed()};
    struct arena *arena = &inquest.arena;
    const struct ending ending = status == GPUVET_STILL_RUNNING
                                     ? (struct ending){ENDING_ENGINE, "its engine"}
                                     : gv_read_ending(arena, status);
    inquest.testimony =
        (struct testimony){&plan->survey.inventory,
                           &plan->plan,
                           plan->rules,
                           ending,
                           gv_take_last_words(arena, &plan->hearing, ending.kind == ENDING_CRASH),
                           gv_read_kernel_log(arena, plan->hearing.kernel_log)};
    gpuvet_result result = hold(&inquest, &plan->hearing, cause);
    if (arena->failed) result = GPUVET_NO_MEMORY;
    gv_arena_free(arena);
    return gv_conclude(request, result, "cancelled");
}
