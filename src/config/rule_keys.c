#include "config/rule_keys.h"

#include "base/device_names.h"
#include "base/spelling.h"
#include "config/ini.h"
#include "config/options.h"

#include <stdlib.h>
#include <string.h>

#define EMPTY_LIST "the list is empty"
#define NODE_MARK "{node}"

enum { MOST_REMEDY_VARIABLES = 16 };

static text_list just(struct arena *arena, const char *text)
{
    text_list list = {0};
    if (text) APPEND(arena, list, text);
    return list;
}

/* ---- Text and lists ---- */

static const char *read_text(struct arena *arena, const char *value, void *field)
{
    (void)arena;
    *(const char **)field = value;
    return NULL;
}

static text_list spell_text(struct arena *arena, const void *field)
{
    return just(arena, *(const char *const *)field);
}

static const char *read_version(struct arena *arena, const char *value, void *field)
{
    if (value[strspn(value, DIGITS ".")] || *value == '.' || gv_ends(value, ".") ||
        strstr(value, ".."))
        return gv_format(arena, "%s is not a version such as 25.1.3", gv_brief_quote(arena, value));
    return read_text(arena, value, field);
}

/* A program's build numbers are better known, and as versions would lie beyond every release. */
static const char *read_ggml_version(struct arena *arena, const char *value, void *field)
{
    if (strspn(value, DIGITS) < 3) return read_version(arena, value, field);
    return gv_format(
        arena,
        "%s is not a version of ggml, such as 0.9.5; `gpuvet explain --for PROGRAM` shows yours",
        gv_brief_quote(arena, value));
}

static const char *read_patterns(struct arena *arena, const char *value, void *field)
{
    text_list parts = gv_ini_list(arena, value, ",;");
    /* Release 0.1 takes "[]" for a name, which matches nothing, as an empty list should. */
    if (!parts.count && gv_is_bracketed(value)) parts = just(arena, value);
    text_list *known = field;
    if (known->count) {
        EACH (const char *, part, parts) APPEND(arena, *known, *part);
    } else {
        *known = parts;
    }
    return parts.count ? NULL : EMPTY_LIST;
}

static text_list spell_patterns(struct arena *arena, const void *field)
{
    (void)arena;
    return *(const text_list *)field;
}

static const char *read_devices(struct arena *arena, const char *value, void *field)
{
    text_list *names = field;
    size_t i = names->count;
    const char *problem = read_patterns(arena, value, names);
    struct arena scratch = {0}; /* taking a name apart needs many times its size */
    for (; i < names->count; i++)
        names->at[i] = gv_copy(arena, gv_one_spelling(&scratch, names->at[i]));
    arena->failed |= scratch.failed;
    gv_arena_free(&scratch);
    return problem;
}

static const char *read_apis(struct arena *arena, const char *value, void *field)
{
    text_list *apis = field;
    size_t i = apis->count;
    const char *problem = read_patterns(arena, value, apis);
    for (; i < apis->count && !problem; i++)
        if (!strchr(apis->at[i], '*')) problem = gv_parse_api(arena, apis->at[i], &apis->at[i]);
    return problem;
}

static const char *read_words(struct arena *arena, const char *value, void *field)
{
    const char *problem = read_patterns(arena, value, field);
    EACH (const char *, word, *(text_list *)field)
        if (strchr(*word, ' '))
            problem =
                gv_format(arena, "%s needs commas between names", gv_brief_quote(arena, *word));
    return problem;
}

static const char *read_systems(struct arena *arena, const char *value, void *field)
{
    static const char *const table[] = {"linux", "windows", "macos", NULL};
    text_list *systems = field, known = gv_list_of_words(arena, table);
    size_t i = systems->count;
    const char *problem = read_patterns(arena, gv_lower(arena, value), systems);
    for (; i < systems->count && !problem; i++)
        if (!gv_list_has(known, systems->at[i]))
            problem = gv_not_one_of(arena, systems->at[i], "an OS", known);
    return problem;
}

