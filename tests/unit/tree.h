/* Made-up files and variables for tests of the inventory, in a test's own folder. In every path and
 * text, `~` stands for that folder. */
#ifndef GPUVET_TESTS_TREE_H
#define GPUVET_TESTS_TREE_H

#include "image.h"
#include "model/inventory.h"
#include "unit.h"

struct tree {
    struct arena *arena;
    const char *root;
    variable_list environment;
};
int make_tree(void **state);
int remove_tree(void **state);
/* A test whose `*state` is a fresh tree, which is also the current folder. */
#define TREE_TEST(function) cmocka_unit_test_setup_teardown(function, make_tree, remove_tree)

const char *in_tree(struct tree *tree, const char *text);
/* The reverse, for comparing. */
const char *from_tree(struct tree *tree, const char *text);
void put_text(struct tree *tree, const char *path, const char *text);
void put_link(struct tree *tree, const char *path, const char *target);
void put_image(struct tree *tree, const char *path, struct recipe recipe);
#define PUT_BINARY(tree, path, ...) put_image(tree, path, (struct recipe){__VA_ARGS__})
void put_library(struct tree *tree, const char *path);
void put_variable(struct tree *tree, const char *name, const char *value);

#endif
