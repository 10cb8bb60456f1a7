/* From the text of a config, and from --set, to entries. Knows no key. */
#pragma once

#include "errors.h"

typedef struct {
	char *section, *key; /* lower case, with _ for - */
	char *value;	     /* with its quotes and, in a file, its comment */
	char *origin;	     /* "config.ini:3" or "--set a.b=c", for messages */
	bool from_command_line;
} ConfigEntry;

/* The ConfigEntry of each line in `text`, then of each of `settings`, which may be NULL. */
GPtrArray *config_entries(const char *text, const char *path, char *const *settings, GError **error);
