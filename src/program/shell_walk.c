#include "program/shell_walk.h"

#include "os/file.h"
#include "program/family.h"
#include "program/launchers.h"
#include "program/shell_syntax.h"

#include <string.h>

enum {
    LONGEST_SCRIPT = 64 * 1024,
    MOST_SCRIPTS = 16,
    MOST_STARTS = 32,
    MOST_VARIABLES = 256,
    EXPANSION_ROOM = 1024 * 1024,
    LEADING_WORDS = 5, /* a script may follow an unknown launcher and its options */
};

/* The commands that seem to start the program count; where none does, all commands count. */
enum starts { LIKELY_STARTS, ALL_STARTS, KINDS_OF_STARTS };

/* What a command gets of a variable. */
struct effect {
    enum { INHERITED, EDITED, UNSURE } kind;
    const char *value;
};

struct shell_variable {
    const char *name, *value;
    bool is_known, is_exported, yields;
    bool differs;        /* some value of it may not be the inherited one */
    bool is_fickle;      /* a function or a loop may change it at any time */
    bool may_be_local;   /* its export may have been passed over, or undone */
    size_t depth;        /* the value holds while that many blocks stay open */
    size_t export_depth; /* and so does the export */
    size_t batch;
    struct effect so_far[KINDS_OF_STARTS];
};

struct walk {
    struct arena *arena;
    const char *program;
    variable_list environment;
    struct expander expander;
    LIST(struct shell_variable) variables;
    size_t starts[KINDS_OF_STARTS];
    bool starts_later[KINDS_OF_STARTS];
    size_t depth, shell_depth; /* of the command, and of the shell that it is in */
    /* The operands of `export` or `env` are a batch: all are expanded before any is assigned. */
    size_t batch, batches;
    struct export_all {
        bool is_on, was_on; /* now, and outside the block that changed it */
        size_t depth;
    } export_all; /* `set -a` */
    bool runs_later, is_apart, has_moved, is_activating;
    const char *folder, *activated; /* guesses: where it has moved, and an environment's bin */
    struct walk_result result;
};

/* `words` has a space before and after each. */
static bool is_one_of(const char *word, const char *words)
{
    size_t size = word ? strlen(word) : 0;
    for (const char *at = words; size && (at = strstr(at + 1, word)) != NULL;)
        if (at[-1] == ' ' && at[size] == ' ') return true;
    return false;
}

/* ---- Variables ---- */

static struct shell_variable *find_variable(const struct walk *walk, const char *name)
{
    EACH (struct shell_variable, variable, walk->variables)
        if (gv_same(variable->name, name)) return variable;
    return NULL;
}

static bool look_up(void *user, const char *name, const char **value)
{
    const struct walk *walk = user;
    const struct shell_variable *variable = find_variable(walk, name);
    *value = variable ? variable->value : gv_value(walk->environment, name);
    if (!variable) return !walk->result.unread && !(walk->has_moved && gv_ends(name, "PWD"));
    bool is_inherited = variable->is_exported && !variable->may_be_local;
    return variable->is_known && (is_inherited || variable->depth >= walk->shell_depth) &&
           (!walk->batch || variable->batch != walk->batch);
}

static void give_up_on(struct walk *walk, const char *unread)
{
    walk->result.unread = gv_text_or(walk->result.unread, unread);
    EACH (struct shell_variable, variable, walk->variables) variable->is_known = false;
}

static void leave_blocks(struct walk *walk, size_t depth)
{
    EACH (struct shell_variable, variable, walk->variables) {
        variable->is_known &= variable->depth <= depth;
        variable->may_be_local |= variable->export_depth > depth;
    }
    struct export_all *all = &walk->export_all;
    if (all->depth > depth && all->is_on != all->was_on) {
        give_up_on(walk, "set -a");
        *all = (struct export_all){0};
    }
    walk->depth = depth;
}

static void settle_export(const struct walk *walk, struct shell_variable *fresh,
                          const struct shell_variable *old)
{
    bool is_told = fresh->is_exported || (walk->export_all.is_on && !fresh->may_be_local);
    bool was_exported = old ? old->is_exported : gv_value(walk->environment, fresh->name) != NULL;
    bool was_doubtful = old && old->may_be_local;
    fresh->is_exported = is_told || was_exported;
    fresh->may_be_local |= is_told ? walk->is_apart : was_doubtful;
    if (is_told && (!was_exported || was_doubtful))
        fresh->export_depth = walk->depth;
    else if (old)
        fresh->export_depth = old->export_depth;
}

