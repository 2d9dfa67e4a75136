#include "program/script.h"

#include "model/filters.h"
#include "program/family.h"
#include "program/shell_walk.h"

#include <string.h>

enum { MOST_UNSURE = 512 };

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

static bool holds(const struct script *script, const char *part)
{
    EACH (const char *, line, script->lines)
        if (strstr(*line, part)) return true;
    return false;
}

/* What looks like an assignment where no shell would make one: in another language, or in the
 * arguments of another launcher. */
static void add_seeming_assignments(struct arena *arena, struct script *script, const char *line,
                                    text_list assigned)
{
    bool sets_by_name = gv_starts(line, "set -");
    EACH_WORD (call, WORDS("environ.setdefault", "putenv", "setenv"))
        sets_by_name |= gv_contains_any_case(line, *call);
    for (const char *at = line; *at && script->unsure.count < MOST_UNSURE; at += *at != '\0') {
        const char *start = at;
        at += gv_name_length(at);
        if (*start < 'A' || *start > 'Z' || (start > line && start[-1] == '$')) continue;
        const char *sign = at + strspn(at, "\"']");
        bool is_quoted = sign > at, is_key = is_quoted && *sign == ':';
        if (is_quoted || gv_starts(line, "$env:") || (start > line && start[-1] == '.'))
            sign += strspn(sign, " ");
        if (*sign == '=' ? sign[1] == '=' : !sets_by_name && !is_key) continue;
        const char *name = gv_copy_bytes(arena, start, (size_t)(at - start));
        if (!gv_list_has(assigned, name)) gv_add_once(arena, &script->unsure, name);
    }
}

struct script gv_read_script(struct arena *arena, const struct command_line *line,
                             variable_list environment)
{
    if (arena->failed) return (struct script){0};
    const char *named = line->form == COMMAND_WRAPPED ? line->vetted.at[0] : NULL;
    struct walk_result walked = gv_walk_command(arena, line->words, named, environment);
    struct script script = {.name = gv_text_or(walked.first_file, line->words.at[0]),
                            .sure = walked.sure,
                            .yielding = walked.yielding,
                            .unsure = walked.unsure,
                            .unread = walked.unread,
                            .server = walked.server,
                            .hands_on = walked.hands_on};
    EACH (const char *, text, walked.texts) add_lines(arena, &script, *text);
    if (holds(&script, "gpuvet run")) return (struct script){0};
    /* The command may be that very file, or a launcher that was looked through. */
    if (!walked.first_file && gv_is_server(line->vetted.at[0], NULL)) script.server = NULL;
    EACH (const char *, each, script.lines)
        add_seeming_assignments(arena, &script, *each, walked.assigned);
    return script;
}

text_list gv_own_variables(struct arena *arena, const struct script *script)
{
    text_list names = {0};
    EACH (const char *, name, script->unsure) APPEND(arena, names, *name);
    EACH (const struct variable, own, script->sure)
        if (!gv_list_has(script->yielding, own->name)) APPEND(arena, names, own->name);
    return names;
}

bool gv_names_server(struct arena *arena, const struct script *script)
{
    text_list tools = gv_program_names(arena);
    EACH (const char *, tool, tools)
        if (gv_is_server(*tool, NULL) && holds(script, *tool)) return true;
    return false;
}

/* ---- Warnings ---- */

static bool is_renumbered(const struct api *api, variable_list edits)
{
    if (api->loader == LOADER_VULKAN)
        return gv_variable(edits, "GGML_VK_VISIBLE_DEVICES") ||
               gv_variable(edits, "VK_DRIVER_FILES");
    return (api->mask.name && gv_variable(edits, api->mask.name)) ||
           (api->mask.early && gv_variable(edits, api->mask.early));
}

static bool counts_devices(struct arena *arena, const struct script *script)
{
    EACH (const char *, line, script->lines) {
        text_list words = gv_split_any(arena, *line, " \t\"'=(,");
        EACH (const char *, word, words) {
            const struct option_row *option = gv_program_option(arena, *word);
            if (option && (option->meaning == MEANS_POSITION || option->meaning == MEANS_SHARES))
                return true;
        }
    }
    return false;
}