/* ---- Vendors and kinds ---- */

static const struct {
    const char *name;
    uint32_t id;
} vendors[] = {{"amd", 0x1002},    {"apple", 0x106b},     {"arm", 0x13b5},     {"intel", 0x8086},
               {"nvidia", 0x10de}, {"microsoft", 0x1414}, {"qualcomm", 0x5143}};

static const char *read_vendor(struct arena *arena, const char *value, void *field)
{
    const char *word = gv_lower(arena, value), *hex = gv_starts(word, "0x") ? word + 2 : word;
    size_t digits = strspn(hex, DIGITS "abcdef");
    /* lspci shows four hex digits and no prefix. */
    bool is_id = !hex[digits] && (hex == word ? digits == 4 : digits <= 8);
    uint32_t id = is_id ? (uint32_t)strtoul(hex, NULL, 16) : 0;
    text_list names = {0};
    for (size_t i = 0; i < COUNT(vendors) && !id; i++) {
        if (gv_same(word, vendors[i].name)) id = vendors[i].id;
        APPEND(arena, names, vendors[i].name);
    }
    *(uint32_t *)field = id;
    return id ? NULL : gv_not_one_of(arena, value, "a PCI id such as 0x1002 or a vendor", names);
}

static text_list spell_vendor(struct arena *arena, const void *field)
{
    uint32_t id = *(const uint32_t *)field;
    for (size_t i = 0; i < COUNT(vendors); i++)
        if (id == vendors[i].id) return just(arena, vendors[i].name);
    return just(arena, id ? gv_format(arena, "0x%04x", (unsigned)id) : NULL);
}

static enum kind kind_named(const char *word)
{
    for (int kind = KIND_DISCRETE; gv_kind_words[kind]; kind++)
        if (gv_same_any_case(word, gv_kind_words[kind])) return (enum kind)kind;
    return KIND_UNKNOWN;
}

static const char *read_kind(struct arena *arena, const char *value, void *field)
{
    *(enum kind *)field = kind_named(value);
    if (kind_named(value) != KIND_UNKNOWN) return NULL;
    return gv_not_one_of(arena, value, "a kind",
                         gv_list_of_words(arena, gv_kind_words + KIND_DISCRETE));
}

static text_list spell_kind(struct arena *arena, const void *field)
{
    enum kind kind = *(const enum kind *)field;
    return just(arena, kind == KIND_UNKNOWN ? NULL : gv_kind_words[kind]);
}

/* ---- Signs ---- */

static const char *const sign_words[] = {"none",     "abort",  "fault",  "full",
                                         "innocent", "engine", "number", "survived",
                                         "misuse",   "echo",   NULL};

static const char *read_sign(struct arena *arena, const char *value, void *field)
{
    for (int sign = SIGN_ABORT; sign_words[sign]; sign++) {
        if (!gv_same_any_case(value, sign_words[sign])) continue;
        *(enum sign *)field = (enum sign)sign;
        return NULL;
    }
    return gv_not_one_of(arena, value, "a meaning",
                         gv_list_of_words(arena, sign_words + SIGN_ABORT));
}

static text_list spell_sign(struct arena *arena, const void *field)
{
    enum sign sign = *(const enum sign *)field;
    return just(arena, sign == SIGN_NONE ? NULL : sign_words[sign]);
}

/* ---- Denials and facts: words that each set one of the rule's flags ---- */

struct flag {
    const char *word;
    size_t offset;
};

static const struct flag denials[] = {{"route", offsetof(struct rule, deny)},
                                      {"host-compute", offsetof(struct rule, deny_host_compute)},
                                      {0}};
static const struct flag facts[] = {{"repeats", offsetof(struct rule, repeats)},
                                    {"shares-uuid", offsetof(struct rule, shares_uuid)},
                                    {"translated", offsetof(struct rule, translated)},
                                    {0}};

