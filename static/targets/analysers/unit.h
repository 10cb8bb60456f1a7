/* One source file to analyse: where it is now, and how it parses. */
#pragma once

#include "analyser.h"

/* With no digest yet. NULL if the file is neither where it was built nor below `source_folder`. */
Unit *unit_new(const CompileCommand *command, const char *source_folder);
void unit_free(Unit *unit);

/* The flags, language and file with which a compiler parses it. */
char **unit_words(const Unit *unit);

/* The file or folder that one of a unit's flags names, or NULL. Points into `flag`. */
const char *unit_flag_path(const char *flag);

static inline bool is_file(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static inline bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return g_str_has_prefix(path, folder) && (length == 1 || path[length] == '/' || !path[length]);
}
