#include "program/llama_held.h"

#include "program/llama_options.h"

#include <string.h>

static bool is_quantised(const char *type)
{
    return !gv_same(type, "f16") && !gv_same(type, "bf16") && !gv_same(type, "f32");
}

static const struct model_option *option_for(struct arena *arena, const char *key)
{
    return gv_model_option_in(gv_variable_for_key(arena, key));
}

static void hold(struct arena *arena, variable_list *held, const struct model_option *option,
                 const char *value)
{
    if (!option || !value) return;
    struct variable its = {.name = LLAMA_VARIABLE("FLASH_ATTN"), .value = "on"};
    bool needs_flash_attention = gv_has_flag(option, "-ctv")
                                     ? is_quantised(value)
                                     : gv_has_flag(option, "-sm") && gv_same(value, "tensor");
    if (!needs_flash_attention && !gv_has_flag(option, "-fa")) return;
    if (gv_means_off(value)) its.value = "off";
    /* A second tells that overriding one option would not be enough. */
    size_t alike = 0;
    EACH (const struct variable, earlier, *held) alike += gv_same(earlier->value, its.value);
    if (alike < 2) APPEND(arena, *held, its);
}

/* Any section counts, since a router may load any of its models. */
static void hold_presets(struct arena *arena, variable_list *held, const char *text)
{
    text_list lines = gv_split(arena, text, '\n');
    EACH (const char *, line, lines) {
        const char *sign = *line + strcspn(*line, "=;#");
        if (*sign != '=') continue;
        const char *key = gv_trim(arena, gv_copy_bytes(arena, *line, (size_t)(sign - *line)));
        hold(arena, held, option_for(arena, gv_text_or(key, "")),
             gv_trim(arena, gv_copy_bytes(arena, sign + 1, strcspn(sign + 1, ";#"))));
    }
}

variable_list gv_held_variables(struct arena *arena, const struct program *program,
                                text_list command, variable_list environment)
{
    variable_list held = {0};
    EACH_WORD (key, WORDS("fa", "ctv", "sm"))
        hold(arena, &held, option_for(arena, *key),
             gv_option_value(command, environment, gv_text_or(gv_format(arena, "-%s", *key), "")));
    hold_presets(arena, &held, program->presets);
    /* A cure's overrides go first, and so win. But a list that names devices may be rewritten. */
    const char *name = LLAMA_VARIABLE("OVERRIDE_TENSOR");
    text_list overrides = gv_split(arena, gv_value(environment, name), ',');
    EACH (const char *, one, overrides)
        if (!gv_ends(*one, "=CPU")) gv_set(arena, &held, name, "given");
    return held;
}
