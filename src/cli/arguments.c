#include "cli/arguments.h"

#include "base/spelling.h"
#include "os/host.h"
#include "os/process.h"

#include <string.h>

struct parser {
    struct arena *arena;
    text_list words;
    size_t next;
    struct arguments result;
};

PRINTF_LIKE(2, 3) static void object(struct parser *parser, const char *format, ...)
{
    if (parser->result.problem) return;
    va_list values;
    va_start(values, format);
    parser->result.problem = gv_vformat(parser->arena, format, values);
    va_end(values);
}

static const struct flag *find_flag(const char *name)
{
    for (const struct flag *flag = gv_flags; flag->name; flag++)
        if (gv_same(flag->name, name)) return flag;
    return NULL;
}

static bool can_take_program(const struct command *command)
{
    return strstr(command->operands, "PROGRAM") != NULL;
}

static void object_to_flag(struct parser *parser, const char *word, const char *name)
{
    const struct command *command = parser->result.command;
    /* Then the word before it is the mistake: a program without its "--". */
    if (parser->result.operands.count > command->most_operands) return;
    text_list names = {0};
    for (const struct flag *flag = gv_flags; flag->name; flag++)
        APPEND(parser->arena, names, flag->name);
    const char *nearest = gv_nearest(name, names), *quoted = gv_brief_quote(parser->arena, word);
    if (nearest)
        object(parser, "%s is not an option; did you mean --%s?", quoted, nearest);
    else if (parser->result.command_named && can_take_program(command))
        object(parser,
               "%s is not an option of gpuvet's; a program's own follow its name, as in: "
               "gpuvet %s%s -- PROGRAM OPTION...",
               quoted, command->name, command->fewest_operands ? " FILE" : "");
    else
        object(parser, "%s is not an option; see gpuvet --help", quoted);
}

static void add_flag(struct parser *parser, const struct flag *flag, const char *value)
{
    APPEND(parser->arena, parser->result.flags, (struct given){flag, value});
}

static void add_switch(struct parser *parser, const struct flag *flag, const char *value)
{
    bool on = true;
    const char *problem = value ? gv_parse_switch(parser->arena, value, &on) : NULL;
    if (problem) object(parser, "--%s: %s", flag->name, problem);
    add_flag(parser, flag, on ? "yes" : "no");
}

static void read_long_flag(struct parser *parser, const char *word)
{
    size_t size = strcspn(word, "=");
    const char *value = word[size] ? word + size + 1 : NULL;
    const char *spelt = gv_copy_bytes(parser->arena, word, size);
    const char *name = gv_plain_word(parser->arena, spelt + strspn(spelt, "-"));
    const struct flag *flag = find_flag(name);
    const struct flag *negated = gv_starts(name, "no-") ? find_flag(name + 3) : NULL;

    if (negated && !negated->value && !value) {
        add_switch(parser, negated, "no");
    } else if (!flag) {
        object_to_flag(parser, spelt, name);
    } else if (!flag->value) {
        add_switch(parser, flag, value);
    } else if (value) {
        add_flag(parser, flag, value);
    } else if (parser->next < parser->words.count &&
               !gv_starts(parser->words.at[parser->next], "--")) {
        add_flag(parser, flag, parser->words.at[parser->next++]);
    } else {
        object(parser, "--%s needs a value, as in --%s %s", name, name, flag->value);
    }
}

static void read_short_flag(struct parser *parser, const char *word)
{
    for (const struct flag *flag = gv_flags; flag->name; flag++) {
        if (flag->letter != word[1] || word[2]) continue;
        add_switch(parser, flag, NULL);
        return;
    }
    object_to_flag(parser, word, gv_plain_word(parser->arena, word + 1));
}

static void read_command(struct parser *parser, const char *word)
{
    if (gv_same_any_case(word, "help") || gv_same_any_case(word, "version")) {
        read_long_flag(parser, word);
        return;
    }
    text_list names = {0};
    parser->result.command_named = true;
    for (const struct command *command = gv_commands; command->name; command++) {
        if (gv_same_any_case(word, command->name)) {
            parser->result.command = command;
            return;
        }
        APPEND(parser->arena, names, command->name);
    }
    const char *nearest = gv_near_miss(gv_lower(parser->arena, word), names);
    const char *quoted = gv_brief_quote(parser->arena, word);
    if (nearest)
        object(parser, "%s is not a command; did you mean \"%s\"?", quoted, nearest);
    else
        object(parser,
               "%s is not a command; choose from %s. To start a program: gpuvet run -- PROGRAM",
               quoted, gv_join(parser->arena, names, ", "));
}

