#include "config/options.h"

#include "base/spelling.h"
#include "config/ini.h"
#include "config/rules.h"
#include "model/apis.h"

#include <string.h>

enum { LONGEST_TIMEOUT_MS = 24 * 60 * 60 * 1000 };

static const char *const compute_words[] = {"gpu", "npu", "cpu", NULL}; /* in the order of bits */

const char *gv_parse_api(struct arena *arena, const char *text, const char **api)
{
    *api = gv_plain_word(arena, text);
    api_list apis = gv_apis();
    EACH (const struct api, each, apis)
        if (gv_same(*api, each->name)) return NULL;
    text_list known = {0};
    EACH (const struct api, each, apis) {
        APPEND(arena, known, each->name);
        EACH_WORD (alias, each->aliases) {
            if (gv_same(*api, *alias)) {
                *api = each->name;
                return NULL;
            }
            if (strlen(*alias) > 3) APPEND(arena, known, *alias);
        }
    }
    if (gv_list_has(gv_list_of_words(arena, compute_words), *api))
        return gv_format(arena, "\"%s\" is not an API; the option for it is \"compute\"", *api);
    if (gv_near_miss(*api, known)) return gv_not_one_of(arena, text, "an API", known);

    /* ggml gains backends faster than this list does. */
    *api = gv_lower(arena, text);
    if (!(*api)[strspn(*api, "abcdefghijklmnopqrstuvwxyz0123456789-_")]) return NULL;
    if (!strchr(text, ' ')) return gv_not_one_of(arena, text, "an API", known);
    return gv_format(arena, "%s is not an API; put commas between names",
                     gv_brief_quote(arena, text));
}

static bool means_all(struct arena *arena, const char *value)
{
    return gv_same_any_case(gv_text_or(gv_trim(arena, value), "all"), "all");
}

static const char *set_api(const struct settings *settings, const char *value)
{
    struct arena *arena = settings->arena;
    text_list names = gv_ini_list(arena, means_all(arena, value) ? "" : value, ",;"), apis = {0};
    EACH (const char *, name, names) {
        const char *api = NULL, *problem = gv_parse_api(arena, *name, &api);
        if (problem) return problem;
        gv_add_once(arena, &apis, api);
    }
    settings->request->apis = apis;
    return NULL;
}

static const char *set_compute(const struct settings *settings, const char *value)
{
    struct arena *arena = settings->arena;
    text_list names = gv_ini_list(arena, means_all(arena, value) ? "" : value, ",; ");
    unsigned compute = 0;
    EACH (const char *, name, names) {
        unsigned bit = 0;
        while (compute_words[bit] && !gv_same_any_case(*name, compute_words[bit])) bit++;
        if (!compute_words[bit])
            return gv_not_one_of(arena, *name, "a kind of processor",
                                 gv_list_of_words(arena, compute_words));
        compute |= 1U << bit;
    }
    settings->request->compute = compute;
    return NULL;
}

static const char *set_device(const struct settings *settings, const char *value)
{
    settings->request->devices = gv_ini_list(settings->arena, value, ",");
    return NULL;
}

static const char *set_exclude(const struct settings *settings, const char *value)
{
    settings->request->excluded = gv_ini_list(settings->arena, value, ",");
    return NULL;
}

static const char *set_max_devices(const struct settings *settings, const char *value)
{
    struct arena *arena = settings->arena;
    uint64_t count = 0;
    if (!means_all(arena, value)) {
        if (!gv_parse_number(gv_trim(arena, value), &count) || count > UINT32_MAX)
            return gv_format(arena, "%s is not a number of devices", gv_brief_quote(arena, value));
        if (!count) return "it must be at least 1; to use no device, set \"compute\" to cpu";
    }
    settings->request->max_devices = (size_t)count;
    return NULL;
}

/* Not strtod, whose decimal point depends on the host's locale. Gives 0 for bad text. */
static double milliseconds_in(const char *text)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"", 1000}, {"s", 1000},  {"sec", 1000},  {"seconds", 1000},
                 {"ms", 1},  {"m", 60000}, {"min", 60000}, {"minutes", 60000}};
    double number = 0, place = 1;
    for (; *text >= '0' && *text <= '9'; text++) number = number * 10 + (*text - '0');
    if (*text == '.')
        for (text++; *text >= '0' && *text <= '9'; text++) number += (*text - '0') * (place /= 10);
    for (size_t i = 0; i < COUNT(units); i++)
        if (gv_same_any_case(text + strspn(text, " "), units[i].name))
            return number * units[i].milliseconds;
    return 0;
}

static const char *parse_time(struct arena *arena, const char *value, uint32_t *milliseconds)
{
    const char *text = gv_trim(arena, value);
    double time = milliseconds_in(text) + 0.5;
    if (*text && (time < 1 || time >= LONGEST_TIMEOUT_MS + 1))
        return gv_format(arena, "%s is not a number of seconds from 0.001 to 86400, such as 2.5",
                         gv_brief_quote(arena, value));
    *milliseconds = (uint32_t)time;
    return NULL;
}

