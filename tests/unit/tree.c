#include "tree.h"

#include "folder.h"
#include "os/file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int make_tree(void **state)
{
    if (enter_folder(state)) return -1;
    struct tree *tree = NEW(*state, struct tree);
    if (!tree) return -1;
    *tree = (struct tree){.arena = *state, .root = gv_real_path(*state, ".")};
    *state = tree;
    return 0;
}

int remove_tree(void **state)
{
    *state = ((struct tree *)*state)->arena;
    return leave_folder(state);
}

const char *in_tree(struct tree *tree, const char *text)
{
    return text ? gv_join(tree->arena, gv_split(tree->arena, text, '~'), tree->root) : NULL;
}

const char *from_tree(struct tree *tree, const char *text)
{
    const char *at = text ? strstr(text, tree->root) : NULL;
    if (!at) return gv_text_or(text, "");
    return gv_format(tree->arena, "%.*s~%s", (int)(at - text), text,
                     from_tree(tree, at + strlen(tree->root)));
}

static const char *prepared(struct tree *tree, const char *path)
{
    path = in_tree(tree, path);
    assert_null(gv_make_folder(tree->arena, gv_folder_of(tree->arena, path)));
    return path;
}

void put_text(struct tree *tree, const char *path, const char *text)
{
    put_file(tree->arena, in_tree(tree, path), in_tree(tree, text), 0600);
}

void put_link(struct tree *tree, const char *path, const char *target)
{
    assert_int_equal(symlink(in_tree(tree, target), prepared(tree, path)), 0);
}

void put_image(struct tree *tree, const char *path, struct recipe recipe)
{
    recipe.imports = in_tree(tree, recipe.imports);
    recipe.rpath = in_tree(tree, recipe.rpath);
    recipe.runpath = in_tree(tree, recipe.runpath);
    recipe.symbol = in_tree(tree, recipe.symbol);
    const struct image *image = make_image(tree->arena, recipe);
    path = prepared(tree, path);
    assert_null(gv_write_file(tree->arena, path, image->bytes, image->size));
    assert_int_equal(chmod(path, 0755), 0);
}

void put_library(struct tree *tree, const char *path)
{
    PUT_BINARY(tree, path, .imports = "libc.so.6");
}

void put_variable(struct tree *tree, const char *name, const char *value)
{
    gv_set(tree->arena, &tree->environment, name, in_tree(tree, value));
}