static void assign(struct walk *walk, struct shell_variable fresh)
{
    struct shell_variable *old = find_variable(walk, fresh.name);
    settle_export(walk, &fresh, old);
    fresh.batch = walk->batch;
    fresh.differs = (old && old->differs) || !fresh.is_known ||
                    !gv_same(fresh.value, gv_value(walk->environment, fresh.name));
    fresh.is_fickle = walk->runs_later || (old && old->is_fickle);
    fresh.is_known &= !walk->is_apart && (walk->runs_later || !fresh.is_fickle);
    fresh.depth = walk->depth;
    /* A start in a function or a loop may yet see this value. */
    for (size_t kind = 0; kind < KINDS_OF_STARTS; kind++) {
        if (old) fresh.so_far[kind] = old->so_far[kind];
        if (walk->starts_later[kind] && fresh.is_exported) fresh.so_far[kind].kind = UNSURE;
    }
    if (old) {
        *old = fresh;
    } else if (walk->variables.count < MOST_VARIABLES) {
        APPEND(walk->arena, walk->variables, fresh);
    } else {
        give_up_on(walk, "its many variables");
    }
}

static void assign_unknown(struct walk *walk, const char *word)
{
    const char *name = gv_copy_bytes(walk->arena, word, gv_name_length(word));
    if (*name) assign(walk, (struct shell_variable){.name = name});
}

static bool is_assignment(const char *word)
{
    const char *sign = word + gv_name_length(word);
    return sign > word && (*sign == '=' || gv_starts(sign, "+="));
}

/* NAME=VALUE, or only NAME. */
static void read_assignment(struct walk *walk, const char *word, bool exports)
{
    struct arena *arena = walk->arena;
    const char *sign = word + gv_name_length(word);
    struct shell_variable fresh = {.name = gv_copy_bytes(arena, word, (size_t)(sign - word)),
                                   .is_exported = exports};
    const struct shell_variable *old = find_variable(walk, fresh.name);
    if (*sign == '=') {
        fresh.value = gv_expand_word(&walk->expander, sign + 1, fresh.name);
        fresh.is_known = fresh.value && !(walk->runs_later && strchr(sign, '$'));
        const char *value = sign + 1 + (sign[1] == '"');
        fresh.yields = gv_starts(value, gv_format(arena, "${%s:-", fresh.name)) ||
                       gv_starts(value, gv_format(arena, "${%s-", fresh.name));
    } else if (!*sign) {
        fresh.is_known = look_up(walk, fresh.name, &fresh.value);
        fresh.yields = true;
    }
    fresh.yields &= !old || old->yields;
    assign(walk, fresh);
}

static void unset(struct walk *walk, const char *name)
{
    if (name)
        assign(walk, (struct shell_variable){.name = name, .is_known = true, .may_be_local = true});
}

static bool may_be_relative_path(const struct shell_variable *variable)
{
    const char *part = variable->value;
    for (size_t size = 0; part && *part; part += size + (part[size] != '\0')) {
        size = strcspn(part, ":");
        if (size && *part != '/' &&
            (*part == '.' || memchr(part, '/', size) || gv_ends(variable->name, "PATH") ||
             gv_ends(variable->name, "FILES")))
            return true;
    }
    return false;
}

static void note_start(struct walk *walk, enum starts kind)
{
    EACH (struct shell_variable, variable, walk->variables) {
        struct effect now = {INHERITED, NULL}, *so_far = &variable->so_far[kind];
        bool is_sure = variable->is_known && !(variable->may_be_local && variable->value) &&
                       !(walk->has_moved && may_be_relative_path(variable));
        if (variable->is_exported)
            now = (struct effect){is_sure ? EDITED : UNSURE, variable->value};
        if (walk->starts[kind] && (now.kind != so_far->kind || !gv_same(now.value, so_far->value)))
            now.kind = UNSURE;
        *so_far = now;
    }
    walk->starts[kind]++;
    walk->starts_later[kind] |= walk->runs_later;
}

