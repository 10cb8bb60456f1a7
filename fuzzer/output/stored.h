/*
 * The inputs that a result names. They are copied and passed on, so none is taken from outside the output folder,
 * whatever the result or a link says.
 */
#pragma once

#include "errors.h"

/* `name` is relative to `folder`. */
GBytes *stored_input(const char *folder, const char *name, GError **error);

/* The text beside a reproducer, with its command and its report. NULL if there is none. */
char *stored_account(const char *folder, const char *name);
