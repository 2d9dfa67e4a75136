/* A temporary folder for each test, which is also the current one. */
#ifndef GPUVET_TESTS_FOLDER_H
#define GPUVET_TESTS_FOLDER_H

#include "unit.h"

int enter_folder(void **state);
int leave_folder(void **state);

/* A test whose `*state` is a fresh arena, and that starts in an empty folder. */
#define FOLDER_TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, leave_folder)

/* Also makes the folders on the way. */
void put_file(struct arena *arena, const char *path, const char *text, unsigned mode);
/* NULL if it cannot be read. */
const char *file_text(struct arena *arena, const char *path);

#endif