/* `others` are further words that the caller would have taken. */
static const char *set_flag(struct arena *arena, struct rule *rule, const struct flag *flags,
                            const char *text, const char *what, text_list others)
{
    for (const char *word = gv_plain_word(arena, text); flags->word; flags++) {
        if (gv_same(word, flags->word)) {
            *(bool *)((char *)rule + flags->offset) = true;
            return NULL;
        }
        APPEND(arena, others, flags->word);
    }
    return gv_not_one_of(arena, text, what, others);
}

static text_list add_flags(struct arena *arena, text_list words, const struct rule *rule,
                           const struct flag *flags)
{
    for (; flags->word; flags++)
        if (*(const bool *)((const char *)rule + flags->offset)) APPEND(arena, words, flags->word);
    return words;
}

static const char *read_denials(struct arena *arena, const char *value, void *rule)
{
    text_list words = gv_ini_list(arena, value, ",;");
    const char *problem = NULL;
    for (size_t i = 0; i < words.count && !problem; i++)
        problem = set_flag(arena, rule, denials, words.at[i], "something to deny", (text_list){0});
    return problem;
}

static text_list spell_denials(struct arena *arena, const void *rule)
{
    return add_flags(arena, (text_list){0}, rule, denials);
}

static const char *read_facts(struct arena *arena, const char *value, void *field)
{
    struct rule *rule = field;
    text_list words = gv_ini_list(arena, value, ",;");
    const char *problem = NULL;
    for (size_t i = 0; i < words.count && !problem; i++) {
        if (kind_named(words.at[i]) == KIND_UNKNOWN)
            problem = set_flag(arena, rule, facts, words.at[i], "a fact",
                               gv_list_of_words(arena, gv_kind_words + KIND_DISCRETE));
        else if (rule->kind != KIND_UNKNOWN)
            problem = "a device is of one kind only";
        else
            rule->kind = kind_named(words.at[i]);
    }
    return problem;
}

static text_list spell_facts(struct arena *arena, const void *field)
{
    const struct rule *rule = field;
    return add_flags(arena, spell_kind(arena, &rule->kind), rule, facts);
}

/* ---- Remedies ---- */

static bool is_variable_name(const char *name)
{
    if (!*name || strchr(DIGITS, *name)) return false;
    name += gv_name_length(name);
    return !*name || gv_same(name, NODE_MARK);
}

static const char *add_edit(struct arena *arena, variable_list *remedy, const char *name,
                            const char *value)
{
    if (!is_variable_name(name))
        return gv_format(arena, "%s is not the name of a variable", gv_brief_quote(arena, name));
    if (gv_variable(*remedy, name)) return gv_format(arena, "%s is given twice", name);
    if (remedy->count == MOST_REMEDY_VARIABLES) return "a remedy has at most 16 variables";
    gv_set(arena, remedy, name, value);
    return NULL;
}

static const char *read_edit(struct arena *arena, const char *value, void *remedy)
{
    static const char unset[] = "unset ";
    const char *equals = strchr(value, '=');
    if (!equals && gv_starts(gv_lower(arena, value), unset))
        return add_edit(arena, remedy, gv_trim(arena, value + strlen(unset)), NULL);
    if (!equals) return "write NAME=VALUE, or unset NAME";

    const char *name = gv_trim(arena, gv_copy_bytes(arena, value, (size_t)(equals - value)));
    const char *written = gv_trim(arena, equals + 1), *setting = gv_unquoted(arena, written);
    if (setting == written && strchr(setting, '='))
        return "give each variable a remedy line of its own, and quote a value that holds \"=\"";
    return add_edit(arena, remedy, name, setting);
}

/* Without brackets a line holds one variable, since a value may hold commas. */
static const char *read_remedy(struct arena *arena, const char *value, void *remedy)
{
    text_list edits = gv_is_bracketed(value) ? gv_ini_list(arena, value, ",") : just(arena, value);
    const char *problem = edits.count ? NULL : EMPTY_LIST;
    for (size_t i = 0; i < edits.count && !problem; i++)
        problem = read_edit(arena, edits.at[i], remedy);
    return problem;
}

