#include "cli/script.h"

#include "cli/items.h"
#include "cli/wrapper.h"
#include "os/file.h"

#include <string.h>

/* A script may follow a launcher or a shell, and their options. */
enum { LONGEST_SCRIPT = 64 * 1024, LEADING_WORDS = 5 };

struct script {
    const char *name;
    text_list lines; /* that may do something: no comments, and no messages */
};

static bool is_script(struct arena *arena, const char *path)
{
    char start[sizeof "#!"] = "";
    uint64_t size = 0;
    struct open_file *file = gv_open_file(arena, path, &size);
    if (!file) return false;
    gv_read_part(file, 0, start, sizeof start - 1);
    gv_close_file(file);
    return gv_same(start, "#!") || gv_matches(path, "*.sh") || gv_matches(path, "*.bat") ||
           gv_matches(path, "*.cmd");
}

static void add_lines(struct arena *arena, struct script *script, const char *text)
{
    text_list lines = gv_split(arena, text, '\n');
    EACH (const char *, each, lines) {
        const char *line = gv_trim(arena, *each), *comment = strstr(line, " #");
        if (*line == '#' || gv_starts(line, "echo ") || gv_starts(line, "printf ")) continue;
        APPEND(arena, script->lines,
               comment ? gv_copy_bytes(arena, line, (size_t)(comment - line)) : line);
    }
}

/* The first script among the command's words, and what the words themselves would have a shell or
 * env do. Without `searches` it is only the first word. */
static struct script read_script(struct arena *arena, text_list command, bool searches)
{
    struct script script = {.name = command.at[0]};
    for (size_t i = 0; i < command.count && i < (searches ? LEADING_WORDS : 1); i++) {
        const char *word = command.at[i], *text = "";
        const char *path = i ? word : gv_find_program(arena, word);
        if (i && (gv_same(command.at[i - 1], "-c") || gv_mentions(word, "_VISIBLE_DEVICES=")))
            add_lines(arena, &script, word);
        if (!path || !is_script(arena, path)) continue;
        size_t size = 0;
        if (!gv_read_file(arena, path, LONGEST_SCRIPT, &text, &size))
            add_lines(arena, &script, text);
        script.name = word;
        break;
    }
    return script;
}

static bool holds(const struct script *script, const char *part)
{
    EACH (const char *, line, script->lines)
        if (strstr(*line, part)) return true;
    return false;
}

/* Whether it has one of ggml's names for the devices that a mask of the plan's renumbers. */
static bool names_masked_device(const struct script *script, const gpuvet_item *edits)
{
    static const char *const masks[][2] = {
        {"CUDA", "CUDA_VISIBLE_DEVICES"},      {"ROCm", "HIP_VISIBLE_DEVICES"},
        {"ROCm", "ROCR_VISIBLE_DEVICES"},      {"SYCL", "ONEAPI_DEVICE_SELECTOR"},
        {"Vulkan", "GGML_VK_VISIBLE_DEVICES"}, {"Vulkan", "VK_DRIVER_FILES"}};
    for (size_t i = 0; i < COUNT(masks); i++) {
        const char *label = masks[i][0];
        if (!gpuvet_item_get(edits, masks[i][1])) continue;
        EACH (const char *, line, script->lines)
            for (const char *at = *line; (at = strstr(at, label)) != NULL; at++)
                if (strspn(at + strlen(label), "0123456789")) return true;
    }
    return false;
}

static void warn_of_choice(struct invocation *invocation, const struct script *script)
{
    if (gv_open_item(invocation, gpuvet_plan_item(invocation->plan))) return;
    const gpuvet_item *edits = gpuvet_item_get(invocation->item, "env");
    if (gv_member_count(edits, NULL) && holds(script, "_VISIBLE_DEVICES="))
        gv_say(invocation, GPUVET_WARNING,
               "%s sets a device mask of its own, which this plan does not allow for; set it in "
               "front of gpuvet instead",
               script->name);
    else if (names_masked_device(script, edits))
        gv_say(invocation, GPUVET_WARNING,
               "%s names devices itself, and hiding some may have renumbered the rest; give the "
               "names on gpuvet's command line, where they are translated",
               script->name);
}

void gv_warn_of_script(struct invocation *invocation)
{
    static const char *const tools[] = {"llama-server", "llama-cli", "llama-completion",
                                        "llama-bench"};
    bool is_named = !gv_empty(gv_flag_value(&invocation->arguments, "for"));
    /* Behind a launcher that gpuvet has looked through stands the program, or a script. */
    const char *behind = is_named ? NULL : invocation->wrapped;
    text_list command = behind ? (text_list){&behind, 1, 1} : invocation->arguments.program;
    struct script script = read_script(invocation->arena, command, is_named && invocation->wrapped);
    if (!script.lines.count || holds(&script, "gpuvet run")) return;
    if (is_named) {
        warn_of_choice(invocation, &script);
        return;
    }
    for (size_t i = 0; i < COUNT(tools) && !gv_flag_value(&invocation->arguments, "ggml"); i++) {
        if (!holds(&script, tools[i])) continue;
        gv_say(invocation, GPUVET_WARNING,
               "%s seems to start %s, whose own libraries were not checked; name it with --for",
               script.name, tools[i]);
        return;
    }
}
