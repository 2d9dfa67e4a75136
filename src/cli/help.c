#include "cli/commands.h"
#include "cli/layout.h"

enum { INDENT = 2, COMMAND_WIDTH = 10, FLAG_WIDTH = 24 };

static void print_flags(struct invocation *invocation, unsigned commands)
{
    struct arena *arena = invocation->arena;
    gv_print(invocation, "\nOptions:\n");
    for (const struct flag *flag = gv_flags; flag->name; flag++) {
        if (!(flag->commands & commands)) continue;
        const char *help = flag->help;
        /* A switch that is on by default is shown as people type it. */
        const char *usage =
            gv_format(arena, "--%s%s", gv_starts(help, "do not ") ? "no-" : "", flag->name);
        if (flag->letter) usage = gv_format(arena, "-%c, %s", flag->letter, usage);
        if (flag->value) usage = gv_format(arena, "%s %s", usage, flag->value);
        for (const struct command *only = gv_commands; only->name; only++)
            if (flag->commands == only->bit && commands != only->bit)
                help = gv_format(arena, "%s: %s", only->name, help);
        PRINT_ROW(invocation, {NULL, INDENT, PLAIN}, {usage, FLAG_WIDTH, BOLD}, {help, 0, PLAIN});
    }
}

static void print_overview(struct invocation *invocation)
{
    gv_print(invocation, "Usage: gpuvet [COMMAND] [OPTION...]\n"
                         "       gpuvet run [OPTION...] -- PROGRAM [ARGUMENT...]\n\n");
    gv_print_wrapped(
        invocation, 0,
        "Finds out which accelerators really work, and starts programs on those alone.", PLAIN);
    gv_print(invocation, "\nExamples:\n"
                         "  gpuvet run -- llama-server -m model.gguf\n"
                         "  gpuvet run -- ollama serve\n"
                         "  gpuvet explain -- python app.py\n"
                         "\nCommands:\n");
    for (const struct command *command = gv_commands; command->name; command++)
        PRINT_ROW(invocation, {NULL, INDENT, PLAIN}, {command->name, COMMAND_WIDTH, BOLD},
                  {command->summary, 0, PLAIN});
    print_flags(invocation, ALL_COMMANDS);
    gv_print(invocation, "\n");
    gv_print_wrapped(invocation, 0,
                     "Defaults come from GPUVET_* variables (GPUVET_API=vulkan) and from "
                     "gpuvet/settings.ini in your settings folder. To turn a switch off again, put "
                     "\"no-\" before its name. For more, try: gpuvet COMMAND --help",
                     PLAIN);
}

int gv_help_command(struct invocation *invocation)
{
    const struct command *command = invocation->arguments.command;
    if (!invocation->arguments.command_named) {
        print_overview(invocation);
        return 0;
    }
    gv_print(invocation, "Usage: gpuvet %s [OPTION...]%s%s\n\n", command->name,
             *command->operands ? " " : "", command->operands);
    gv_print_wrapped(invocation, 0, command->description, PLAIN);
    print_flags(invocation, command->bit);
    return 0;
}