/* ---- Scripts ---- */

static void walk_simple_command(struct walk *walk, text_list words, size_t reach);

static void walk_text(struct walk *walk, const char *text, const char *name)
{
    shell_command_list commands = {0};
    bool fits = walk->result.texts.count < MOST_SCRIPTS && strlen(text) <= LONGEST_SCRIPT;
    if (fits) APPEND(walk->arena, walk->result.texts, text);
    if (!fits || !gv_parse_shell(walk->arena, text, &commands)) give_up_on(walk, name);
    size_t depth = walk->depth;
    bool runs_later = walk->runs_later;
    EACH (const struct shell_command, command, commands) {
        leave_blocks(walk, depth + command->shared);
        walk->depth = depth + command->depth;
        walk->runs_later = runs_later || command->runs_later;
        walk->is_apart = command->is_apart;
        walk_simple_command(walk, command->words, 0);
    }
    walk->runs_later = runs_later;
    leave_blocks(walk, depth);
}

static void walk_new_shell(struct walk *walk, const char *text, const char *name)
{
    size_t shell_depth = walk->shell_depth;
    struct export_all export_all = walk->export_all;
    walk->shell_depth = walk->depth;
    walk->export_all = (struct export_all){0};
    walk_text(walk, text, name);
    walk->shell_depth = shell_depth;
    walk->export_all = export_all;
}

/* NULL unless gpuvet and the script mean the same regular file by it, and that is short. */
static const char *read_script(struct walk *walk, const char *path)
{
    const char *text = NULL;
    size_t size = 0;
    bool is_there = path && (!walk->has_moved || gv_is_absolute(path)) &&
                    walk->result.texts.count < MOST_SCRIPTS && gv_file_facts(path).is_regular;
    return is_there && !gv_read_file(walk->arena, path, LONGEST_SCRIPT, &text, &size) ? text : NULL;
}

bool gv_is_shell(const char *word)
{
    return is_one_of(gv_base_name(word), " ash bash dash ksh sh zsh ");
}

enum language { NO_SCRIPT, SH, OTHER_LANGUAGE };

static enum language language_of(struct arena *arena, const char *path)
{
    char start[64] = "";
    uint64_t size = 0;
    struct open_file *file = path ? gv_open_file(arena, path, &size) : NULL;
    if (!file) return gv_matches(path, "*.sh") ? SH : NO_SCRIPT;
    gv_read_part(file, 0, start, size < sizeof start ? (size_t)size : sizeof start - 1);
    gv_close_file(file);
    if (gv_starts(start, "#!")) {
        start[strcspn(start, "\n")] = '\0';
        text_list words = gv_split_any(arena, start, " \t\r");
        EACH (const char *, word, words)
            if (gv_is_shell(*word)) return SH;
        return OTHER_LANGUAGE;
    }
    if (gv_matches(path, "*.sh")) return SH;
    bool is_other =
        gv_matches(path, "*.bat") || gv_matches(path, "*.cmd") || gv_matches(path, "*.py");
    return is_other ? OTHER_LANGUAGE : NO_SCRIPT;
}

/* Gives whether the commands in the file have been walked. */
static bool walk_file(struct walk *walk, const char *name, const char *path, enum language language)
{
    if (language == NO_SCRIPT) return false;
    walk->result.first_file = gv_text_or(walk->result.first_file, name);
    const char *text = read_script(walk, path);
    if (text && language == SH) walk_new_shell(walk, text, name);
    if (text && language != SH) APPEND(walk->arena, walk->result.texts, text);
    if (!text && language == SH) give_up_on(walk, name);
    return text && language == SH;
}

/* ---- Commands ---- */

static const char *value_at(struct walk *walk, text_list words, size_t at)
{
    return at < words.count ? gv_expand_word(&walk->expander, words.at[at], NULL) : NULL;
}

