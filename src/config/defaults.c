#include "config/defaults.h"

#include "base/spelling.h"
#include "config/file_names.h"
#include "config/ini.h"
#include "config/rules.h"
#include "config/text_file.h"
#include "os/file.h"
#include "os/host.h"

#include <string.h>

#define VARIABLE_PREFIX "GPUVET_"

static const struct option *find_default(struct arena *arena, const char *name)
{
    const struct option *option = gv_find_option(arena, name);
    return option && option->form != OPTION_CALLERS ? option : NULL;
}

/* A default must mean the same in every current folder. */
static const char *anchored(const struct ini *ini, const char *home)
{
    const char *path = ini->value;
    if (!*path || gv_is_absolute(path)) return path;
    if (home && (gv_starts(path, "~/") || gv_starts(path, "~\\")))
        return gv_format(ini->arena, "%s/%s", home, path + 2);
    return gv_format(ini->arena, "%s/%s", gv_folder_of(ini->arena, ini->file), path);
}

static const char *value_for(const struct option *option, const struct ini *ini, const char *home)
{
    if (!ini->value) return option->form == OPTION_SWITCH ? "yes" : NULL;
    bool is_path = option->form == OPTION_PATH || option->form == OPTION_RULES ||
                   (option->form == OPTION_PROGRAM && gv_base_name(ini->value) != ini->value);
    if (is_path) return anchored(ini, home);
    return option->form == OPTION_PROSE ? ini->prose : ini->value;
}

static const char *apply_line(const struct settings *settings, struct ini *ini, const char *home,
                              text_list *seen)
{
    struct arena *arena = settings->arena;
    if (ini->section) {
        if (gv_same_any_case(ini->section, "gpuvet")) return NULL;
        return "the only heading that settings may have is [gpuvet]; rules belong in rules.ini";
    }
    const struct option *option = find_default(arena, ini->key);
    if (!option) return gv_not_one_of(arena, ini->key, "a setting", gv_option_names(arena));
    if (option->form != OPTION_RULES && gv_list_has(*seen, option->name))
        return gv_format(arena, "%s is set twice; a list goes on one line, with commas", ini->key);
    gv_add_once(arena, seen, option->name);

    if (option->form == OPTION_WORDS) gv_ini_gather_list(ini);
    const char *value = value_for(option, ini, home);
    if (!value) return gv_format(arena, "%s needs a value, as in: %s = ...", ini->key, ini->key);
    const char *problem = option->set(settings, value);
    return problem ? gv_format(arena, "%s: %s", option->name, problem) : NULL;
}

const char *gv_apply_settings(const struct settings *settings, const char *path, const char *text,
                              const char *home)
{
    struct ini ini = {.arena = settings->arena, .file = path, .rest = text};
    text_list seen = {0};
    while (gv_ini_next(&ini)) gv_ini_fail(&ini, apply_line(settings, &ini, home, &seen));
    return ini.problem;
}

/* The path of `wanted` in a folder, or else of one of its `names` that was meant as that, or NULL.
 * That name is taken off the list. */
static const char *take_file(struct arena *arena, const char *folder, text_list *names,
                             const char *wanted)
{
    const char **taken = NULL;
    EACH (const char *, name, *names) {
        if (!gv_is_meant_as(arena, *name, wanted)) continue;
        if (!taken || gv_same(*name, wanted)) taken = name;
    }
    const char *path = gv_format(arena, "%s/%s", folder, taken ? *taken : wanted);
    if (!gv_quick_file_facts(path).exists) return NULL;
    if (taken)
        memmove(taken, taken + 1, (size_t)(names->at + --names->count - taken) * sizeof *taken);
    return path;
}

/* The names of the files that the settings or GPUVET_RULES may give a use. */
static text_list named_files(struct arena *arena, const char *text, variable_list environment)
{
    text_list names = gv_split_any(arena, gv_value(environment, VARIABLE_PREFIX "RULES"), "/\\");
    for (struct ini ini = {.arena = arena, .file = "", .rest = text}; gv_ini_next(&ini);) {
        text_list parts = gv_split_any(arena, ini.value, "/\\");
        EACH (const char *, part, parts) APPEND(arena, names, *part);
    }
    return names;
}

