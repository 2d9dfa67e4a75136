/* cmocka, and an arena for each test. */
#ifndef GPUVET_TESTS_UNIT_H
#define GPUVET_TESTS_UNIT_H

#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int make_arena(void **state);
int free_arena(void **state);

/* A test whose `*state` is a fresh arena. */
#define ARENA_TEST(function) cmocka_unit_test_setup_teardown(function, make_arena, free_arena)

/* Fails the test unless `text`, which may be NULL, holds `part`. */
void assert_mentions(const char *text, const char *part);

#endif