static text_list spell_remedy(struct arena *arena, const void *field)
{
    text_list edits = {0};
    EACH (const struct variable, edit, *(const variable_list *)field)
        APPEND(arena, edits,
               edit->value ? gv_format(arena, "%s=%s", edit->name, edit->value)
                           : gv_format(arena, "unset %s", edit->name));
    return edits;
}

/* ---- The table ---- */

static const struct key_form prose = {read_text, spell_text, .is_prose = true};
static const struct key_form link = {read_text, spell_text, .is_prose = false};
static const struct key_form version = {read_version, spell_text, .is_list = false};
static const struct key_form ggml_version = {read_ggml_version, spell_text, .is_list = false};
static const struct key_form vendor = {read_vendor, spell_vendor, .is_list = false};
static const struct key_form kind = {read_kind, spell_kind, .is_list = false};
static const struct key_form sign = {read_sign, spell_sign, .is_list = false};
static const struct key_form patterns = {read_patterns, spell_patterns, .is_list = true};
static const struct key_form devices = {read_devices, spell_patterns, .is_list = true};
static const struct key_form names_only = {read_words, spell_patterns, .is_list = true};
static const struct key_form apis = {read_apis, spell_patterns, .is_list = true};
static const struct key_form systems = {read_systems, spell_patterns, .is_list = true};
static const struct key_form denial = {read_denials, spell_denials, .is_list = true};
static const struct key_form fact = {read_facts, spell_facts, .is_list = true};
static const struct key_form remedy = {read_remedy, spell_remedy, .is_list = true};

#define AT(member) offsetof(struct rule, member)

const struct rule_key gv_rule_keys[] = {
    {"api", KEY_CONDITION, &apis, AT(match.apis)},
    {"vendor", KEY_CONDITION, &vendor, AT(match.vendor)},
    {"device", KEY_CONDITION, &devices, AT(match.devices)},
    {"architecture", KEY_CONDITION, &names_only, AT(match.architectures)},
    {"kind", KEY_CONDITION, &kind, AT(match.kind)},
    {"driver", KEY_CONDITION, &patterns, AT(match.drivers)},
    {"driver-version-from", KEY_CONDITION, &version, AT(match.driver_version.from)},
    {"driver-version-before", KEY_CONDITION, &version, AT(match.driver_version.before)},
    {"ggml-version-from", KEY_CONDITION, &ggml_version, AT(match.ggml_version.from)},
    {"ggml-version-before", KEY_CONDITION, &ggml_version, AT(match.ggml_version.before)},
    {"os", KEY_CONDITION, &systems, AT(match.systems)},
    {"model", KEY_CONDITION, &names_only, AT(match.models)},
    {"program", KEY_CONDITION, &patterns, AT(match.programs)},
    {"checks", KEY_CONDITION, &patterns, AT(match.checks)},
    {"says", KEY_CONDITION, &patterns, AT(match.says)},
    {"kernel-says", KEY_CONDITION, &patterns, AT(match.kernel_says)},
    {"deny", KEY_EFFECT, &denial, 0},
    {"mark", KEY_EFFECT, &fact, 0},
    {"remedy", KEY_EFFECT, &remedy, AT(remedy)},
    {"advice", KEY_EFFECT, &prose, AT(advice)},
    {"command", KEY_ABOUT, &prose, AT(command)},
    {"means", KEY_EFFECT, &sign, AT(means)},
    {"cures", KEY_EFFECT, &names_only, AT(cures)},
    {"avoids", KEY_ABOUT, &patterns, AT(avoids)},
    {"called", KEY_ABOUT, &prose, AT(called)},
    {"otherwise", KEY_ABOUT, &prose, AT(otherwise)},
    {"reason", KEY_ABOUT, &prose, AT(reason)},
    {"source", KEY_ABOUT, &link, AT(source)},
    {0},
};
