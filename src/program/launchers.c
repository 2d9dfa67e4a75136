#include "program/launchers.h"

#include "os/file.h"
#include "os/host.h"
#include "os/process.h"

#include <string.h>

bool gv_is_launcher(const char *word)
{
    static const char *const names[] = {"chrt",    "env",     "ionice", "nice",   "nohup",
                                        "numactl", "prlimit", "setsid", "stdbuf", "taskset",
                                        "time",    "timeout", NULL};
    return gv_is_among(gv_base_name(word), names);
}

const char *gv_launched_file(struct arena *arena, const char *word, const char *search_path)
{
    const char *path = *word == '-' ? NULL : gv_find_executable(arena, word, search_path);
    return path && gv_file_facts(path).is_executable ? path : NULL;
}

/* On Windows, case does not count. */
static const char *spelt_as_in(variable_list environment, const char *name)
{
    EACH (const struct variable, variable, environment)
        if (gv_same(gv_os_names.os, "windows") && gv_same_any_case(variable->name, name))
            return variable->name;
    return name;
}

/* Where the program stands in `env [-u NAME]... [NAME=VALUE]... PROGRAM`; 0 for any other form. */
static size_t read_env(struct arena *arena, text_list words, variable_list environment,
                       variable_list *edits)
{
    const char *name = words.at[0];
    if (!gv_same(name, "env") && !gv_same(name, "/usr/bin/env") && !gv_same(name, "/bin/env"))
        return 0;
    size_t at = 1;
    for (; at + 1 < words.count && gv_same(words.at[at], "-u"); at += 2) {
        name = words.at[at + 1];
        if (!*name || strchr(name, '=')) return 0;
        gv_set(arena, edits, spelt_as_in(environment, name), NULL);
    }
    for (; at < words.count && *words.at[at] != '-' && *words.at[at] != '='; at++) {
        const char *word = words.at[at], *sign = strchr(word, '=');
        if (!sign) return at;
        name = gv_copy_bytes(arena, word, (size_t)(sign - word));
        gv_set(arena, edits, spelt_as_in(environment, name), sign + 1);
    }
    return 0;
}

static void take_leading_env(struct arena *arena, struct command_line *line,
                             variable_list environment)
{
    for (;;) {
        variable_list edits = {0};
        size_t program = read_env(arena, line->words, environment, &edits);
        if (!program) return;
        line->given = gv_edited(arena, line->given, edits);
        line->words = gv_list_from(line->words, program);
    }
}

/* An option or a new PATH may have env start something else than gpuvet would find. What else it
 * sets is read like a script's variables. */
static bool misleads(const char *word)
{
    return gv_starts(word, "PATH=") ||
           (*word == '-' && !gv_same(word, "--") && !gv_same(word, "-u"));
}

static bool clears_variables(const char *word)
{
    return gv_same(word, "-") || gv_starts(word, "-i") || gv_starts(word, "--ignore-env");
}

static void look_through_launchers(struct arena *arena, struct command_line *line,
                                   const char *search_path)
{
    const char *launcher = NULL, *obstacle = NULL;
    EACH (const char *, word, line->words) {
        if (gv_is_launcher(*word)) {
            launcher = gv_base_name(*word);
        } else if (!launcher) {
            return;
        } else if (!gv_launched_file(arena, *word, search_path)) {
            if (gv_same(launcher, "env") && misleads(*word)) obstacle = gv_text_or(obstacle, *word);
        } else if (obstacle) {
            line->warning =
                gv_format(arena,
                          "env is given %s, so the libraries of %s are not checked%s; "
                          "set variables in front of gpuvet instead",
                          obstacle, *word,
                          clears_variables(obstacle) ? " and no device is hidden from it" : "");
            return;
        } else {
            line->form = COMMAND_LAUNCHED;
            line->vetted = gv_list_from(line->words, (size_t)(word - line->words.at));
            return;
        }
    }
}

static void append_all(struct arena *arena, text_list *list, text_list words)
{
    EACH (const char *, word, words) APPEND(arena, *list, *word);
}

struct command_line gv_read_command_line(struct arena *arena, text_list words, const char *named,
                                         variable_list environment)
{
    struct command_line line = {.words = words};
    take_leading_env(arena, &line, environment);
    line.vetted = line.words;
    if (!named) {
        const char *search_path = gv_value(gv_edited(arena, environment, line.given), "PATH");
        look_through_launchers(arena, &line, search_path);
    } else if (!gv_same(named, line.words.at[0])) {
        /* A wrapper passes its arguments on, so device names among them are the program's. */
        line.form = COMMAND_WRAPPED;
        line.vetted = (text_list){0};
        APPEND(arena, line.vetted, named);
        append_all(arena, &line.vetted, gv_list_from(line.words, 1));
    }
    const char *first = gv_base_name(named ? line.words.at[0] : line.vetted.at[0]);
    if (gv_is_among(first,
                    WORDS("sudo", "doas", "docker", "podman", "systemctl", "systemd-run", "ssh")))
        line.warning = gv_format(arena,
                                 "%s does not pass variables on unless told to, so what it starts "
                                 "may still use every device; "
                                 "put `gpuvet run --` directly in front of the program",
                                 first);
    return line;
}

static text_list launcher_words(struct arena *arena, const struct command_line *line)
{
    text_list words = {0};
    append_all(arena, &words,
               (text_list){line->words.at, line->words.count - line->vetted.count, 0});
    return words;
}

text_list gv_planned_words(struct arena *arena, const struct command_line *line, text_list planned)
{
    if (line->form == COMMAND_DIRECT || !planned.count) return planned;
    if (line->form == COMMAND_WRAPPED && line->vetted.count < line->words.count) return line->words;
    text_list words = launcher_words(arena, line);
    APPEND(arena, words, line->form == COMMAND_WRAPPED ? line->words.at[0] : planned.at[0]);
    append_all(arena, &words, gv_list_from(planned, 1));
    return words;
}

text_list gv_redirected_words(struct arena *arena, const struct command_line *line,
                              text_list planned, const char *file, const char *gpuvet)
{
    text_list words = launcher_words(arena, line);
    /* env would take a path with "=" in it for a variable. */
    bool keeps_name = gpuvet && !strchr(gpuvet, '=');
    if (keeps_name) {
        APPEND(arena, words, gpuvet);
        APPEND(arena, words, START_ARGUMENT);
    }
    APPEND(arena, words, file);
    append_all(arena, &words, gv_list_from(planned, keeps_name ? 0 : 1));
    return words;
}
