/* Commands for a shell to run, or for a person to copy. */
#pragma once

#include <glib.h>

/* Appends a space and the word, which is quoted unless it is plain. */
void shell_append(GString *command, const char *word);