/* Stops at the first word that belongs to the program or follows "--". */
static void read_own_words(struct parser *parser)
{
    while (parser->next < parser->words.count) {
        const char *word = parser->words.at[parser->next];
        bool is_flag = word[0] == '-' && word[1];
        if (!is_flag && parser->result.command->bit == RUN) return;
        parser->next++;
        if (gv_same(word, "--")) return;
        if (is_flag)
            (word[1] == '-' ? read_long_flag : read_short_flag)(parser, word);
        else if (!parser->result.command_named)
            read_command(parser, word);
        else
            APPEND(parser->arena, parser->result.operands, word);
    }
}

static void check_flags(struct parser *parser)
{
    const struct command *command = parser->result.command;
    EACH (const struct given, given, parser->result.flags) {
        if (given->flag->commands & command->bit) continue;
        text_list takers = {0};
        for (const struct command *other = gv_commands; other->name; other++)
            if (given->flag->commands & other->bit) APPEND(parser->arena, takers, other->name);
        object(parser, "--%s does not go with %s; it goes with %s", given->flag->name,
               command->name, gv_join(parser->arena, takers, ", "));
    }
}

/* run needs no "--", so a stray word in front of one is taken for the program. Even "yes" is one.
 */
static void check_first_word(struct parser *parser)
{
    struct arena *arena = parser->arena;
    const struct arguments *result = &parser->result;
    if (result->command->bit != RUN || !result->flags.count ||
        !gv_list_has(result->program, "--") || gv_same(parser->words.at[parser->next - 1], "--"))
        return;
    const struct flag *last = result->flags.at[result->flags.count - 1].flag;
    const char *word = result->program.at[0];
    bool on;
    if (!last->value && !gv_parse_switch(arena, word, &on))
        object(parser, "--%s takes no separate value; write --%s=%s", last->name, last->name,
               on ? "yes" : "no");
    else if (last->value &&
             !gv_find_executable(arena, word, gv_value(gv_host_environment(arena), "PATH")))
        object(parser, "%s stands before --, and is no program; quote a value that has spaces",
               gv_brief_quote(arena, word));
}

static void check_operands(struct parser *parser)
{
    const struct arguments *result = &parser->result;
    const struct command *command = result->command;
    if (result->program.count && !result->command_named)
        object(parser, "the command is missing; to start a program: gpuvet run -- PROGRAM");
    if (result->program.count && gv_flag_value(result, "for") && command->bit != RUN)
        object(parser, "name the program either with --for or after --, not both");
    if (result->operands.count > command->most_operands)
        object(parser, "%s is one word too many for %s; %s%s",
               gv_brief_quote(parser->arena, result->operands.at[command->most_operands]),
               command->name, can_take_program(command) ? "put -- in front of a program, or " : "",
               command->most_operands ? "quote a name that has spaces" : "name it with --for");
    if (result->operands.count < command->fewest_operands ||
        (command->bit == RUN && !result->program.count))
        object(parser, "%s needs more: gpuvet %s %s", command->name, command->name,
               command->operands);
}

struct arguments gv_parse_arguments(struct arena *arena, text_list words)
{
    struct parser parser = {arena, words, 0, {.command = gv_commands}};
    read_own_words(&parser);
    struct arguments *result = &parser.result;
    /* A lone word after `explain --` is a device, whose name may start with a dash. */
    bool is_command = result->operands.count + (words.count - parser.next) > 1;
    bool takes_program = !result->command->most_operands || result->command->bit == RECORD ||
                         (result->command->bit == EXPLAIN && is_command);
    text_list *rest = takes_program ? &result->program : &result->operands;
    for (size_t i = parser.next; i < words.count; i++) APPEND(arena, *rest, words.at[i]);
    if (!gv_flag_on(result, "help") && !gv_flag_on(result, "version")) {
        check_flags(&parser);
        check_first_word(&parser);
        check_operands(&parser);
    }
    return *result;
}

const char *gv_flag_value(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    EACH (const struct given, given, arguments->flags)
        if (gv_same(given->flag->name, name)) value = given->value;
    return value;
}

bool gv_flag_on(const struct arguments *arguments, const char *name)
{
    return gv_same(gv_flag_value(arguments, name), "yes");
}
