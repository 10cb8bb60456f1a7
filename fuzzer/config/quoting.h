/* Quotes and comments in a config's values. A command has a shell's quotes and escapes; others have no escapes. */
#pragma once

#include "errors.h"

/* The first place outside quotes and escapes where a word starts with a match of `pattern`, or NULL. */
const char *value_find_unquoted(const char *value, bool is_command, const char *pattern);

/* Cuts off a comment, in place: from a ';' or '#' that starts a word and is not quoted. */
void value_cut_comment(char *value, bool is_command);

/* Removes a pair of quotes around the whole value, in place. */
void value_unquote(char *value);

/* Appends "key = value" to the text of a config, with the quotes that the value needs. Not for a command. */
void value_append_line(GString *text, const char *key, const char *value);
