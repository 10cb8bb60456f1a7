#pragma once

#include <glib.h>
#include <jansson.h>

/* A JSON string, or null for NULL. A file's name need not be UTF-8, and JSON must be. */
static inline json_t *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}
