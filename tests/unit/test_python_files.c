/* What files say of a Python command: its interpreter, and the packages that it uses. */
#include "folder.h"
#include "program/family.h"

#include <string.h>

#define SITE "env/lib/python3.12/site-packages/"

static void put_environment(struct arena *arena)
{
    put_file(arena, "env/bin/python3.12", "", 0755);
    put_file(arena, "env/pyvenv.cfg", "home = /nowhere\r\n", 0644);
    put_file(arena, SITE "torch/__init__.py", "", 0644);
    put_file(arena, SITE "torch/version.py", "__version__ = '2.9.0'\ncuda = None\nhip = \"6.4\"\n",
             0644);
    put_file(arena, SITE "llama_cpp/__init__.py", "", 0644);
    put_file(arena, SITE "llama_cpp/lib/libggml-base.so", "", 0644);
}

static struct installed installed_for(struct arena *arena, const char *command)
{
    return gv_find_installed(arena, &(struct traits){0}, gv_split(arena, command, ' '),
                             (variable_list){0});
}

static const char *used_by(struct arena *arena, const char *text)
{
    put_file(arena, "app.py", text, 0644);
    const struct installed installed = installed_for(arena, "env/bin/python3.12 app.py");
    text_list names = {0};
    EACH (const struct package, package, installed.packages) APPEND(arena, names, package->name);
    return gv_join(arena, names, " ");
}

static void imports_decide_which_packages_count(void **state)
{
    static const char *const cases[][2] = {
        {"", "llama-cpp-python torch"},
        {"import torch", "torch"},
        {"\xef\xbb\xbf"
         "import os as o, torch.nn as nn\r\n",
         "torch"},
        {"def f():\n\tfrom llama_cpp import (\n Llama)", "llama-cpp-python"},
        {"# import torch\nimport llama_cpp", "llama-cpp-python"},
        {"import torchless, llama_cpp", "llama-cpp-python"},
        {"import llama_cpp; t = importlib.import_module('torch')", "llama-cpp-python torch"},
        {"import llama_cpp\nfrom own import part", "llama-cpp-python torch"},
        {"import llama_cpp\nimport own", "llama-cpp-python"},
    };
    struct arena *arena = *state;
    put_environment(arena);
    put_file(arena, "own/__init__.py", "import own", 0644);
    put_file(arena, "own/part.py", "from .deep import x", 0644);
    put_file(arena, "own/deep.py", "from . import part\nif x: import torch", 0644);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(used_by(arena, cases[i][0]), cases[i][1]);
}

static void all_count_in_a_program_too_large_to_read(void **state)
{
    struct arena *arena = *state;
    put_environment(arena);
    for (int i = 0; i < 60; i++)
        put_file(arena, gv_format(arena, "m%d.py", i), gv_format(arena, "import m%d", i + 1), 0644);
    assert_string_equal(used_by(arena, "import llama_cpp, m50"), "llama-cpp-python");
    assert_string_equal(used_by(arena, "import llama_cpp, m0"), "llama-cpp-python torch");
}

static void a_build_for_rocm_is_told_by_its_version_file(void **state)
{
    put_environment(*state);
    const struct installed installed = installed_for(*state, "env/bin/python3.12 -sm torch");
    assert_int_equal(installed.packages.count, 1);
    assert_string_equal(installed.packages.at->api, "hip");
    assert_true(gv_list_has(installed.checker, "-s"));
}

static void a_script_may_end_anywhere(void **state)
{
    static const char text[] = "#!/bin/sh\n'''exec' \"env/bin/python3.12\" \"$0\" \"$@\"\n' '''\n"
                               "from .. import (a, ); import .; __import__('torch')";
    struct arena *arena = *state;
    put_environment(arena);
    size_t recognised = 0;
    for (size_t size = 0; size < sizeof text; size++) {
        put_file(arena, "tool", gv_copy_bytes(arena, text, size), 0755);
        recognised += installed_for(arena, "./tool").packages.count > 0;
    }
    assert_int_equal(recognised, strlen(strstr(text, " \"$@\"")) + 1);
}

static void what_cannot_be_told_has_a_reason(void **state)
{
    static const char *const cases[][2] = {
        {"./uv run --with=rich app.py", "for --with"},
        {"./uv run -q inline.py", "an environment of its own"},
        {"./shims/python3 app.py", "picks an interpreter"},
        {"./poetry run python app.py", "another environment"},
        {"./moved", "the interpreter of moved is gone"},
    };
    struct arena *arena = *state;
    put_file(arena, "uv", "", 0755);
    put_file(arena, "inline.py", "# /// script\n# ///\n", 0644);
    put_file(arena, "shims/python3", "#!/bin/sh\nexec asdf exec python3", 0755);
    put_file(arena, "poetry", "#!/usr/bin/python3\n", 0755);
    put_file(arena, "moved", "#!/nowhere/bin/python\n", 0755);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_mentions(installed_for(arena, cases[i][0]).problem, cases[i][1]);
    assert_null(installed_for(arena, "./uv pip install torch").problem);
    assert_null(installed_for(arena, "./uv run --python").problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(imports_decide_which_packages_count),
        FOLDER_TEST(all_count_in_a_program_too_large_to_read),
        FOLDER_TEST(a_build_for_rocm_is_told_by_its_version_file),
        FOLDER_TEST(a_script_may_end_anywhere),
        FOLDER_TEST(what_cannot_be_told_has_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