/* Whether it has a position, or one of ggml's names, that a mask of the plan's renumbers. */
static bool names_masked_device(struct arena *arena, const struct script *script,
                                variable_list edits)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis) {
        if (!api->label || !is_renumbered(api, edits)) continue;
        if (counts_devices(arena, script)) return true;
        EACH (const char *, line, script->lines)
            for (const char *at = *line; (at = strstr(at, api->label)) != NULL; at++)
                if (strspn(at + strlen(api->label), DIGITS)) return true;
    }
    return false;
}

static const char *overridden_names(struct arena *arena, const struct script *script,
                                    variable_list edits)
{
    text_list names = {0};
    EACH (const struct variable, own, script->sure) {
        const struct variable *edit = gv_variable(edits, own->name);
        if (edit && !gv_same(edit->value, own->value) && !gv_list_has(script->yielding, own->name))
            APPEND(arena, names, own->name);
    }
    return gv_join(arena, names, ", ");
}

/* A variable through which a filter of the plan's is found, and which a line replaces. */
static const char *lost_switch(struct arena *arena, const struct script *script,
                               variable_list edits)
{
    static const char *const rows[][2] = {{HIDDEN_VULKAN, "XDG_CONFIG_DIRS"},
                                          {HIDDEN_VULKAN, "VK_IMPLICIT_LAYER_PATH"},
                                          {HIDDEN_VULKAN, "VK_LOADER_LAYERS_DISABLE"},
                                          {HIDDEN_LIBRARIES, "LD_AUDIT"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *name = rows[i][1], *assignment = gv_format(arena, "%s=", name);
        EACH (const char *, line, script->lines) {
            const char *at = gv_value(edits, rows[i][0]) ? strstr(*line, assignment) : NULL;
            if (at && !arena->failed && !strstr(at + 1, name)) return name;
        }
    }
    return NULL;
}

text_list gv_script_warnings(struct arena *arena, const struct script *script,
                             const struct command_line *line, const struct plan *plan)
{
    text_list warnings = {0};
    const struct setup *setup = &plan->setup;
    bool may_mask = false;
    EACH (const char *, name, script->unsure) may_mask |= gv_ends(*name, "_VISIBLE_DEVICES");
    /* A plan that takes nothing away costs no device, but under a mask it names the wrong ones. */
    if (!setup->edits.count && !setup->withheld.count && !plan->refusal && !may_mask)
        return warnings;

    const char *overridden = overridden_names(arena, script, setup->edits);
    if (*overridden)
        APPEND(arena, warnings,
               gv_format(arena,
                         "%s sets %s over this plan's value, so the program may get other devices "
                         "than those named; set it in front of gpuvet instead",
                         script->name, overridden));
    const char *lost = lost_switch(arena, script, setup->edits);
    if (lost)
        APPEND(arena, warnings,
               gv_format(arena,
                         "%s sets %s, which may turn gpuvet's filter off and show the program what "
                         "was to be hidden; set it in front of gpuvet instead",
                         script->name, lost));
    const char *unsure = gv_join(arena, script->unsure, ", ");
    if (script->unread)
        unsure = gv_format(arena, "%s%svariables through %s", unsure, *unsure ? ", and " : "",
                           script->unread);
    if (*unsure)
        APPEND(arena, warnings,
               gv_format(arena,
                         "%s may set %s; gpuvet cannot tell the values without running it, so it "
                         "checked and chose devices without them. Set them in front of gpuvet, or "
                         "put gpuvet run inside the script",
                         script->name, unsure));
    if (line->form == COMMAND_WRAPPED && names_masked_device(arena, script, setup->edits))
        APPEND(arena, warnings,
               gv_format(arena,
                         "%s names devices itself, and hiding some may have renumbered the rest; "
                         "give names and positions on gpuvet's command line, where they are "
                         "translated",
                         script->name));
    return warnings;
}

const char *gv_unvetted_tool_warning(struct arena *arena, const struct script *script)
{
    text_list tools = gv_program_names(arena);
    EACH (const char *, tool, tools)
        if (holds(script, *tool))
            return gv_format(
                arena,
                "%s seems to start %s, whose own libraries were not checked; name it with --for",
                script->name, *tool);
    return NULL;
}