/* `SHELL [OPTION...] FILE` or `SHELL -c TEXT`, from the word after the shell. */
static bool walk_shell(struct walk *walk, text_list words, size_t at)
{
    bool takes_text = false;
    const char *word = NULL;
    for (; (word = value_at(walk, words, at)) != NULL && *word == '-'; at++) {
        takes_text |= word[1] != '-' && strchr(word, 'c');
        at += word[1] != '-' && gv_ends(word, "o");
    }
    if (!word && at < words.count) give_up_on(walk, words.at[at]);
    if (!word) return false;
    if (!takes_text) return walk_file(walk, word, word, SH);
    walk_new_shell(walk, word, "its -c text");
    return true;
}

static bool names_program(const struct walk *walk, const char *word)
{
    return walk->program && gv_same(gv_base_name(word), walk->program);
}

/* Passes over launchers and up to `reach` other words. Gives whether a script was behind them. */
static bool walk_launch(struct walk *walk, text_list words, size_t at, size_t reach)
{
    const char *launcher = NULL, *search_path = NULL;
    look_up(walk, "PATH", &search_path);
    for (; at < words.count; at++) {
        const char *word = value_at(walk, words, at);
        bool is_env = gv_same(launcher, "env");
        if (is_env && is_assignment(words.at[at])) {
            read_assignment(walk, words.at[at], true);
        } else if (is_env && gv_same(word, "-u")) {
            unset(walk, value_at(walk, words, ++at));
        } else if (is_env && word && *word == '-' && !gv_same(word, "--")) {
            give_up_on(walk, gv_format(walk->arena, "env %s", word));
        } else if (!word || names_program(walk, word)) {
            if (!word && (gv_ends(words.at[at], ".sh") || gv_ends(words.at[at], ".sh\"")))
                give_up_on(walk, words.at[at]);
            break;
        } else if (gv_same(word, "exec") || gv_is_launcher(word)) {
            launcher = gv_base_name(word);
            walk->batch = gv_same(launcher, "env") ? ++walk->batches : 0;
        } else if (gv_is_shell(word)) {
            return walk_shell(walk, words, at + 1);
        } else {
            /* Of the programs that a script finds in PATH, many are scripts, and few matter. */
            const char *path = gv_launched_file(walk->arena, word, search_path);
            const char *file = walk->result.texts.count || !path ? word : path;
            /* Where python is itself a script, as under pyenv, the user's file is what counts. */
            if (gv_starts(gv_base_name(word), "python") &&
                gv_ends(value_at(walk, words, at + 1), ".py"))
                reach = at + 1;
            else if (walk_file(walk, word, file, language_of(walk->arena, file)))
                return true;
            if (at >= reach && (path || !launcher)) break;
            if (strchr(word, '=') && walk->result.texts.count < MOST_SCRIPTS)
                APPEND(walk->arena, walk->result.texts, word);
        }
    }
    return false;
}

/* A folder that only a shell could tell is as a rule the script's own. The path need not exist. */
static const char *likely_path(struct walk *walk, const char *written)
{
    struct arena *arena = walk->arena;
    const char *rest = gv_expand_word(&walk->expander, written, NULL), *folder = walk->folder;
    if (rest)
        return !folder || gv_is_absolute(rest) ? rest : gv_format(arena, "%s/%s", folder, rest);
    rest = gv_join(arena, gv_split_any(arena, written, "\"'"), "");
    const char *script = walk->result.first_file, *path = gv_value(walk->environment, "PATH");
    if (script)
        script = gv_real_path(arena, gv_text_or(gv_launched_file(arena, script, path), script));
    folder = gv_starts(rest, "~") ? gv_value(walk->environment, "HOME")
             : script             ? gv_folder_of(arena, script)
                                  : ".";
    for (const char *sign; rest && (sign = strpbrk(rest, "$`~)}")) != NULL;)
        rest = strchr(sign, '/');
    return gv_format(arena, "%s%s", gv_text_or(folder, "."), gv_text_or(rest, ""));
}

/* The same for a command's name, which PATH may lead to. */
static const char *likely_command(struct walk *walk, const char *written)
{
    const char *word = gv_expand_word(&walk->expander, written, NULL),
               *name = strrchr(written, ' ');
    if (word && !strchr(word, '/')) return word;
    if (word || !name || strchr(name, '/') || !strstr(written, "$("))
        return likely_path(walk, written);
    return gv_copy_bytes(walk->arena, name + 1, strcspn(name + 1, ")")); /* $(which NAME) */
}

