/* What gpuvet remembers. */
#include "api/handles.h"

#include "launch/launch.h"
#include "os/host.h"
#include "survey/lessons.h"

gpuvet_result gpuvet_forget(gpuvet_request *request, const char *part, size_t *count)
{
    if (count) *count = 0;
    if (!request) return GPUVET_BAD_REQUEST;
    struct arena *arena = &request->arena;
    text_list summaries = {0};
    const char *problem =
        gv_forget_lessons(arena, gv_original_environment(arena, gv_host_environment(arena)),
                          gv_trim(arena, part), &summaries);
    EACH (const char *, summary, summaries) {
        const char *line = gv_printable(arena, gv_format(arena, "forgotten: %s", *summary));
        if (request->log && !arena->failed) request->log(request->log_user, GPUVET_INFO, line);
    }
    if (count) *count = summaries.count;
    request->error = gv_printable(arena, problem);
    if (!arena->failed) return problem ? GPUVET_SYSTEM_ERROR : GPUVET_OK;
    request->error = "out of memory";
    return GPUVET_NO_MEMORY;
}
