/* What gpuvet remembers. */
#include "api/handles.h"

#include "launch/launch.h"
#include "survey/lessons.h"

gpuvet_result gpuvet_forget(gpuvet_request *request, const char *part, size_t *count)
{
    if (count) *count = 0;
    if (!request) return GPUVET_BAD_REQUEST;
    struct arena *arena = &request->arena;
    text_list summaries = {0};
    const char *problem =
        gv_forget_lessons(arena, gv_users_environment(arena), gv_trim(arena, part), &summaries);
    EACH (const char *, summary, summaries)
        gv_tell_caller(arena, request, GPUVET_INFO, gv_format(arena, "forgotten: %s", *summary));
    if (count) *count = summaries.count;
    return gv_conclude(request, problem ? GPUVET_SYSTEM_ERROR : GPUVET_OK, problem);
}
