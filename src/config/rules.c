#include "config/rules.h"

#include "base/spelling.h"
#include "config/file_names.h"
#include "config/ini.h"
#include "config/rule_keys.h"
#include "config/text_file.h"
#include "os/file.h"

#include <string.h>

enum { MOST_RULES = 2000 };

/* The key that is no part of a rule: it takes an earlier rule of that name away. */
#define DISABLED_KEY "disabled"

struct draft {
    struct rule rule;
    uint32_t keys; /* a bit for each of gv_rule_keys that was given */
    bool has_condition, has_effect, disabled;
};
typedef LIST(struct draft) draft_list;

static const char *unknown_key(struct arena *arena, const char *name)
{
    text_list names = {0};
    for (const struct rule_key *key = gv_rule_keys; key->name; key++)
        APPEND(arena, names, key->name);
    APPEND(arena, names, DISABLED_KEY);
    return gv_not_one_of(arena, name, "a key of a rule", names);
}

static const char *read_key(struct ini *ini, struct draft *draft)
{
    struct arena *arena = ini->arena;
    if (gv_same(ini->key, DISABLED_KEY))
        return gv_parse_switch(arena, ini->value ? ini->value : "yes", &draft->disabled);

    const struct rule_key *key = gv_rule_keys;
    while (key->name && !gv_same(key->name, ini->key)) key++;
    if (!key->name) return unknown_key(arena, ini->key);
    if (key->form->is_list) gv_ini_gather_list(ini);
    const char *value = key->form->is_prose ? ini->prose : ini->value;
    if (gv_empty(value)) return gv_format(arena, "%s needs a value", key->name);
    uint32_t bit = 1U << (key - gv_rule_keys);
    if ((draft->keys & bit) && !key->form->is_list)
        return gv_format(arena, "%s is given twice in this rule", key->name);

    draft->keys |= bit;
    if (key->role == KEY_CONDITION && key->offset != offsetof(struct rule, match.checks))
        draft->has_condition = true;
    if (key->role == KEY_EFFECT) draft->has_effect = true;
    const char *problem = key->form->read(arena, value, (char *)&draft->rule + key->offset);
    return problem ? gv_format(arena, "%s: %s", key->name, problem) : NULL;
}

static const char *start_rule(const struct ini *ini, const char *file, draft_list *drafts)
{
    const char *name = gv_plain_word(ini->arena, ini->section);
    if (!*name) return "a rule needs a name, as in [my-rule]";
    if (drafts->count == MOST_RULES) return "a file may hold at most 2000 rules";
    EACH (const struct draft, draft, *drafts)
        if (gv_same(draft->rule.name, name))
            return gv_format(ini->arena, "line %d has a rule of this name already",
                             draft->rule.line);
    APPEND(ini->arena, *drafts,
           (struct draft){.rule = {.name = name, .file = file, .line = ini->line}});
    return NULL;
}

static bool is_empty_range(struct version_range range)
{
    return range.from && range.before && !gv_is_older_version(range.from, range.before);
}

/* A sign is matched against a plan, which knows less than the evidence does. */
static const char *flaw_of_sign(const struct draft *draft)
{
    const struct rule *rule = &draft->rule;
    bool has_words = rule->match.says.count || rule->match.kernel_says.count;
    if (!has_words && !rule->means && !rule->cures.count) return NULL;
    if (!has_words) return "has means or cures, which only count beside says or kernel-says";
    if (!rule->means) return "does not tell what its words mean; give it means";
    for (const struct rule_key *key = gv_rule_keys; key->name; key++)
        if (key->role != KEY_ABOUT && draft->keys >> (key - gv_rule_keys) & 1 &&
            !gv_is_among(key->name, WORDS("api", "os", "says", "kernel-says", "means", "cures")))
            return "is a sign of a death, so can have only api, os and cures beside its words";
    return NULL;
}

/* What is wrong with a finished rule, to follow its name. */
static const char *flaw_of(const struct draft *draft)
{
    const struct rule *rule = &draft->rule;
    if (draft->disabled) return NULL;
    if (flaw_of_sign(draft)) return flaw_of_sign(draft);
    if (!draft->has_effect) return "does nothing; give it deny, mark, remedy or advice";
    bool cures_models = gv_list_has(rule->match.checks, CHECK_MODEL) ||
                        gv_list_has(rule->match.checks, CHECK_MODEL_MEMORY);
    if (!draft->has_condition && !cures_models)
        return "would match every device; give it a condition such as api";
    if (!rule->reason) return "has no reason";
    if (!rule->source) return "has no source; give a link, or say where the fault was seen";
    if (rule->match.checks.count && !rule->remedy.count && !rule->advice)
        return "has checks, which only count for a remedy or advice";
    if (rule->command && !rule->advice) return "has a command, which only goes with advice";
    if (rule->deny && rule->remedy.count) return "denies the route, so its remedy is never tried";
    if (is_empty_range(rule->match.driver_version) || is_empty_range(rule->match.ggml_version))
        return "matches no version: \"from\" must be lower than \"before\"";
    return NULL;
}

