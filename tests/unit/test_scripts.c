/* What gpuvet makes of a start script's variables. */
#include "program/script.h"
#include "tree.h"

#include <string.h>

/* "X=1" and "-X" are sure edits, "X?" is an unsure one, and "<...>" may set anything. */
static const char *reading_of(struct tree *tree, const char *text)
{
    struct arena *arena = tree->arena;
    put_text(tree, "start.sh", text);
    variable_list environment = {0};
    gv_set(arena, &environment, "OLD", "old");
    text_list words = gv_split(arena, "./start.sh", ' '), parts = {0};
    struct command_line line = gv_read_command_line(arena, words, "/bin/prog", environment);
    struct script script = gv_read_script(arena, &line, environment);
    EACH (const struct variable, edit, script.sure)
        APPEND(arena, parts,
               edit->value ? gv_format(arena, "%s=%s", edit->name, edit->value)
                           : gv_format(arena, "-%s", edit->name));
    EACH (const char *, name, script.unsure) APPEND(arena, parts, gv_format(arena, "%s?", *name));
    if (script.unread) APPEND(arena, parts, gv_format(arena, "<%s>", script.unread));
    return gv_join(arena, parts, " ");
}

static void only_plain_assignments_are_sure(void **state)
{
    static const char *const cases[][2] = {
        {"export X=1\nprog", "X=1"},
        {"X=1; export X; exec prog -a", "X=1"},
        {"X=1 prog", "X=1"},
        {"exec env -u OLD X=1 nice prog", "-OLD X=1"},
        {"export X='a b' Y=\"c\\\"$OLD\"d\\ e # why\nprog", "X=a b Y=c\"oldd e"},
        {"D=/opt; export X=${D}/lib:$X; prog", "X=/opt/lib:"},
        {"export X=/a${X:+:$X} OLD=/b${OLD:+:$OLD}; prog", "OLD=/b:old X=/a"},
        {"export X=${X:-1}; prog", "X=1"},
        {"set -ea\nX=1\nset +a\nY=2\nprog", "X=1"},
        {"OLD=2; prog", "OLD=2"},
        {"unset OLD; prog", "-OLD"},
        {"declare -x X=1; prog", "X=1"},
        {"cd /tmp && export X=1 &&\n prog", "X=1"},
        {"export X=1; export X=2; prog", "X=2"},
        {"export X=1; prog >log 2>&1 &\nexport X=2; curl", "X=1"},
        {"if a; then\n export X=1\n prog\nfi", "X=1"},
        {"export X=1\nwhile :; do prog | tee log; done", "X=1"},
        {"X=1 \\\n prog", "X=1"},
        {"setup\nB=/bin/prog\nexport X=1\n\"$B\" \"$@\"", "X=1"},
        {"case $1 in a|b) true;; *) exit;; esac; export X=1; prog", "X=1"},
        {"f() { true; }\nfunction g { true; }\nA=(1 2)\nexport X=1; prog", "X=1"},
        {"[ -x prog ] || { echo \"it's missing\"; exit 1; }\nexport X=1; prog", "X=1"},
        {". ./vars.sh; prog", "X=1"},
        {"export Y=2; exec sh ./inner.sh", "X=1 Y=2"},
        {"bash -euo pipefail -c 'X=1 prog'", "X=1"},
        {"if a; then export OLD=old; fi; prog", "OLD=old"},
        {"mkdir a; export X=1; server", "X=1"},
        {"X=1; prog", ""},
        {"# export X=1\nprog", ""},
        {"prog; export X=1", ""},
        {"echo export X=1; prog", ""},
        {"if a; then export X=1; fi; prog", "X?"},
        {"a && export X=1\nprog", "X?"},
        {"a || export X=1 && prog", "X?"},
        {"if a; then export X=1; else prog; fi", "X?"},
        {"case $1 in a) export X=1;; b) prog;; esac", "X?"},
        {"export X=$(detect); prog", "X?"},
        {"export X=`detect`; prog", "X?"},
        {"export X=$1; prog", "X?"},
        {"export X=$UID; prog", "X?"},
        {"export X=${OLD%d}; prog", "X?"},
        {"(export X=1); prog", "X?"},
        {"export X=1 | cat; prog", "X?"},
        {"X=1 prog; X=2 prog", "X?"},
        {"prog; export X=1; prog", "X?"},
        {"f() { prog; }; export X=1; f", "X?"},
        {"f() { export X=1; }; export X=2; f; prog", "X?"},
        {"for X in 1 2; do export X; prog; done", "X?"},
        {"read X; export X; prog", "X?"},
        {": ${X:=1}; export X; prog", "X?"},
        {"export X=./lib; cd sub; prog", "X?"},
        {"cat <<EOF\nexport X=1\nEOF\nprog", "X?"},
        {"docker run -e X=1 prog", "X?"},
        {"python3 run.py", "X?"},
        {"./python3.12 run.py", "X?"},
        {"./other", "A? B? C? D? E?"},
        {"D=1; sh -c 'X=$D prog'", "X?"},
        {"sh ./vars.sh; prog", "X?"},
        {"export X=1; X+=2; prog", "X?"},
        {"eval \"$(tool)\"; prog", "<eval>"},
        {". \"$HERE/env.sh\"; prog", "<\"$HERE/env.sh\">"},
        {"export $(cat .env); prog", "<export $(cat .env)>"},
        {"cd sub; exec ./other.sh", "<./other.sh>"},
        {"\"$HERE/other.sh\"", "<\"$HERE/other.sh\">"},
        {"export X=1 Y=$X; prog", "X=1 Y?"},
        {"unset OLD; OLD=2; prog", "OLD?"},
        {"X=1 setup; X=2; prog", "X?"},
        {"while :; do export X=a$X; prog; done", "X?"},
        {"a && set -a; X=1; prog", "<set -a>"},
        {"env -i prog", "<env -i>"},
        {"echo 'open", "<./start.sh>"},
        {". ./start.sh", "<./start.sh>"},
        {"export X=1; eval a; prog", "X? <eval>"},
        {"export X=1; gpuvet run -- prog", ""},
    };
    struct tree *tree = *state;
    put_text(tree, "vars.sh", "export X=1\n");
    put_text(tree, "inner.sh", "X=1 prog\n");
    put_text(tree, "run.py", "os.environ['X'] = '1'\nCOUNT = 2\n");
    put_text(tree, "python3.12", "#!/bin/sh\nexec pyenv exec python3 \"$@\"\n");
    put_text(tree, "other",
             "#!/bin/other\nprocess.env.A = '1'\nset -gx B 1\nsetenv C $N\n"
             "env.update({\"D\": \"1\"})\nsetEnv(\"E\", \"1\")\nif env.F == 1: print(\"G\")\n");
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *reading = reading_of(tree, cases[i][0]);
        if (gv_same(reading, cases[i][1])) continue;
        print_error("%s\n  gives \"%s\", not \"%s\"\n", cases[i][0], reading, cases[i][1]);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static const char *repeated(struct arena *arena, const char *text, size_t count)
{
    text_list parts = {0};
    while (count--) APPEND(arena, parts, text);
    return gv_join(arena, parts, "");
}

static void scripts_past_the_limits_are_unsure(void **state)
{
    struct tree *tree = *state;
    struct arena *arena = tree->arena;
    const char *doubling = gv_format(arena, "export X=a\n%sprog", repeated(arena, "X=$X$X\n", 60));
    assert_string_equal(reading_of(tree, doubling), "X?");
    const char *const parts[] = {"$(", "( ", "${X:-", "# a long comment\n"};
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_string_equal(reading_of(tree, repeated(arena, parts[i], 9000)), "<./start.sh>");
}

/* Every prefix of a script ends in the middle of something. */
static void a_script_may_end_anywhere(void **state)
{
    struct tree *tree = *state;
    const char *text =
        "a <<-'E' && X=\"${Y:+\\$(b `c`)}\\\n\" d 2>&1 |\n\tE\ne; set -o\nexport X=1; prog";
    for (size_t size = 0; size < strlen(text) - strlen("1; prog"); size++)
        assert_null(strstr(reading_of(tree, gv_copy_bytes(tree->arena, text, size)), "X=1"));
    assert_string_equal(reading_of(tree, text), "X=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(only_plain_assignments_are_sure),
        TREE_TEST(scripts_past_the_limits_are_unsure),
        TREE_TEST(a_script_may_end_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