static const char *likely_search_path(struct walk *walk)
{
    const char *path = NULL;
    if (walk->activated)
        return gv_format(walk->arena, "%s:%s", walk->activated,
                         gv_text_or(gv_value(walk->environment, "PATH"), ""));
    return look_up(walk, "PATH", &path) ? path : "/nonexistent";
}

static void note_command(struct walk *walk, text_list words, size_t first)
{
    if (walk->is_activating) return;
    struct started started = {.search_path = likely_search_path(walk)};
    for (size_t i = first; i < words.count && walk->result.started.count < MOST_STARTS; i++) {
        const char *word = value_at(walk, words, i), *written = words.at[i];
        if (!started.words.count && gv_same(word, "exec")) continue;
        if (word ? gv_ends(word, ".py") : strstr(written, ".py") != NULL)
            word = likely_path(walk, written);
        else if (!started.words.count || (strchr(written, '/') && !is_assignment(written)))
            word = likely_command(walk, written);
        if (word) APPEND(walk->arena, started.words, word);
    }
    if (walk->result.started.count <= MOST_STARTS)
        APPEND(walk->arena, walk->result.started, started);
}

static void note_server(struct walk *walk, text_list words, size_t first)
{
    struct walk_result *result = &walk->result;
    for (size_t i = first; i + 1 < words.count && (!result->server || result->hands_on); i++) {
        const char *word = value_at(walk, words, i), *file = NULL;
        if (!word || gv_is_server(word, NULL)) word = likely_command(walk, words.at[i]);
        if (gv_is_server(word, NULL)) {
            const char *path = gv_value(walk->environment, "PATH");
            look_up(walk, "PATH", &path);
            file = gv_launched_file(walk->arena, word, path);
        }
        const char *action = file ? value_at(walk, words, i + 1) : NULL;
        if (!file || (action && !gv_is_server(file, action))) continue;
        result->server = gv_text_or(result->server, file);
        result->hands_on = strchr(words.at[i + 1], '@') || strchr(words.at[i + 1], '*');
    }
}

static void walk_start(struct walk *walk, text_list words, size_t first, size_t reach)
{
    size_t depth = walk->depth++;
    walk->is_apart = false;
    for (size_t i = 0; i < first; i++) read_assignment(walk, words.at[i], true);
    if (!walk_launch(walk, words, first, reach)) {
        bool is_likely = false;
        for (size_t i = first; i < words.count; i++) {
            const char *word = value_at(walk, words, i);
            is_likely |= word ? names_program(walk, word) ||
                                    (i == first && gv_same(word, "exec") && i + 1 < words.count)
                              : i == first || (walk->program && strstr(words.at[i], walk->program));
        }
        if (is_likely) note_start(walk, LIKELY_STARTS);
        note_start(walk, ALL_STARTS);
        note_command(walk, words, first);
    }
    note_server(walk, words, first);
    leave_blocks(walk, depth);
}

static void read_declaration(struct walk *walk, text_list words, size_t first, bool exports)
{
    walk->batch = ++walk->batches;
    for (size_t i = first + 1; i < words.count; i++) {
        const char *word = words.at[i];
        if (*word == '-' && !gv_same(word, "-n"))
            exports |= strchr(word, 'x') != NULL;
        else if (is_assignment(word) || gv_is_variable_name(word))
            read_assignment(walk, word, exports);
        else
            give_up_on(walk, gv_format(walk->arena, "%s %s", words.at[first], word));
    }
}

static void read_shell_options(struct walk *walk, text_list words, size_t first)
{
    for (size_t i = first + 1; i < words.count && strchr("+-", *words.at[i]); i++) {
        const char *word = words.at[i];
        if (gv_same(word, "--")) return;
        bool is_long = gv_ends(word, "o") && ++i < words.count;
        if (!strchr(word, 'a') && !(is_long && gv_same(words.at[i], "allexport"))) continue;
        if (walk->starts_later[ALL_STARTS]) give_up_on(walk, "set -a");
        struct export_all *all = &walk->export_all;
        *all = (struct export_all){
            *word == '-', all->depth == walk->depth ? all->was_on : all->is_on, walk->depth};
    }
}

