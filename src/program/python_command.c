#include "program/python_command.h"

#include "model/apis.h"
#include "os/file.h"
#include "os/host.h"
#include "os/process.h"
#include "program/ggml.h"
#include "program/launchers.h"

#include <string.h>

enum { FIRST_LINES_BYTES = 4096, PROJECT_BYTES = 256 << 10, MOST_STUB_BYTES = 1 << 20 };

const char *gv_leading_text(struct arena *arena, const char *path, size_t most)
{
    uint64_t size = 0;
    struct open_file *file = gv_open_file(arena, path, &size);
    if (!file) return NULL;
    if (size < most) most = (size_t)size;
    char *text = gv_alloc(arena, most + 1, 1);
    bool is_read = text && gv_read_part(file, 0, text, most);
    gv_close_file(file);
    if (!is_read) return NULL;
    return gv_starts(text, "\xef\xbb\xbf") ? text + 3 : text;
}

static const char *word_at(text_list words, size_t at)
{
    return at < words.count ? words.at[at] : NULL;
}

static const char *name_of(struct arena *arena, const char *path)
{
    return gv_own_name(arena, (text_list){&path, 1, 1});
}

static const char *seen_from(struct arena *arena, const char *folder, const char *path)
{
    return !folder || !path || gv_is_absolute(path) ? path
                                                    : gv_format(arena, "%s/%s", folder, path);
}

/* python, python3.12, python3.13t, pythonw, pypy3; not python3-config. */
static bool is_python(struct arena *arena, const char *path)
{
    const char *name = name_of(arena, path);
    size_t stem = gv_starts(name, "python") ? 6 : gv_starts(name, "pypy") ? 4 : 0;
    return stem && !name[stem + strspn(name + stem, "0123456789.tw")];
}

static const char *python_in(struct arena *arena, const char *prefix)
{
    EACH_WORD (file, WORDS("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")) {
        const char *path = gv_empty(prefix) ? NULL : seen_from(arena, prefix, *file);
        if (path && gv_quick_file_facts(path).is_regular) return path;
    }
    return NULL;
}

/* The nearest folder from this one upwards with a file of this name that holds `text`, or NULL. */
static const char *folder_with(struct arena *arena, const char *folder, const char *name,
                               const char *text)
{
    for (const char *last = NULL; !gv_empty(folder) && !gv_same(folder, last);
         last = folder, folder = gv_folder_of(arena, folder)) {
        const char *held = gv_leading_text(arena, seen_from(arena, folder, name), PROJECT_BYTES);
        if (held && strstr(held, text)) return folder;
    }
    return NULL;
}

/* ---- An interpreter ---- */

static struct python_command with_arguments(struct arena *arena, struct python_command python,
                                            text_list arguments)
{
    for (size_t at = 0; at < arguments.count; at++) {
        const char *word = arguments.at[at];
        if (*word != '-' || gv_same(word, "--")) {
            python.script = *word != '-' ? word : word_at(arguments, at + 1);
            break;
        }
        if (!word[1]) break;
        python.only_prints |= gv_same(word, "--version") || gv_starts(word, "--help");
        at += gv_same(word, "--check-hash-based-pycs");
        for (const char *letter = word + 1; *letter && *letter != '-'; letter++) {
            python.only_prints |= *letter == 'V' || *letter == 'h';
            if (strchr("EIPSs", *letter))
                python.flags = gv_format(arena, "%s%c", gv_text_or(python.flags, ""), *letter);
            if (!strchr("cmWX", *letter)) continue;
            const char *value = letter[1] ? letter + 1 : word_at(arguments, ++at);
            if (*letter == 'c') python.code = value;
            if (*letter == 'm') python.module = value;
            if (*letter == 'c' || *letter == 'm') return python;
            break;
        }
    }
    return python;
}

