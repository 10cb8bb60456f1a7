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

/* The same for a copy of the reproducer in another folder. Its command has the reproducer's path in it. */
char *stored_account_moved(const char *home, const char *old_name, const char *folder, const char *name);
