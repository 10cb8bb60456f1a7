/* In a libtool build tree, a program that uses shared libraries is a script that starts the real one in .libs. */
#pragma once

#include "errors.h"

/*
 * If `script` is such a wrapper, returns the path of the real program and sets `library_path` to the folders of its
 * libraries, joined by colons. Else NULL.
 */
char *libtool_unwrap(const char *script, char **library_path);