/* pyenv's shims are scripts that pick a version. */
static const char *behind_shim(struct arena *arena, const char *shim, variable_list environment)
{
    const char *root = gv_folder_of(arena, gv_folder_of(arena, shim));
    const char *chosen = gv_value(environment, "PYENV_VERSION");
    if (gv_empty(chosen)) {
        const char *local =
            folder_with(arena, gv_host_current_folder(arena), ".python-version", "");
        chosen = gv_leading_text(arena,
                                 local ? seen_from(arena, local, ".python-version")
                                       : seen_from(arena, root, "version"),
                                 FIRST_LINES_BYTES);
    }
    text_list versions = gv_split_any(arena, chosen, ": \t\r\n");
    const char *folder = seen_from(arena, root, "versions");
    EACH (const char *, version, versions) {
        /* "3.12" stands for the latest of those. */
        text_list names = gv_list_matching(arena, folder, gv_format(arena, "%s.*", *version));
        const char *best = *version;
        EACH (const char *, name, names)
            if (gv_is_older_version(best, *name)) best = *name;
        const char *path = gv_format(arena, "%s/%s/bin/%s", folder, best, gv_base_name(shim));
        if (gv_quick_file_facts(path).is_regular) return path;
    }
    return NULL;
}

/* The path in a script that does nothing but `exec PATH "$@"`. */
static const char *behind_exec(struct arena *arena, const char *text)
{
    static const char start[] = "exec ", end[] = " \"$@\"";
    const char *path = NULL;
    text_list lines = gv_split(arena, text, '\n');
    EACH (const char *, each, lines) {
        const char *line = gv_trim(arena, *each);
        if (!*line || *line == '#') continue;
        size_t around = strlen(start) + strlen(end);
        if (path || strlen(line) < around + 2 || !gv_starts(line, start) || !gv_ends(line, end))
            return NULL;
        size_t quoted = strchr("\"'", line[strlen(start)]) != NULL;
        path =
            gv_copy_bytes(arena, line + strlen(start) + quoted, strlen(line) - around - 2 * quoted);
    }
    return path && gv_is_absolute(path) && gv_quick_file_facts(path).is_regular ? path : NULL;
}

/* These are Python programs themselves, whose own environment says nothing. */
static bool starts_another_environment(struct arena *arena, const char *path)
{
    return gv_is_among(name_of(arena, path),
                       WORDS("hatch", "nox", "pdm", "pipenv", "pipx", "poetry", "tox", "uvx"));
}

/* ---- A script that names its interpreter ---- */

/* The words of its `#!` line. Where a path is too long for that or has a space, installers write
 * a line for the shell after it: '''exec' "PATH" "$0" "$@" */
static text_list interpreter_words(struct arena *arena, const char *text)
{
    text_list lines = gv_split(arena, text, '\n'), words = {0};
    const char *second = word_at(lines, 1), *end = second ? strstr(second, " \"$0\"") : NULL;
    if (end && gv_starts(second, "'''exec' ")) {
        const char *path = second + strlen("'''exec' ");
        if (path >= end) return words;
        size_t quoted = path + 1 < end && (*path == '"' || *path == '\'');
        APPEND(arena, words,
               gv_copy_bytes(arena, path + quoted, (size_t)(end - path) - 2 * quoted));
        return words;
    }
    text_list parts = gv_split_any(arena, lines.count ? lines.at[0] + 2 : NULL, " \t\r");
    EACH (const char *, part, parts)
        if (**part && (words.count || !(gv_same(gv_base_name(*part), "env") || **part == '-' ||
                                        strchr(*part, '='))))
            APPEND(arena, words, *part);
    return words;
}

/* On Windows a console script is a small executable in the environment's Scripts folder. */
static const char *python_of_stub(struct arena *arena, const char *path)
{
    const char *folder = gv_folder_of(arena, path);
    if (!gv_same_any_case(gv_base_name(folder), "Scripts") ||
        gv_quick_file_facts(path).size > MOST_STUB_BYTES)
        return NULL;
    return python_in(arena, gv_folder_of(arena, folder));
}

