#include "shell.h"

#include <stdbool.h>

void shell_append(GString *command, const char *word)
{
	bool is_plain = *word && !word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=:,./@%")];
	g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);

	g_string_append_printf(command, " %s", quoted);
}
