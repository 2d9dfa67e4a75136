/* Made-up files for tests of the inventory: small executables and libraries, in a temporary tree.
 * In every path and text, `~` stands for the tree's root. */
#ifndef GPUVET_TESTS_MADE_UP_H
#define GPUVET_TESTS_MADE_UP_H

#include "model/inventory.h"
#include "survey/inventory/binary.h"
#include "unit.h"

struct recipe {
    enum format format;            /* ELF unless given */
    bool foreign;                  /* for another processor */
    bool narrow;                   /* 32 bits */
    bool universal;                /* Mach-O: after a slice for another processor */
    const char *imports, *delayed; /* separated by spaces */
    const char *rpath, *runpath;   /* separated by colons */
    const char *symbol;            /* an imported function, or any other text */
};

struct image {
    size_t size;
    unsigned char bytes[8192];
};
struct image *make_image(struct arena *arena, struct recipe recipe);

struct tree {
    struct arena *arena;
    const char *root, *earlier_folder;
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