/* ---- uv run ---- */

struct uv_run {
    const char *folder, *project, *python, *on_the_fly;
    bool is_active, has_no_project, is_module, is_script;
    text_list command;
};

static bool takes_value(const char *flag)
{
    return gv_matches_any(
        flag, WORDS("--with*", "-w", "--python", "-p", "--project", "--directory", "--package",
                    "*-extra", "*-group", "--env-file", "--index*", "-i", "--*-index-url",
                    "--default-index", "--find-links", "-f", "--*-package", "-P", "-C",
                    "--config-*", "--cache-dir", "--color", "--link-mode", "--resolution",
                    "--prerelease", "--fork-strategy", "--exclude-newer", "--keyring-provider",
                    "--python-p*", "--allow-insecure-host", "--max-recursion-depth"));
}

/* It has no command unless the arguments say `run`. */
static struct uv_run read_uv(struct arena *arena, text_list arguments, variable_list environment)
{
    struct uv_run run = {.project = gv_value(environment, "UV_PROJECT"),
                         .python = gv_value(environment, "UV_PYTHON")};
    run.folder = gv_text_or(gv_value(environment, "UV_WORKING_DIR"),
                            gv_value(environment, "UV_WORKING_DIRECTORY"));
    if (gv_same(gv_value(environment, "UV_ISOLATED"), "1") ||
        gv_same(gv_value(environment, "UV_ISOLATED"), "true"))
        run.on_the_fly = "UV_ISOLATED";
    bool runs = false;
    for (size_t at = 0; at < arguments.count; at++) {
        const char *flag = arguments.at[at], *value = strchr(flag, '=');
        if (*flag != '-' || !flag[1]) {
            if (runs) run.command = gv_list_from(arguments, at);
            if (runs || !gv_same(flag, "run")) break;
            runs = true;
            continue;
        }
        if (value)
            flag = gv_copy_bytes(arena, flag, (size_t)(value++ - flag));
        else if (takes_value(flag))
            value = word_at(arguments, ++at);
        if (gv_same(flag, "--directory")) run.folder = value;
        if (gv_same(flag, "--project")) run.project = value;
        if (gv_same(flag, "--python") || gv_same(flag, "-p")) run.python = value;
        if (gv_starts(flag, "--with") || gv_same(flag, "-w") || gv_same(flag, "--isolated"))
            run.on_the_fly = flag;
        run.is_active |= gv_same(flag, "--active");
        run.has_no_project |= gv_same(flag, "--no-project");
        run.is_module |= gv_same(flag + strspn(flag, "-qv"), "m") || gv_same(flag, "--module");
        run.is_script |= gv_same(flag, "-s") || gv_same(flag, "--script");
    }
    const char *first = word_at(run.command, 0);
    if (first && !run.is_module)
        run.is_script |= gv_matches_any(first, WORDS("*.py", "*.pyc", "*.pyw", "*.pyz", "-")) ||
                         gv_quick_file_facts(
                             seen_from(arena, seen_from(arena, run.folder, first), "__main__.py"))
                             .exists;
    return run;
}

