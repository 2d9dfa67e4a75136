#include "config/defaults.h"

#include "base/spelling.h"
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

static const char *apply_line(const struct settings *settings, const struct ini *ini,
                              const char *home, text_list *seen)
{
    struct arena *arena = settings->arena;
    if (ini->section) {
        if (gv_alike(ini->section, "gpuvet")) return NULL;
        return "the only heading that settings may have is [gpuvet]; rules belong in rules.ini";
    }
    const struct option *option = find_default(arena, ini->key);
    if (!option) return gv_not_one_of(arena, ini->key, "a setting", gv_option_names(arena));
    if (option->form != OPTION_RULES && gv_listed(*seen, option->name))
        return gv_format(arena, "%s is set twice; a list goes on one line, with commas", ini->key);
    gv_add_once(arena, seen, option->name);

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

const char *gv_apply_user_files(const struct settings *settings, variable_list environment)
{
    static const char *const rule_names[] = {"rules.ini", "rules"};
    struct arena *arena = settings->arena;
    const char *folder = gv_user_folder(arena, environment, FOLDER_SETTINGS);
    if (!folder) return NULL;
    folder = gv_format(arena, "%s/gpuvet", folder);
    if (!gv_file_facts(folder).is_folder) return NULL;

    const char *problem = NULL, *text = NULL;
    for (size_t i = 0; i < COUNT(rule_names) && !problem; i++) {
        const char *path = gv_format(arena, "%s/%s", folder, rule_names[i]);
        if (gv_file_facts(path).exists) problem = gv_load_rules(arena, path, settings->rules);
    }
    const char *path = gv_format(arena, "%s/settings.ini", folder);
    if (problem || !gv_file_facts(path).exists) return problem;
    problem = gv_read_text_file(arena, path, &text);
    if (problem) return problem;
    return gv_apply_settings(settings, path, text, gv_user_folder(arena, environment, FOLDER_HOME));
}

static void warn_if_misspelt(struct arena *arena, const char *variable, text_list *warnings)
{
    const char *word = gv_plain_word(arena, variable + strlen(VARIABLE_PREFIX));
    const char *nearest = gv_near_miss(word, gv_option_names(arena));
    if (!nearest) return;
    char *name = (char *)gv_copy(arena, nearest);
    for (char *c = name; *c; c++) *c = (char)(*c == '-' ? '_' : *c - 'a' + 'A');
    APPEND(arena, *warnings,
           gv_format(arena, "ignoring %s; did you mean " VARIABLE_PREFIX "%s?", variable, name));
}

const char *gv_apply_variables(const struct settings *settings, variable_list environment,
                               text_list *warnings)
{
    struct arena *arena = settings->arena;
    EACH (const struct variable, variable, environment) {
        if (!gv_starts(variable->name, VARIABLE_PREFIX) || gv_empty(variable->value)) continue;
        const struct option *option = find_default(arena, variable->name + strlen(VARIABLE_PREFIX));
        if (!option) {
            warn_if_misspelt(arena, variable->name, warnings);
            continue;
        }
        /* cmd and `docker --env-file` leave quotation marks and stray spaces in a value. */
        const char *value = gv_unquoted(arena, gv_trim(arena, variable->value));
        const char *problem = option->set(settings, value);
        if (problem) return gv_format(arena, "%s: %s", variable->name, problem);
    }
    return NULL;
}
