/* The search for a program's libraries, as each OS does it. */
#include "tree.h"

#include "os/file.h"
#include "os/host.h"
#include "survey/inventory.h"
#include "survey/inventory/finder.h"
#include "survey/inventory/paths.h"

#include <dlfcn.h>

/* The libraries that a program's process would hold; a missing one shows as its name. */
static const char *loaded_by(struct tree *tree, enum format format, const char *program)
{
    struct finder finder = gv_finder(tree->arena, tree->environment);
    finder.format = format;
    gv_set_program(&finder, in_tree(tree, program));
    gv_follow_imports(&finder, &finder.program);
    text_list paths = {0};
    EACH (const struct library, library, finder.loaded) APPEND(tree->arena, paths, library->path);
    return from_tree(tree, gv_join(tree->arena, paths, " "));
}

static void rpath_is_inherited_and_beats_the_users_path(void **state)
{
    struct tree *tree = *state;
    PUT_BINARY(tree, "~/bin/app", .imports = "liba.so libc.so.6", .rpath = "${ORIGIN}/../lib");
    PUT_BINARY(tree, "~/lib/liba.so", .imports = "libb.so liba.so");
    put_library(tree, "~/lib/libb.so");
    put_library(tree, "~/user/libb.so");
    put_variable(tree, "LD_LIBRARY_PATH", "~/user");
    assert_string_equal(loaded_by(tree, FORMAT_ELF, "~/bin/app"), "~/lib/liba.so ~/lib/libb.so");
    PUT_BINARY(tree, "~/lib/liba.so", .imports = "libb.so", .runpath = "/nowhere");
    assert_string_equal(loaded_by(tree, FORMAT_ELF, "~/bin/app"), "~/lib/liba.so ~/user/libb.so");
}

static void runpath_is_not_inherited_and_follows_the_users_path(void **state)
{
    struct tree *tree = *state;
    PUT_BINARY(tree, "~/app", .imports = "liba.so", .runpath = "$ORIGIN/$LIB");
    PUT_BINARY(tree, "~/lib64/liba.so", .imports = "libb.so");
    put_library(tree, "~/lib64/libb.so");
    assert_string_equal(loaded_by(tree, FORMAT_ELF, "~/app"), "~/lib64/liba.so libb.so");
    PUT_BINARY(tree, "~/32/liba.so", .narrow = true);
    PUT_BINARY(tree, "~/other/liba.so", .foreign = true);
    put_library(tree, "~/user/liba.so");
    put_variable(tree, "LD_LIBRARY_PATH", "~/32;~/other:~/user");
    assert_string_equal(loaded_by(tree, FORMAT_ELF, "~/app"), "~/user/liba.so");
}

static void windows_looks_beside_the_program_and_then_on_its_path(void **state)
{
    struct tree *tree = *state;
    PUT_BINARY(tree, "~/app/a.exe", FORMAT_PE, .imports = "one.dll two.dll KERNEL32.dll");
    PUT_BINARY(tree, "~/app/one.dll", FORMAT_PE, .imports = "TWO.DLL");
    PUT_BINARY(tree, "~/path/one.dll", .format = FORMAT_PE);
    PUT_BINARY(tree, "~/path/two.dll", FORMAT_PE, .imports = "three.dll");
    PUT_BINARY(tree, "~/path/three.dll", .format = FORMAT_PE);
    PUT_BINARY(tree, "~/app/three.dll", .format = FORMAT_PE);
    put_variable(tree, gv_os_names.library_path, "~/path");
    assert_string_equal(loaded_by(tree, FORMAT_PE, "~/app/a.exe"),
                        "~/app/one.dll ~/path/two.dll ~/app/three.dll");
}

static void macos_expands_its_three_prefixes(void **state)
{
    struct tree *tree = *state;
    PUT_BINARY(tree, "~/bin/app", FORMAT_MACHO, .universal = true, .rpath = "@loader_path/../lib",
               .imports = "@rpath/liba.dylib /usr/lib/libSystem.B.dylib");
    PUT_BINARY(tree, "~/lib/liba.dylib", FORMAT_MACHO,
               .imports =
                   "@rpath/libb.dylib @loader_path/x/libd.dylib @executable_path/libe.dylib");
    PUT_BINARY(tree, "~/lib/libb.dylib", .format = FORMAT_MACHO);
    PUT_BINARY(tree, "~/lib/x/libd.dylib", .format = FORMAT_MACHO);
    PUT_BINARY(tree, "~/bin/libe.dylib", .format = FORMAT_MACHO);
    assert_string_equal(loaded_by(tree, FORMAT_MACHO, "~/bin/app"),
                        "~/lib/liba.dylib ~/lib/libb.dylib ~/lib/x/libd.dylib ~/bin/libe.dylib");
}

static void the_real_dynamic_loader_agrees(void **state)
{
    struct arena *arena = *state;
    struct program program = {0};
    text_list paths = gv_imported_libraries(arena, &program, gv_host_environment(arena),
                                            gv_host_executable(arena));
    Dl_info cmocka;
    assert_true(dladdr(dlsym(RTLD_NEXT, "_cmocka_run_group_tests"), &cmocka));
    bool found = false;
    EACH (const char *, path, paths) found |= gv_same_file(arena, *path, cmocka.dli_fname);
    assert_true(found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(rpath_is_inherited_and_beats_the_users_path),
        TREE_TEST(runpath_is_not_inherited_and_follows_the_users_path),
        TREE_TEST(windows_looks_beside_the_program_and_then_on_its_path),
        TREE_TEST(macos_expands_its_three_prefixes),
        ARENA_TEST(the_real_dynamic_loader_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