static const char *python_of_uv(struct arena *arena, const struct uv_run *run,
                                variable_list environment)
{
    const char *here =
        seen_from(arena, gv_host_current_folder(arena), gv_text_or(run->folder, "."));
    const char *start = gv_real_path(arena, seen_from(arena, here, gv_text_or(run->project, ".")));
    const char *active = python_in(arena, gv_value(environment, "VIRTUAL_ENV"));
    const char *project =
        run->has_no_project ? NULL : folder_with(arena, start, "pyproject.toml", "[project");
    if (project && !(run->is_active && active)) {
        const char *name = gv_text_or(gv_value(environment, "UV_PROJECT_ENVIRONMENT"), ".venv");
        const char *workspace = folder_with(arena, start, "pyproject.toml", "[tool.uv.workspace]");
        return gv_text_or(python_in(arena, seen_from(arena, project, name)),
                          workspace ? python_in(arena, seen_from(arena, workspace, name)) : NULL);
    }
    if (run->python && strpbrk(run->python, "/\\")) {
        const char *path = seen_from(arena, here, run->python);
        return gv_text_or(python_in(arena, path), path);
    }
    if (!active) active = python_in(arena, gv_value(environment, "CONDA_PREFIX"));
    const char *above = active ? NULL : folder_with(arena, start, ".venv/pyvenv.cfg", "");
    if (above) active = python_in(arena, seen_from(arena, above, ".venv"));
    return active ? active : gv_find_executable(arena, "python3", gv_value(environment, "PATH"));
}

/* ---- All of them, one behind another ---- */

/* From here on, commands are looked for in the interpreter's folder first. */
static void activate(struct arena *arena, const char *interpreter, variable_list *environment)
{
    struct variable path = {.name = "PATH",
                            .value = gv_format(arena, "%s%c%s", gv_folder_of(arena, interpreter),
                                               gv_os_names.list_separator,
                                               gv_text_or(gv_value(*environment, "PATH"), ""))};
    *environment = gv_edited(arena, *environment, (variable_list){&path, 1, 1});
}

/* These three give the command that is started next, if they can tell. */
static text_list through_conda(struct arena *arena, const char *path, text_list words,
                               variable_list *environment, struct python_command *python)
{
    const char *name = NULL, *prefix = NULL, *root = gv_value(*environment, "MAMBA_ROOT_PREFIX");
    size_t at = 2;
    if (!gv_same(word_at(words, 1), "run")) return (text_list){0};
    for (; at < words.count && *words.at[at] == '-'; at++) {
        const char *flag = words.at[at], *value = strchr(flag, '=');
        if (value) flag = gv_copy_bytes(arena, flag, (size_t)(value++ - flag));
        if (!value &&
            gv_is_among(flag, WORDS("-n", "--name", "-p", "--prefix", "-r", "--root-prefix",
                                    "--cwd", "-a", "--attach", "-e", "--env", "--label")))
            value = word_at(words, ++at);
        if (gv_same(flag, "-n") || gv_same(flag, "--name")) name = value;
        if (gv_same(flag, "-p") || gv_same(flag, "--prefix")) prefix = value;
        if (gv_same(flag, "-r") || gv_same(flag, "--root-prefix")) root = value;
        if (gv_same(flag, "--cwd")) python->folder = value;
    }
    const char *interpreter =
        python_in(arena, prefix || name ? prefix : gv_value(*environment, "CONDA_PREFIX"));
    const char *home = gv_user_folder(arena, *environment, FOLDER_HOME);
    const char *roots[] = {
        gv_ends(name_of(arena, path), "mamba") ? root : NULL,
        gv_folder_of(arena, gv_folder_of(arena, gv_text_or(gv_real_path(arena, path), path))),
        seen_from(arena, home, ".conda"), seen_from(arena, home, "micromamba"),
        seen_from(arena, home, ".local/share/mamba")};
    for (size_t i = 0; name && !interpreter && i < COUNT(roots); i++)
        if (roots[i])
            interpreter = python_in(arena, gv_same(name, "base")
                                               ? roots[i]
                                               : gv_format(arena, "%s/envs/%s", roots[i], name));
    if (interpreter)
        activate(arena, interpreter, environment);
    else
        python->problem = gv_format(
            arena, "the environment that %s starts was not found (name its python with --for)",
            name_of(arena, path));
    return gv_list_from(words, at);
}

