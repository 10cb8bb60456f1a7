/* Small conveniences over Jansson. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* A JSON string, or null for NULL. A file's name need not be UTF-8, and JSON must be. */
static inline json_t *json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}

static inline json_t *json_texts(const GPtrArray *texts)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < texts->len; i++)
		json_array_append_new(list, json_text(texts->pdata[i]));
	return list;
}

/* The text or number under a key; NULL or 0 if there is none. */
static inline const char *member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static inline double member_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline bool list_holds(const json_t *list, const json_t *value)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (json_equal(json_array_get(list, i), value))
			return true;
	return false;
}

/* The list under a key, which is added if it is not there. */
static inline json_t *member_list(json_t *object, const char *key)
{
	if (!json_is_array(json_object_get(object, key)))
		json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}
