#include "cli/commands.h"
#include "cli/layout.h"

enum { INDENT = 2, COMMAND_WIDTH = 10, FLAG_WIDTH = 24 };

static void print_flags(struct session *session, unsigned commands)
{
    struct arena *arena = session->arena;
    gv_print(session, "\nOptions:\n");
    for (const struct flag *flag = gv_flags; flag->name; flag++) {
        if (!(flag->commands & commands)) continue;
        const char *usage = gv_format(arena, "--%s", flag->name), *help = flag->help;
        if (flag->letter) usage = gv_format(arena, "-%c, %s", flag->letter, usage);
        if (flag->value) usage = gv_format(arena, "%s %s", usage, flag->value);
        for (const struct command *only = gv_commands; only->name; only++)
            if (flag->commands == only->bit && commands != only->bit)
                help = gv_format(arena, "%s: %s", only->name, help);
        PRINT_ROW(session, {NULL, INDENT, PLAIN}, {usage, FLAG_WIDTH, BOLD}, {help, 0, PLAIN});
    }
}

static void print_overview(struct session *session)
{
    gv_print(session, "Usage: gpuvet [COMMAND] [OPTION...]\n"
                      "       gpuvet run [OPTION...] -- PROGRAM [ARGUMENT...]\n\n");
    gv_print_wrapped(
        session, 0, "Finds out which accelerators really work, and starts programs on those alone.",
        PLAIN);
    gv_print(session, "\nCommands:\n");
    for (const struct command *command = gv_commands; command->name; command++)
        PRINT_ROW(session, {NULL, INDENT, PLAIN}, {command->name, COMMAND_WIDTH, BOLD},
                  {command->summary, 0, PLAIN});
    print_flags(session, ALL_COMMANDS);
    gv_print(session, "\n");
    gv_print_wrapped(session, 0,
                     "Defaults come from GPUVET_* variables (GPUVET_API=vulkan) and from "
                     "gpuvet/settings.ini in your settings folder. To turn a switch off again, put "
                     "\"no-\" before its name. For more, try: gpuvet COMMAND --help",
                     PLAIN);
}

int gv_help_command(struct session *session)
{
    const struct command *command = session->arguments.command;
    if (!session->arguments.command_named) {
        print_overview(session);
        return 0;
    }
    gv_print(session, "Usage: gpuvet %s [OPTION...]%s%s\n\n", command->name,
             *command->operands ? " " : "", command->operands);
    gv_print_wrapped(session, 0, command->description, PLAIN);
    print_flags(session, command->bit);
    return 0;
}
