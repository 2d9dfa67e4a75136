#include "cli/cli.h"

#include "cli/commands.h"

static int most_level(const struct arguments *arguments)
{
    if (gv_flag_on(arguments, "quiet")) return -1;
    return gv_flag_on(arguments, "verbose") ? GPUVET_DETAIL : GPUVET_INFO;
}

static int carry_out(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    if (invocation->arena->failed) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
    if (arguments->problem) return gv_misused(invocation, "%s", arguments->problem);
    if (gv_flag_on(arguments, "help")) return gv_help_command(invocation);
    if (!gv_flag_on(arguments, "version")) return arguments->command->carry_out(invocation);
    gv_print(invocation, "gpuvet %s\n", gpuvet_version());
    return 0;
}

int gv_cli_main(int argc, char **argv)
{
    struct arena arena = {0};
    text_list words = {0};
    for (int i = 1; i < argc; i++) APPEND(&arena, words, argv[i]);

    struct invocation invocation = {.arena = &arena,
                                    .arguments = gv_parse_arguments(&arena, words)};
    invocation.most_level = most_level(&invocation.arguments);
    int status = carry_out(&invocation);
    if (invocation.error && invocation.arguments.command->bit == CHECK)
        gv_check_failed(&invocation);
    status = gv_close_invocation(&invocation, status);
    gv_arena_free(&arena);
    return status;
}