static text_list through_uv(struct arena *arena, text_list words, variable_list *variables,
                            struct python_command *python)
{
    const variable_list environment = *variables;
    const struct uv_run run = read_uv(arena, gv_list_from(words, 1), environment);
    text_list next = {0};
    if (!run.command.count) return next;
    python->folder = run.folder;
    const char *first = run.command.at[0], *interpreter = python_of_uv(arena, &run, environment);
    const char *text =
        run.is_script ? gv_leading_text(arena, seen_from(arena, run.folder, first), PROJECT_BYTES)
                      : NULL;
    if (text && strstr(text, "# /// script"))
        python->problem = "uv makes this script an environment of its own as it starts";
    else if (run.on_the_fly)
        python->problem =
            gv_format(arena, "uv makes an environment for %s as it starts", run.on_the_fly);
    else if (!interpreter)
        python->problem = "uv has yet to make the project's environment (`uv sync` does)";
    if (python->problem) return next;

    activate(arena, interpreter, variables);
    if (!run.is_script && !run.is_module) return run.command;
    APPEND(arena, next, interpreter);
    if (run.is_module) APPEND(arena, next, "-m");
    EACH (const char *, word, run.command) APPEND(arena, next, *word);
    return next;
}

static text_list through_script(struct arena *arena, const char *path, const char *text,
                                struct python_command *python)
{
    text_list next = interpreter_words(arena, text);
    /* A relocatable environment has a command in place of the folder. */
    if (next.count && strstr(next.at[0], "$(dirname")) {
        const char *folder = gv_folder_of(arena, gv_text_or(gv_real_path(arena, path), path));
        next.at[0] = gv_text_or(python_in(arena, gv_folder_of(arena, folder)), "");
    }
    if (next.count && is_python(arena, next.at[0]) && gv_is_absolute(next.at[0]) &&
        !gv_quick_file_facts(next.at[0]).exists)
        python->problem =
            gv_format(arena, "the interpreter of %s is gone (%s)", gv_base_name(path), next.at[0]);
    if (next.count) APPEND(arena, next, path);
    return next;
}

struct python_command gv_python_command(struct arena *arena, text_list command,
                                        variable_list environment)
{
    enum { MOST_STEPS = 6 };
    struct python_command python = {0};
    for (int step = 0; step < MOST_STEPS && command.count && !python.problem; step++) {
        command = gv_read_command_line(arena, command, NULL, environment).vetted;
        const char *path = gv_find_executable(arena, command.at[0], gv_value(environment, "PATH"));
        if (!path) break;
        const char *text = gv_leading_text(arena, path, FIRST_LINES_BYTES), *other = NULL;
        bool is_script = gv_starts(text, "#!");
        if (is_script)
            other = strstr(text, "PYENV_ROOT") ? behind_shim(arena, path, environment)
                                               : behind_exec(arena, text);
        text_list next = {0};
        if (other) {
            APPEND(arena, next, other);
            for (size_t i = 1; i < command.count; i++) APPEND(arena, next, command.at[i]);
        } else if (gv_same(name_of(arena, path), "conda") ||
                   gv_ends(name_of(arena, path), "mamba")) {
            next = through_conda(arena, path, command, &environment, &python);
        } else if (starts_another_environment(arena, path)) {
            python.problem =
                gv_format(arena, "%s starts another environment (name its python with --for)",
                          name_of(arena, path));
        } else if (is_python(arena, path) && is_script) {
            python.problem = gv_format(
                arena, "%s is a script that picks an interpreter (name that one instead)", path);
        } else if (is_python(arena, path)) {
            python.interpreter = seen_from(arena, gv_host_current_folder(arena), path);
            python = with_arguments(arena, python, gv_list_from(command, 1));
            python.script = seen_from(arena, python.folder, python.script);
        } else if (is_script) {
            next = through_script(arena, path, text, &python);
        } else if (gv_same(name_of(arena, path), "uv")) {
            next = through_uv(arena, command, &environment, &python);
        } else {
            python.interpreter = python_of_stub(arena, path);
        }
        command = next;
    }
    return python;
}
