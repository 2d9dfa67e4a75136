/* The parsers of executables and of ld.so.cache, and the search for libraries on each OS. */
#include "made_up.h"

#include "os/file.h"
#include "os/host.h"
#include "survey/inventory.h"
#include "survey/inventory/finder.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

#include <dlfcn.h>
#include <string.h>

static struct binary parse(struct arena *arena, const struct image *image, size_t size)
{
    struct source source = {.bytes = image->bytes, .size = size};
    return gv_parse_binary(arena, &source, true);
}

static void each_format_gives_its_imports(void **state)
{
    const struct {
        struct recipe recipe;
        bool fits;
        const char *imports, *rpath;
    } cases[] = {
        {{FORMAT_ELF, .imports = "a b", .rpath = "x:y"}, true, "a b", "x y"},
        {{FORMAT_ELF, .narrow = true, .imports = "a b", .rpath = "x"}, false, "a b", "x"},
        {{FORMAT_ELF, .foreign = true, .imports = "a"}, false, "a", ""},
        {{FORMAT_ELF, .rpath = "x", .runpath = "y"}, true, "", ""},
        {{FORMAT_PE, .imports = "a b", .delayed = "c"}, true, "a b c", ""},
        {{FORMAT_PE, .narrow = true, .imports = "a"}, false, "a", ""},
        {{FORMAT_MACHO, .imports = "a", .delayed = "b", .rpath = "x:y"}, true, "a b", "x y"},
        {{FORMAT_MACHO, .universal = true, .imports = "a"}, true, "a", ""},
        {{FORMAT_MACHO, .foreign = true, .imports = "a"}, false, "a", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct image *image = make_image(*state, cases[i].recipe);
        struct binary binary = parse(*state, image, image->size);
        assert_int_equal(binary.format, cases[i].recipe.format);
        assert_int_equal(binary.fits, cases[i].fits);
        assert_string_equal(gv_join(*state, binary.imports, " "), cases[i].imports);
        assert_string_equal(gv_join(*state, binary.rpath, " "), cases[i].rpath);
    }
}

static void a_file_cut_short_gives_no_half_name(void **state)
{
    for (enum format format = FORMAT_ELF; format <= FORMAT_MACHO; format++) {
        const struct image *image = make_image(*state, (struct recipe){format, .imports = "whole"});
        for (size_t size = 0; size < image->size; size++) {
            struct binary binary = parse(*state, image, size);
            EACH (const char *, name, binary.imports) assert_string_equal(*name, "whole");
        }
    }
}

static void text_is_found_across_windows(void **state)
{
    struct tree *tree = *state;
    for (int before = WINDOW_BYTES - 8; before <= WINDOW_BYTES; before++) {
        put_text(tree, "~/file", gv_format(tree->arena, "%*sneedle.", before, "n"));
        uint64_t end = (uint64_t)before + strlen("needle");
        assert_true(gv_file_mentions(tree->arena, "file", (struct extent){0, end}, "needle"));
        assert_false(gv_file_mentions(tree->arena, "file", (struct extent){0, end - 1}, "needle"));
    }
}

static void names_lose_their_decoration(void **state)
{
    const char *const cases[][3] = {
        {"/x/libggml-base.so.0.12.0", "ggml-base", NULL},
        {"libggml-1a2b3c4d.so.0", "ggml", NULL},
        {"libggml-cuda-1a2b3c4d-00ff00ff.so", "ggml-cuda", "cuda"},
        {"C:\\x\\GGML-HIP.DLL", "ggml-hip", "hip"},
        {"@rpath/libggml-metal.0.dylib", "ggml-metal", "metal"},
        {"libggml-cpu-armv8.2_1.so", "ggml-cpu-armv8", "cpu"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_string_equal(gv_library_stem(*state, cases[i][0]), cases[i][1]);
        assert_true(gv_same(gv_backend_api(*state, cases[i][1]), cases[i][2]));
    }
}

static void paths_keep_their_links_unless_a_parent_needs_them(void **state)
{
    struct tree *tree = *state;
    put_text(tree, "~/deep/real/file", "");
    put_link(tree, "~/link", "deep/real");
    assert_string_equal(from_tree(tree, gv_full_path(tree->arena, ".//link/./file/")),
                        "~/link/file");
    assert_string_equal(from_tree(tree, gv_full_path(tree->arena, "link/../..x")), "~/deep/..x");
}

static void the_library_cache_is_read_in_both_layouts(void **state)
{
    enum { OLD_BYTES = 32, STRINGS = 48 + 3 * 24 };
    static const char strings[] = "libx.so\0/tuned\0/plain";
    const uint32_t entries[3][6] = {{0, STRINGS, STRINGS + 8, 0, 0, 1U << 30},
                                    {0, STRINGS, STRINGS + 15},
                                    {0, UINT32_MAX, UINT32_MAX}};
    char bytes[OLD_BYTES + STRINGS + sizeof strings + 1] = "ld.so-1.7.0\0\1";
    memcpy(bytes + OLD_BYTES, "glibc-ld.so.cache1.1\3", 21);
    memcpy(bytes + OLD_BYTES + 48, entries, sizeof entries);
    memcpy(bytes + OLD_BYTES + STRINGS, strings, sizeof strings);
    for (size_t start = 0; start <= OLD_BYTES; start += OLD_BYTES) {
        struct ldcache cache = gv_parse_ldcache(bytes + start, sizeof bytes - 1 - start);
        assert_string_equal(gv_join(*state, gv_ldcache_paths(*state, &cache, "libx.so"), " "),
                            "/plain");
        assert_int_equal(gv_ldcache_paths(*state, &cache, "libx.s").count, 0);
    }
    assert_int_equal(gv_parse_ldcache(bytes, OLD_BYTES + 60).count, 0);
}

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
        ARENA_TEST(each_format_gives_its_imports),
        ARENA_TEST(a_file_cut_short_gives_no_half_name),
        TREE_TEST(text_is_found_across_windows),
        ARENA_TEST(names_lose_their_decoration),
        TREE_TEST(paths_keep_their_links_unless_a_parent_needs_them),
        ARENA_TEST(the_library_cache_is_read_in_both_layouts),
        TREE_TEST(rpath_is_inherited_and_beats_the_users_path),
        TREE_TEST(runpath_is_not_inherited_and_follows_the_users_path),
        TREE_TEST(windows_looks_beside_the_program_and_then_on_its_path),
        TREE_TEST(macos_expands_its_three_prefixes),
        ARENA_TEST(the_real_dynamic_loader_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
