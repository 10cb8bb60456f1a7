/* Response files: an argument @FILE stands for the arguments in that file. */
#pragma once

#include <glib.h>

/* The arguments, with each readable response file replaced by its words. */
GPtrArray *response_files_expand(char *const *arguments);

/* An @FILE argument for the arguments, valid in the program that this process becomes. NULL with errno on failure. */
char *response_file_new(char *const *arguments);
