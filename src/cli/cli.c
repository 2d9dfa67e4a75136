#include "cli/cli.h"

#include "cli/commands.h"
#include "os/console.h"
#include "os/host.h"
#include "os/process.h"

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
    if (gv_flag_on(arguments, "version")) {
        gv_print(invocation, "gpuvet %s\n", gpuvet_version());
        return 0;
    }
    switch (arguments->command->bit) {
    case RUN: return gv_run_command(invocation);
    case ENV: return gv_env_command(invocation);
    case EXPLAIN: return gv_explain_command(invocation);
    case RECORD: return gv_record_command(invocation);
    case CHECK: return gv_check_command(invocation);
    case BENCH: return gv_bench_command(invocation);
    case RULES: return gv_rules_command(invocation);
    case CACHE: return gv_cache_command(invocation);
    case FORGET: return gv_forget_command(invocation);
    default: return gv_scan_command(invocation);
    }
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

int gv_start_main(text_list words)
{
    struct arena arena = {0};
    struct start start = {.executable = words.at[0],
                          .arguments = {words.at + 1, words.count - 1, 0}};
    variable_list environment = gv_host_environment(&arena);
    EACH (const struct variable, variable, environment)
        APPEND(&arena, start.environment,
               gv_format(&arena, "%s=%s", variable->name, variable->value));
    gv_console_leave_interrupt_to_program();
    uint32_t exit_code = 0;
    const char *problem = "out of memory";
    if (arena.failed || gv_exec(&arena, &start, &exit_code, &problem) != EXEC_FINISHED) {
        const char *line = gv_format(&arena, "cannot start %s: %s", start.executable, problem);
        gv_write_errors(&arena,
                        gv_format(&arena, MESSAGE_PREFIX "%s\n", gv_printable(&arena, line)));
        exit_code = NOT_EXECUTABLE_STATUS;
    }
    gv_arena_free(&arena);
    return (int)exit_code;
}
