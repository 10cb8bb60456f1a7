/* Each test_*.c is a program of its own, run from the top of the source tree. */
#pragma once

#include <check.h>

/* Adds the file's tests. */
void add_tests(TCase *tests);
