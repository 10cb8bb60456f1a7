#include "response.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Files within files. Deeper than this is a cycle, which is left for clang to report. */
#define NESTING_MAX 8

/* gcc's rules: either quote groups, and a backslash escapes any character. NULL at the end of the text. */
static char *next_word(const char **cursor)
{
	const char *at = *cursor + strspn(*cursor, " \t\r\n");
	if (!*at)
		return NULL;

	GString *word = g_string_new(NULL);
	for (char quote = 0; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
		if (*at == '\\' && at[1])
			g_string_append_c(word, *++at);
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else
			g_string_append_c(word, *at);
	}
	*cursor = at;
	return g_string_free(word, false);
}

static void expand(GPtrArray *expanded, const char *argument, unsigned depth)
{
	g_autofree char *text = NULL;

	if (argument[0] != '@' || depth == NESTING_MAX || !g_file_get_contents(argument + 1, &text, NULL, NULL)) {
		g_ptr_array_add(expanded, g_strdup(argument));
		return;
	}

	const char *cursor = text;
	for (char *word; (word = next_word(&cursor)); g_free(word))
		expand(expanded, word, depth + 1);
}

GPtrArray *response_files_expand(char *const *arguments)
{
	GPtrArray *expanded = g_ptr_array_new_with_free_func(g_free);

	for (; *arguments; arguments++)
		expand(expanded, *arguments, 0);
	return expanded;
}

char *response_file_new(char *const *arguments)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (; *arguments; arguments++) {
		for (const char *at = *arguments; *at; at++) {
			if (strchr(" \t\r\n\"'\\", *at))
				g_string_append_c(text, '\\');
			g_string_append_c(text, *at);
		}
		g_string_append_c(text, '\n');
	}

	int file = memfd_create("arguments", 0);
	if (file < 0 || write(file, text->str, text->len) != (ssize_t)text->len)
		return NULL;
	return g_strdup_printf("@/proc/self/fd/%d", file);
}
