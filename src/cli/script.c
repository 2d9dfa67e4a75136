#include "cli/script.h"

#include "cli/reply.h"
#include "cli/wrapper.h"
#include "os/file.h"

enum { LONGEST_SCRIPT = 64 * 1024 };

static bool is_script(struct arena *arena, const char *path)
{
    char start[sizeof "#!"] = "";
    uint64_t size = 0;
    struct open_file *file = gv_open_file(arena, path, &size);
    if (!file) return false;
    gv_read_part(file, 0, start, sizeof start - 1);
    gv_close_file(file);
    return gv_same(start, "#!") || gv_matches(path, "*.bat") || gv_matches(path, "*.cmd");
}

/* Without its comments. Empty for anything but a script. */
static text_list lines_of(struct arena *arena, const char *name)
{
    const char *path = gv_find_program(arena, name), *text = "";
    text_list lines = {0};
    if (path && is_script(arena, path)) gv_read_file(arena, path, LONGEST_SCRIPT, &text, NULL);
    text_list all = gv_split(arena, text, '\n');
    EACH (const char *, line, all)
        if (!gv_starts(gv_trim(arena, *line), "#")) APPEND(arena, lines, *line);
    return lines;
}

static const char *first_of(text_list lines, const char *const *parts)
{
    for (; *parts; parts++)
        EACH (const char *, line, lines)
            if (gv_mentions(*line, *parts)) return *parts;
    return NULL;
}

static void warn_of_choice(struct invocation *invocation, const char *name, text_list lines)
{
    static const char *const masks[] = {"_VISIBLE_DEVICES=", NULL};
    static const char *const names[] = {
        "-dev ", "--device ", "-ot ", "--override-tensor ", "LLAMA_ARG_DEVICE=", NULL};
    bool has_mask = first_of(lines, masks) || first_of(invocation->arguments.program, masks);
    if ((!has_mask && !first_of(lines, names)) ||
        gv_parse_reply(invocation, gpuvet_plan_json(invocation->plan)) ||
        !json_object_size(json_object_get(invocation->json, "env")))
        return;
    gv_say(invocation, GPUVET_WARNING,
           has_mask
               ? "%s sets a device mask of its own, which this plan does not allow for; set it "
                 "in front of gpuvet instead"
               : "%s names devices itself, and hiding some may have renumbered the rest; "
                 "give the names on gpuvet's command line, where they are translated",
           name);
}

void gv_warn_of_script(struct invocation *invocation)
{
    static const char *const tools[] = {"llama-server", "llama-cli", "llama-completion",
                                        "llama-bench", NULL};
    const char *name = invocation->arguments.program.at[0];
    text_list lines = lines_of(invocation->arena, name);
    if (first_of(lines, (const char *[]){"gpuvet run", NULL})) return;
    const char *tool = first_of(lines, tools);
    if (invocation->wrapped)
        warn_of_choice(invocation, name, lines);
    else if (tool && !gv_flag_value(&invocation->arguments, "ggml"))
        gv_say(invocation, GPUVET_WARNING,
               "%s seems to start %s, whose own libraries were not checked; name it with --for",
               name, tool);
}
