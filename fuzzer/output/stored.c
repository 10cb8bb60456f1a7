#include "stored.h"

#include "bounded.h"
#include "text.h"

#include <stdlib.h>

/* Bytes: far above any input that can be run, and any report. */
#define INPUT_LIMIT (1 << 30)
#define ACCOUNT_LIMIT (16 << 20)

static bool is_file_in(const char *path, const char *folder)
{
	g_autofree char *real_path = realpath(path, NULL), *real_folder = realpath(folder, NULL);

	return real_path && real_folder && g_str_has_prefix(real_path, real_folder) &&
	       real_path[strlen(real_folder)] == '/' && g_file_test(real_path, G_FILE_TEST_IS_REGULAR);
}

GBytes *stored_input(const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (is_file_in(path, folder))
		return bounded_read(path, INPUT_LIMIT, error);
	fail(error, "cannot read %s, as it is missing or links out of its output folder; copy the whole folder", path);
	return NULL;
}

char *stored_account(const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, ".txt", NULL);

	return is_file_in(path, folder) ? text_read(path, ACCOUNT_LIMIT, NULL) : NULL;
}

char *stored_account_moved(const char *home, const char *old_name, const char *folder, const char *name)
{
	g_autofree char *account = stored_account(home, old_name);
	if (!account)
		return NULL;

	g_autofree char *from = g_build_filename(home, old_name, NULL), *to = g_build_filename(folder, name, NULL);
	g_autofree char *quoted_from = g_shell_quote(from), *quoted_to = g_shell_quote(to);
	GString *text = g_string_new(account);
	if (!g_string_replace(text, quoted_from, quoted_to, 0))
		g_string_replace(text, from, quoted_to, 0);
	return g_string_free(text, FALSE);
}