static const char *set_timeout(const struct settings *settings, const char *value)
{
    return parse_time(settings->arena, value, &settings->request->timeout_ms);
}

static const char *set_busy_timeout(const struct settings *settings, const char *value)
{
    return parse_time(settings->arena, value, &settings->request->busy_timeout_ms);
}

static const char *set_require_gpu(const struct settings *settings, const char *value)
{
    return gv_parse_switch(settings->arena, gv_text_or(value, "no"),
                           &settings->request->require_gpu);
}

static const char *set_allow_software(const struct settings *settings, const char *value)
{
    return gv_parse_switch(settings->arena, gv_text_or(value, "no"),
                           &settings->request->allow_software);
}

static const char *set_model_check(const struct settings *settings, const char *value)
{
    bool on = true;
    const char *problem = gv_parse_switch(settings->arena, gv_text_or(value, "yes"), &on);
    if (!problem) settings->request->skips_model_check = !on;
    return problem;
}

static const char *set_deep(const struct settings *settings, const char *value)
{
    return gv_parse_switch(settings->arena, gv_text_or(value, "no"), &settings->request->deep);
}

static const char *set_quick(const struct settings *settings, const char *value)
{
    return gv_parse_switch(settings->arena, gv_text_or(value, "no"), &settings->request->quick);
}

static const char *set_fresh(const struct settings *settings, const char *value)
{
    return gv_parse_switch(settings->arena, gv_text_or(value, "no"), &settings->request->fresh);
}

static const char *set_for(const struct settings *settings, const char *value)
{
    settings->request->command = (text_list){0};
    if (*value) APPEND(settings->arena, settings->request->command, value);
    return NULL;
}

static const char *set_ggml(const struct settings *settings, const char *value)
{
    settings->request->ggml = gv_text_or(value, NULL);
    return NULL;
}

static const char *set_model(const struct settings *settings, const char *value)
{
    settings->request->model = gv_text_or(gv_trim(settings->arena, value), NULL);
    if (settings->request->model) settings->request->skips_model_check = false;
    return NULL;
}

static const char *set_check(const struct settings *settings, const char *value)
{
    settings->request->check = gv_text_or(gv_trim(settings->arena, value), NULL);
    return NULL;
}

static const char *set_probe(const struct settings *settings, const char *value)
{
    settings->request->probe = gv_text_or(value, NULL);
    return NULL;
}

static const char *set_rules(const struct settings *settings, const char *value)
{
    return *value ? gv_load_rules(settings->arena, value, settings->rules, settings->warnings)
                  : NULL;
}

static const char *set_purpose(const struct settings *settings, const char *value)
{
    static const char *const table[] = {"launch", "report", "monitor", NULL};
    struct arena *arena = settings->arena;
    const char *purpose = gv_text_or(gv_plain_word(arena, value), "launch");
    for (enum purpose each = PURPOSE_LAUNCH; table[each]; each++) {
        if (!gv_same(table[each], purpose)) continue;
        settings->request->purpose = each;
        return NULL;
    }
    return gv_not_one_of(arena, value, "a purpose", gv_list_of_words(arena, table));
}

static const struct option options[] = {
    {"for", OPTION_PROGRAM, set_for},
    {"ggml", OPTION_PATH, set_ggml},
    {"compute", OPTION_WORDS, set_compute},
    {"api", OPTION_WORDS, set_api},
    {"device", OPTION_WORDS, set_device},
    {"exclude", OPTION_WORDS, set_exclude},
    {"max-devices", OPTION_WORDS, set_max_devices},
    {"require-gpu", OPTION_SWITCH, set_require_gpu},
    {"allow-software", OPTION_SWITCH, set_allow_software},
    {"check", OPTION_PROSE, set_check},
    {"model", OPTION_CALLERS, set_model},
    {"model-check", OPTION_SWITCH, set_model_check},
    {"deep", OPTION_SWITCH, set_deep},
    {"quick", OPTION_SWITCH, set_quick},
    {"timeout", OPTION_WORDS, set_timeout},
    {"busy-timeout", OPTION_WORDS, set_busy_timeout},
    {"fresh", OPTION_SWITCH, set_fresh},
    {"rules", OPTION_RULES, set_rules},
    {"probe", OPTION_PATH, set_probe},
    {"purpose", OPTION_CALLERS, set_purpose},
};

const struct option *gv_find_option(struct arena *arena, const char *name)
{
    const char *word = gv_plain_word(arena, name);
    for (size_t i = 0; i < COUNT(options); i++)
        if (gv_same(word, options[i].name)) return &options[i];
    return NULL;
}

text_list gv_option_names(struct arena *arena)
{
    text_list names = {0};
    for (size_t i = 0; i < COUNT(options); i++)
        if (options[i].form != OPTION_CALLERS) APPEND(arena, names, options[i].name);
    return names;
}
