#include "model/checks.h"

static text_list native_checks(struct arena *arena, bool with_blas)
{
    return gv_split(arena, with_blas ? CHECK_KERNEL "," CHECK_BLAS : CHECK_KERNEL, ',');
}

bool gv_checks_model(const struct request *request, const struct program *program)
{
    return program->model.is_named && !program->model.problem && !request->skips_model_check &&
           request->purpose != PURPOSE_MONITOR;
}

text_list gv_checks_for(struct arena *arena, const struct request *request,
                        const struct program *program, const struct driver *driver)
{
    bool deep = request->deep && request->purpose != PURPOSE_MONITOR;
    if (!gv_is_backend(driver))
        return native_checks(arena, deep || program->path || !gv_api(driver->api)->has_slow_blas);
    text_list checks = gv_split(arena, CHECKS_BRIEF "," CHECKS_COMMON, ',');
    bool is_quick = request->quick || request->purpose == PURPOSE_MONITOR;
    /* A server with a store goes on to load other models than the one that is checked. */
    bool has_model = gv_checks_model(request, program) && !program->model.stored.count;
    if (deep || !has_model) APPEND(arena, checks, CHECKS_BATCHES);
    if (deep || (!is_quick && !has_model)) APPEND(arena, checks, CHECKS_MODELS);
    if (deep) APPEND(arena, checks, CHECKS_MORE);
    return checks;
}

text_list gv_rehearsal_checks(struct arena *arena, const struct program *program)
{
    if (program->ggml_base) return gv_split(arena, CHECKS_BRIEF, ',');
    return native_checks(arena, program->path != NULL);
}

bool gv_is_in_one_operation(struct outcome failure)
{
    if (gv_same(failure.check, CHECK_MULTIPLY "-f16-64")) return false; /* the first of all */
    EACH_WORD (start,
               WORDS(CHECK_MULTIPLY, CHECK_ATTENTION, CHECK_EXPERTS, "rms-norm", "rope", "softmax",
                     "weighted-norm", "get-rows", "set-rows", "gated-unit", "ranking"))
        if (gv_starts(failure.check, *start)) return true;
    return false;
}

bool gv_has_checks(text_list checks, text_list wanted)
{
    EACH (const char *, check, wanted)
        if (!gv_list_has(checks, *check)) return false;
    return true;
}

text_list gv_with_checks(struct arena *arena, text_list checks, text_list more)
{
    text_list both = {0};
    EACH (const char *, check, checks) APPEND(arena, both, *check);
    EACH (const char *, check, more) gv_add_once(arena, &both, *check);
    return both;
}
