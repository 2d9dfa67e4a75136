/* Reading executables, ld.so.cache and the names of libraries. */
#include "tree.h"

#include "survey/inventory/ldcache.h"
#include "survey/inventory/names.h"
#include "survey/inventory/paths.h"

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

static void the_library_cache_is_searched_in_the_order_that_ldconfig_gives(void **state)
{
    static const char *const names[] = {"libz10.so",  "libz3.so",  "libzstd.so",   "libz.so.10",
                                        "libz.so.9",  "libz.so.9", "libz.so",      "libcuda.so.1",
                                        "libcuda.so", "libEGL.so", "ld-linux.so.2"};
    char bytes[1024] = "glibc-ld.so.cache1.1";
    bytes[20] = COUNT(names);
    for (uint32_t i = 0, text = 512; i < COUNT(names); i++, text += 32) {
        memcpy(bytes + 48 + (size_t)24 * i, (uint32_t[]){0, text, text}, 12);
        memcpy(bytes + text, names[i], strlen(names[i]) + 1);
    }
    struct ldcache cache = gv_parse_ldcache(bytes, sizeof bytes - 1);
    for (size_t i = 0; i < COUNT(names); i++) {
        text_list paths = gv_ldcache_paths(*state, &cache, names[i]);
        assert_int_equal(paths.count, gv_same(names[i], "libz.so.9") ? 2 : 1);
        assert_string_equal(paths.at[0], names[i]);
    }
    assert_int_equal(gv_ldcache_paths(*state, &cache, "libz.so.8").count, 0);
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
        ARENA_TEST(the_library_cache_is_searched_in_the_order_that_ldconfig_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