static void walk_sourced(struct walk *walk, text_list words, size_t at)
{
    const char *text = read_script(walk, value_at(walk, words, at));
    const char *path = at < words.count ? likely_path(walk, words.at[at]) : NULL;
    bool was_activating = walk->is_activating;
    /* conda's is given the name of an environment. */
    if (gv_ends(path, "bin/activate") && at + 1 == words.count) {
        walk->activated = gv_real_path(walk->arena, gv_folder_of(walk->arena, path));
        walk->is_activating = true;
    }
    if (text)
        walk_text(walk, text, words.at[at]);
    else if (at < words.count)
        give_up_on(walk, words.at[at]);
    walk->is_activating = was_activating;
}

/* ${NAME:=WORD} assigns wherever it stands. */
static void read_side_effects(struct walk *walk, const char *word)
{
    for (const char *at = word; (at = strstr(at, "${")) != NULL;) {
        at += 2;
        const char *sign = at + gv_name_length(at);
        if (sign[*sign == ':'] == '=') assign_unknown(walk, at);
    }
}

static void walk_simple_command(struct walk *walk, text_list words, size_t reach)
{
    static const char bystanders[] =
        " : [ [[ case cat chmod cp date echo exit false grep kill killall ln mkdir mv pkill printf "
        "return rm shift sleep tee test touch trap true type ulimit umask wait which ";
    walk->batch = 0;
    EACH (const char *, word, words) read_side_effects(walk, *word);
    size_t first = 0;
    while (first < words.count && is_assignment(words.at[first])) first++;
    const char *name = first < words.count ? words.at[first] : NULL;
    if (first == words.count) {
        EACH (const char *, word, words) read_assignment(walk, *word, false);
    } else if (is_one_of(name, " declare export local readonly typeset ")) {
        read_declaration(walk, words, first, gv_same(name, "export"));
    } else if (gv_same(name, "unset")) {
        while (++first < words.count) unset(walk, value_at(walk, words, first));
    } else if (gv_same(name, "read")) {
        while (++first < words.count) assign_unknown(walk, words.at[first]);
    } else if (gv_same(name, "for")) {
        if (first + 1 < words.count) assign_unknown(walk, words.at[first + 1]);
    } else if (gv_same(name, "set")) {
        read_shell_options(walk, words, first);
    } else if (is_one_of(name, " . source ")) {
        walk_sourced(walk, words, first + 1);
    } else if (is_one_of(name, " conda eval module ")) {
        if (!walk->is_activating) walk->activated = NULL;
        give_up_on(walk, name);
    } else if (is_one_of(name, " cd pushd ")) {
        if (first + 1 < words.count) walk->folder = likely_path(walk, words.at[words.count - 1]);
        walk->has_moved = true;
    } else if (!is_one_of(name, bystanders) &&
               !(gv_same(name, "command") && gv_same(value_at(walk, words, first + 1), "-v"))) {
        walk_start(walk, words, first, reach);
    }
}

struct walk_result gv_walk_command(struct arena *arena, text_list command, const char *program,
                                   variable_list environment)
{
    struct walk walk = {
        .arena = arena, .program = gv_base_name(program), .environment = environment};
    walk.expander = (struct expander){arena, look_up, &walk, EXPANSION_ROOM};
    text_list words = {0};
    EACH (const char *, word, command) APPEND(arena, words, gv_quote_word(arena, *word));
    walk_start(&walk, words, 0, program ? LEADING_WORDS - 1 : 0);

    enum starts kind = walk.starts[LIKELY_STARTS] ? LIKELY_STARTS : ALL_STARTS;
    struct walk_result result = walk.result;
    EACH (const struct shell_variable, variable, walk.variables) {
        struct effect effect = variable->so_far[kind];
        if (effect.kind == UNSURE && !variable->differs && !variable->may_be_local)
            effect = (struct effect){EDITED, variable->value};
        APPEND(arena, result.assigned, variable->name);
        if (effect.kind == UNSURE) APPEND(arena, result.unsure, variable->name);
        if (effect.kind != EDITED) continue;
        gv_set(arena, &result.sure, variable->name, effect.value);
        if (variable->yields) APPEND(arena, result.yielding, variable->name);
    }
    return result;
}
