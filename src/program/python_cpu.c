#include "program/python_cpu.h"

#include <string.h>

#define LAYERS "n_gpu_layers"

static const struct cpu_only by_default = {"llama-cpp-python's default of " LAYERS "=0", true};

/* The value of the last `FLAG VALUE` or `FLAG=VALUE`, or NULL. */
static const char *value_of(text_list command, const char *flag)
{
    const char *value = NULL;
    for (size_t i = 1; i < command.count; i++) {
        const char *rest = gv_starts(command.at[i], flag) ? command.at[i] + strlen(flag) : "?";
        if (*rest == '=') value = rest + 1;
        if (!*rest) value = i + 1 < command.count ? command.at[i + 1] : "";
    }
    return value;
}

/* Its server takes any unambiguous start of a flag, and variables in any letter case. */
static struct cpu_only of_server(text_list command, variable_list environment)
{
    if (gv_same(value_of(command, "--" LAYERS), "0"))
        return (struct cpu_only){"--" LAYERS " 0", false};
    EACH (const char *, word, command)
        if (gv_starts(*word, "--n_g") || gv_starts(*word, "--co")) return (struct cpu_only){0};
    EACH (const struct variable, variable, environment)
        if (gv_same_any_case(variable->name, LAYERS) ||
            gv_same_any_case(variable->name, "CONFIG_FILE"))
            return (struct cpu_only){0};
    return by_default;
}

struct reading {
    bool loads_model, says_zero, is_unsure;
};

/* A `#` in a string may hide the rest of its line, so such a line gives no certainty. */
static void read_line(struct arena *arena, const char *line, struct reading *reading)
{
    const char *code = gv_copy_bytes(arena, line, strcspn(line, "#"));
    if (strpbrk(code, "\"'") && strstr(line, LAYERS)) code = line;
    reading->loads_model |= strstr(code, "Llama(") || strstr(code, "Llama.from_pretrained(");
    reading->is_unsure |= strstr(code, "**") != NULL;
    for (const char *at = code; (at = strstr(at, "gpu_layers")) != NULL;) {
        at += strlen("gpu_layers");
        bool is_zero = gv_starts(at, "=0") && strchr(",)\r", at[2]);
        reading->says_zero |= is_zero;
        reading->is_unsure |= !is_zero;
    }
}

struct cpu_only gv_python_layers(struct arena *arena, const struct python_command *python,
                                 text_list command, text_list texts, variable_list environment)
{
    if (gv_same(python->module, "llama_cpp.server")) return of_server(command, environment);
    struct reading reading = {0};
    EACH (const char *, text, texts) {
        if (!strstr(*text, "Llama") && !strstr(*text, "gpu_layers")) continue;
        text_list lines = gv_split(arena, *text, '\n');
        EACH (const char *, line, lines) read_line(arena, *line, &reading);
    }
    if (!reading.loads_model || reading.is_unsure) return (struct cpu_only){0};
    return reading.says_zero ? (struct cpu_only){LAYERS "=0", false} : by_default;
}

struct cpu_only gv_python_keeps_to_cpu(struct arena *arena, const struct program *program,
                                       text_list command)
{
    (void)arena;
    if (gv_same(value_of(command, "--device"), "cpu"))
        return (struct cpu_only){"--device cpu", false};
    /* As ComfyUI has it. With a value, it counts something. */
    const char *after = value_of(command, "--cpu");
    if (after && (!*after || *after == '-')) return (struct cpu_only){"--cpu", false};
    return program->installed.cpu_only;
}