/* A new list, so that a failure later on leaves the caller's as it was. */
static rule_list merged(struct arena *arena, rule_list rules, draft_list drafts)
{
    rule_list result = {0};
    result.at = gv_alloc(arena, rules.count + drafts.count, sizeof *result.at);
    if (!result.at) return rules;
    result.room = rules.count + drafts.count;
    EACH (const struct rule, rule, rules) {
        bool replaced = false;
        EACH (const struct draft, draft, drafts) replaced |= gv_same(draft->rule.name, rule->name);
        if (!replaced) result.at[result.count++] = *rule;
    }
    EACH (const struct draft, draft, drafts)
        if (!draft->disabled) result.at[result.count++] = draft->rule;
    return result;
}

/* Disabling a misspelt name would silently leave the real rule in force. */
static const char *misspelt_name(struct arena *arena, const struct draft *draft, rule_list rules)
{
    if (!draft->disabled || draft->has_effect) return NULL;
    text_list names = {0};
    EACH (const struct rule, rule, rules) APPEND(arena, names, rule->name);
    const char *nearest = gv_near_miss(draft->rule.name, names);
    if (!nearest || gv_same(nearest, draft->rule.name)) return NULL;
    return gv_format(arena, "does not exist; did you mean \"%s\"?", nearest);
}

const char *gv_parse_rules(struct arena *arena, const char *file, const char *text,
                           rule_list *rules)
{
    struct ini ini = {.arena = arena, .file = file, .rest = text};
    draft_list drafts = {0};
    while (gv_ini_next(&ini)) {
        if (ini.section)
            gv_ini_fail(&ini, start_rule(&ini, file, &drafts));
        else if (drafts.count)
            gv_ini_fail(&ini, read_key(&ini, &drafts.at[drafts.count - 1]));
        else
            gv_ini_fail(&ini, "a rule starts with its name, as in [my-rule]");
    }
    for (size_t i = 0; i < drafts.count && !ini.problem; i++) {
        const struct draft *draft = &drafts.at[i];
        const char *flaw = gv_text_or(flaw_of(draft), misspelt_name(arena, draft, *rules));
        ini.line = draft->rule.line;
        if (flaw)
            gv_ini_fail(&ini, gv_format(arena, "the rule %s %s",
                                        gv_brief_quote(arena, draft->rule.name), flaw));
    }
    if (!ini.problem) *rules = merged(arena, *rules, drafts);
    return ini.problem;
}

static const char *load_file(struct arena *arena, const char *path, rule_list *rules)
{
    const char *text = NULL, *problem = gv_read_text_file(arena, path, &text);
    return problem ? problem : gv_parse_rules(arena, path, text, rules);
}

/* Of lab.ini and lab.ini.txt, only the first is. */
static bool is_rule_file(struct arena *arena, const char *folder, const char *name)
{
    const char *path = gv_format(arena, "%s/%s", folder, name);
    if (!gv_is_meant_as(arena, name, "*.ini") || !gv_quick_file_facts(path).exists) return false;
    return gv_matches(name, "*.ini") ||
           !gv_quick_file_facts(
                gv_format(arena, "%.*s", (int)(strlen(path) - strlen(".txt")), path))
                .exists;
}

const char *gv_load_rules(struct arena *arena, const char *path, rule_list *rules,
                          text_list *warnings)
{
    if (!gv_file_facts(path).is_folder) return load_file(arena, path, rules);
    rule_list result = *rules;
    text_list names = gv_list_folder(arena, path), unread = {0};
    EACH (const char *, name, names) {
        const char *problem = NULL;
        if (gv_is_set_aside(*name)) continue;
        if (is_rule_file(arena, path, *name))
            problem = load_file(arena, gv_format(arena, "%s/%s", path, *name), &result);
        else
            APPEND(arena, unread, *name);
        if (problem) return problem;
    }
    gv_warn_of_unread(arena, warnings, path, unread, "*.ini");
    *rules = result;
    return NULL;
}

static const char *value_for(const struct rule_key *key, const char *line)
{
    const char *name = key->name;
    while (*name && *name == *line) name++, line++;
    return !*name && gv_starts(line, " = ") ? line + strlen(" = ") : NULL;
}

/* Every launch reads these, so none of what people may type is looked for, and no prose is copied.
 * A unit test holds the result to what gv_parse_rules makes of the same files. */
const char *gv_built_in_rules(struct arena *arena, rule_list *rules)
{
    static const unsigned char lines[] = {
#include "built_in_rules.inc"
    };
    const char *problem = NULL, *start = (const char *)lines, *end = start + sizeof lines;
    size_t room = 0, count = 0;
    for (const char *at = start; (at = memchr(at, '[', (size_t)(end - at))) != NULL; at++)
        room += at == start || !at[-1];
    struct rule *all = gv_alloc(arena, room, sizeof *all);
    for (const char *line = start; all && !problem && line < end; line += strlen(line) + 1) {
        if (!*line || *line == '#') continue;
        if (*line == '[') {
            all[count++].name = gv_copy_bytes(arena, line + 1, strlen(line) - 2);
            continue;
        }
        const struct rule_key *key = gv_rule_keys;
        const char *value = NULL;
        while (key->name && (value = value_for(key, line)) == NULL) key++;
        if (!value || !count) return gv_format(arena, "not written as key = value: %s", line);
        problem = key->form->read(arena, gv_unquoted(arena, value),
                                  (char *)&all[count - 1] + key->offset);
    }
    if (!problem) *rules = (rule_list){all, count, count};
    return problem;
}
