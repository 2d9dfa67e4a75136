#include "survey/variables.h"

#include "os/host.h"
#include "program/bundle.h"
#include "program/family.h"

#include <string.h>

/* Beside those of each API. A name without a `*` must match in full. */
static const char *const stack_patterns[] = {
    "GGML_*", "LD_*", "DYLD_*", "WINEDLLOVERRIDES", OPENCL_FILTER_VARIABLE, "GPUVET_HIDDEN_*"};

static const char *const discovery_patterns[] = {
    "VK_DRIVER_FILES", "VK_ICD_FILENAMES",  "VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_*",
    "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH",
};

/* Vendors' services share their prefixes: NVIDIA_API_KEY, VK_ACCESS_TOKEN, LD_SDK_KEY. */
static const char *const secret_patterns[] = {
    "*KEY",   "*KEY_*",  "*_KEYS",   "*TOKEN",    "*TOKEN_*",     "*SECRET*",  "*PASSW*", "*_PASS",
    "*_PWD",  "*_AUTH*", "*COOKIE*", "*LICENSE*", "*CREDENTIAL*", "*SESSION*", "*_PAT",   "*_URL",
    "*_USER", "*LOGIN*", "*EMAIL*",  "*_JWT",     "*PASSPHRASE*", "*USERNAME",
};

#define MATCHES(name, patterns) matches_any(name, patterns, COUNT(patterns))

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        /* Every launch tries each pattern on each variable, and the first letter settles most. */
        bool possible = *patterns[i] == '*' || *patterns[i] == *name;
        if (possible && gv_matches(name, patterns[i])) return true;
    }
    return false;
}

bool gv_is_discovery_variable(const char *name)
{
    return MATCHES(name, discovery_patterns);
}

static bool is_secret(const struct variable *variable)
{
    bool has_login =
        variable->value && strstr(variable->value, "://") && strchr(variable->value, '@');
    return has_login || MATCHES(variable->name, secret_patterns);
}

static text_list named_patterns(struct arena *arena, const struct inventory *inventory,
                                rule_list rules)
{
    text_list patterns = {0};
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        EACH_WORD (pattern, api->variables) APPEND(arena, patterns, *pattern);
    APPEND(arena, patterns, gv_os_names.library_path);
    const struct bundling *bundling = gv_family_of(&inventory->program)->bundling;
    EACH_WORD (name, bundling ? bundling->variables : NULL) APPEND(arena, patterns, *name);
    EACH (const struct layer, layer, inventory->layers)
        if (layer->off_variable) APPEND(arena, patterns, layer->off_variable);
    EACH (const struct rule, rule, rules) {
        EACH (const struct variable, remedy, rule->remedy)
            APPEND(arena, patterns, gv_remedy_name(arena, remedy->name, "*"));
    }
    return patterns;
}

variable_list gv_relevant_variables(struct arena *arena, variable_list environment,
                                    const struct inventory *inventory, rule_list rules)
{
    text_list named = named_patterns(arena, inventory, rules);
    variable_list relevant = {0};
    EACH (const struct variable, variable, environment) {
        const char *name = variable->name;
        const struct option_row *option = gv_option_in_variable(name);
        bool matters =
            MATCHES(name, stack_patterns) || option || matches_any(name, named.at, named.count);
        if (!matters || !variable->value || is_secret(variable)) continue;
        gv_set(arena, &relevant, name,
               option ? gv_public_value(arena, option, variable->value) : variable->value);
    }
    return relevant;
}
