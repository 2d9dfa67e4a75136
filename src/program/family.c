#include "program/family.h"

#include "base/spelling.h"
#include "program/bundle.h"

#include <string.h>

/* The first that recognises a program has it. */
static const struct family *const families[] = {
    &gv_python_family, &gv_ollama_family, &gv_rpc_server_family, &gv_whisper_family,
    &gv_llama_family,  &gv_ggml_family,   &gv_plain_family};

struct installed gv_find_installed(struct arena *arena, const struct traits *traits,
                                   text_list command, variable_list environment)
{
    struct installed installed = {0};
    for (size_t i = 0; i < COUNT(families) && !installed.interpreter && !installed.problem; i++)
        if (families[i]->find_installed)
            installed = families[i]->find_installed(arena, traits, command, environment);
    return installed;
}

const struct family *gv_recognise(const struct traits *traits)
{
    size_t i = 0;
    while (i + 1 < COUNT(families) && !families[i]->recognises(traits)) i++;
    return families[i];
}

const struct family *gv_static_family(const struct traits *traits)
{
    for (size_t i = 0; traits->is_native && i < COUNT(families); i++)
        if (families[i]->may_be_static && families[i]->may_be_static(traits)) return families[i];
    return NULL;
}

struct program gv_in_family(struct program program, const struct family *family)
{
    program.family = family->name;
    program.of_first_family = family == &gv_llama_family;
    return program;
}

const struct family *gv_family_of(const struct program *program)
{
    for (size_t i = 0; i < COUNT(families); i++)
        if (gv_same(program->family, families[i]->name)) return families[i];
    if (program->of_first_family) return &gv_llama_family;
    return program->ggml_base ? &gv_ggml_family : &gv_plain_family;
}

const struct option_row *gv_option_in_variable(const char *name)
{
    for (size_t i = 0; i < COUNT(families); i++)
        EACH_OPTION (option, families[i])
            if (gv_same(name, option->variable)) return option;
    return NULL;
}

const struct option_row *gv_option_in_argument(struct arena *arena, const struct family *family,
                                               const char *argument, bool long_flags)
{
    /* In a long flag, `_` stands for `-`. */
    const char *flag =
        long_flags && gv_starts(argument, "--") ? gv_plain_word(arena, argument) : NULL;
    EACH_OPTION (option, family)
        if (gv_same(argument, option->short_flag) || gv_same(flag, option->flag) ||
            (flag && gv_same(flag, option->other_flag)))
            return option;
    return NULL;
}

const struct option_row *gv_option_in_key(const struct family *family, const char *key)
{
    EACH_OPTION (option, family) {
        const char *names[] = {option->flag, option->short_flag, option->other_flag,
                               option->variable};
        for (size_t i = 0; i < COUNT(names); i++)
            if (names[i] && gv_same(key, names[i] + strspn(names[i], "-"))) return option;
    }
    return NULL;
}

const char *gv_public_value(struct arena *arena, const struct option_row *option, const char *value)
{
    if (option->meaning != MEANS_REMOTE) return value;
    /* Only their number matters. */
    text_list machines = gv_split(arena, value, ',');
    EACH (const char *, machine, machines) *machine = "(set)";
    return gv_join(arena, machines, ",");
}

const struct option_row *gv_program_option(struct arena *arena, const char *argument)
{
    for (size_t i = 0; i < COUNT(families); i++) {
        const struct option_row *option = gv_option_in_argument(arena, families[i], argument, true);
        if (option) return option;
    }
    return NULL;
}

bool gv_is_server(const char *path, const char *argument)
{
    for (size_t i = 0; i < COUNT(families); i++)
        EACH_WORD (word, families[i]->serves_on)
            if (gv_same(gv_base_name(path), *families[i]->tools) &&
                (!argument || gv_same(argument, *word)))
                return true;
    return false;
}

bool gv_is_bundle_variable(const char *name)
{
    for (size_t i = 0; i < COUNT(families); i++)
        if (families[i]->bundling && gv_is_among(name, families[i]->bundling->variables))
            return true;
    return false;
}

text_list gv_program_names(struct arena *arena)
{
    text_list names = {0};
    for (size_t i = 0; i < COUNT(families); i++)
        EACH_WORD (tool, families[i]->tools) gv_add_once(arena, &names, *tool);
    return names;
}
