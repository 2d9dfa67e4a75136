#include "cli/cli.h"

#include "cli/commands.h"

static int most_level(const struct arguments *arguments)
{
    if (gv_flag_on(arguments, "quiet")) return -1;
    return gv_flag_on(arguments, "verbose") ? GPUVET_DETAIL : GPUVET_INFO;
}

static int carry_out(struct session *session)
{
    const struct arguments *arguments = &session->arguments;
    if (session->arena->failed) return gv_status_for(session, GPUVET_NO_MEMORY, NULL);
    if (arguments->problem) return gv_misused(session, "%s", arguments->problem);
    if (gv_flag_on(arguments, "help")) return gv_help_command(session);
    if (!gv_flag_on(arguments, "version")) return arguments->command->carry_out(session);
    gv_print(session, "gpuvet %s\n", gpuvet_version());
    return 0;
}

int gv_cli_main(int argc, char **argv)
{
    struct arena arena = {0};
    text_list words = {0};
    for (int i = 1; i < argc; i++) APPEND(&arena, words, argv[i]);

    struct session session = {.arena = &arena, .arguments = gv_parse_arguments(&arena, words)};
    session.most_level = most_level(&session.arguments);
    int status = carry_out(&session);
    if (session.error && session.arguments.command->bit == CHECK) gv_check_failed(&session);
    status = gv_close_session(&session, status);
    gv_arena_free(&arena);
    return status;
}
