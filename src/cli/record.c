#include "cli/commands.h"
#include "os/console.h"
#include "os/file.h"

/* Such as the program or the model that was meant to be recorded. */
static bool holds_something_else(struct arena *arena, const char *path)
{
    uint64_t size = 0;
    if (gv_same(path, "-") || gv_starts(path, "/dev/") || gv_matches(path, "*.json")) return false;
    struct open_file *file = gv_open_file(arena, path, &size);
    if (!file) return false;
    char first = '{';
    if (size) gv_read_part(file, 0, &first, 1);
    gv_close_file(file);
    return first != '{';
}

int gv_record_command(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *path = invocation->arguments.operands.at[0];
    if (holds_something_else(arena, path))
        return gv_misused(
            invocation,
            "%s is not a record, and is left as it is; name a new file for the record, and "
            "the program with --for",
            path);
    int status = gv_open_survey(invocation);
    if (status) return status;
    const char *record = gpuvet_survey_record(invocation->survey);
    if (record && !gv_ends(record, "\n")) record = gv_format(arena, "%s\n", record);
    if (!record || arena->failed) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);

    if (gv_same(path, "-")) {
        gv_print(invocation, "%s", record);
        return 0;
    }
    const char *problem = gv_publish_file(arena, path, record);
    if (problem) return gv_gave_up(invocation, "cannot write %s: %s", path, problem);
    gv_say(invocation, GPUVET_INFO, "saved %s; to decide from it: gpuvet --replay %s", path, path);
    return 0;
}