/* The folder may also hold programs, libraries, and `used` files. */
static text_list strays_among(struct arena *arena, const char *folder, text_list names,
                              text_list used)
{
    text_list strays = {0};
    EACH (const char *, name, names) {
        struct file_facts facts = gv_file_facts(gv_format(arena, "%s/%s", folder, *name));
        bool looks_meant =
            gv_contains_any_case(*name, "rule") || gv_contains_any_case(*name, "setting") ||
            gv_contains_any_case(*name, "conf") || gv_contains_any_case(*name, ".ini");
        if (gv_is_set_aside(*name) || gv_list_has(used, *name)) continue;
        if (looks_meant || (!facts.is_folder && !facts.is_executable)) APPEND(arena, strays, *name);
    }
    return strays;
}

static const char *own_folder_in(struct arena *arena, const char *parent, text_list *warnings)
{
    text_list names = gv_list_matching(arena, parent, "gpuvet*"), strays = {0};
    const char *folder = take_file(arena, parent, &names, "gpuvet");
    EACH (const char *, name, names)
        if (gv_same_any_case(*name, "gpuvet") || gv_matches(*name, "gpuvet.ini") ||
            gv_matches(*name, "gpuvet.conf"))
            APPEND(arena, strays, *name);
    gv_warn_of_unread(arena, warnings, parent, strays,
                      "one folder gpuvet, which holds settings.ini");
    return folder;
}

const char *gv_apply_user_files(const struct settings *settings, variable_list environment)
{
    static const char *const rule_names[] = {"rules.ini", "rules"};
    struct arena *arena = settings->arena;
    const char *folder = gv_user_folder(arena, environment, FOLDER_SETTINGS);
    if (!folder) return NULL;
    folder = own_folder_in(arena, folder, settings->warnings);
    if (!folder) return NULL;
    struct file_facts facts = gv_quick_file_facts(folder);
    if (facts.is_regular)
        APPEND(
            arena, *settings->warnings,
            gv_format(arena,
                      "ignoring %s: it must be a folder; move the file into one, as settings.ini",
                      folder));
    if (!facts.is_folder) return NULL;

    text_list names = gv_list_folder(arena, folder);
    const char *problem = NULL, *text = "";
    for (size_t i = 0; i < COUNT(rule_names) && !problem; i++) {
        const char *path = take_file(arena, folder, &names, rule_names[i]);
        if (path) problem = gv_load_rules(arena, path, settings->rules, settings->warnings);
    }
    const char *path = take_file(arena, folder, &names, "settings.ini");
    if (path && !problem) problem = gv_read_text_file(arena, path, &text);
    if (problem) return problem;
    if (names.count)
        names = strays_among(arena, folder, names, named_files(arena, text, environment));
    gv_warn_of_unread(arena, settings->warnings, folder, names,
                      "one settings.ini, one rules.ini and rules/*.ini");
    return gv_apply_settings(settings, path, text, gv_user_folder(arena, environment, FOLDER_HOME));
}

static void warn_if_misspelt(struct arena *arena, const char *variable, text_list *warnings)
{
    const char *word = gv_plain_word(arena, variable + strlen(VARIABLE_PREFIX));
    if (gv_is_among(word, WORDS("model", "watch", "restart", "json", "quiet", "verbose")))
        APPEND(arena, *warnings,
               gv_format(arena, "ignoring %s; give --%s on the command line", variable, word));
    const char *nearest = gv_near_miss(word, gv_option_names(arena));
    if (!nearest) return;
    char *name = (char *)gv_copy(arena, nearest);
    for (char *c = name; *c; c++) *c = (char)(*c == '-' ? '_' : *c - 'a' + 'A');
    APPEND(arena, *warnings,
           gv_format(arena, "ignoring %s; did you mean " VARIABLE_PREFIX "%s?", variable, name));
}

const char *gv_apply_variables(const struct settings *settings, variable_list environment)
{
    struct arena *arena = settings->arena;
    EACH (const struct variable, variable, environment) {
        if (!gv_starts(variable->name, VARIABLE_PREFIX) || gv_empty(variable->value)) continue;
        const struct option *option = find_default(arena, variable->name + strlen(VARIABLE_PREFIX));
        if (!option) {
            warn_if_misspelt(arena, variable->name, settings->warnings);
            continue;
        }
        /* cmd and `docker --env-file` leave quotation marks and stray spaces in a value. */
        const char *value = gv_unquoted(arena, gv_trim(arena, variable->value));
        const char *problem = option->set(settings, value);
        if (problem) return gv_format(arena, "%s: %s", variable->name, problem);
    }
    return NULL;
}
