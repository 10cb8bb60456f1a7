#include "oss_fuzz_options.h"

#include "quoting.h"
#include "syntax.h"
#include "text.h"
#include "value.h"

/* Bytes. It has a few lines. */
#define OPTIONS_LIMIT (1 << 20)

/* A later option wins, so it goes before those that the user has given. */
static void add_sanitizer_option(Config *config, const ConfigEntry *entry)
{
	g_autofree char *upper = g_ascii_strup(entry->section, -1), *variable = g_strconcat(upper, "_OPTIONS", NULL);
	g_autofree char *option = g_strconcat(entry->key, "=", entry->value, NULL);
	g_autofree char *all =
		g_strjoin(":", option, g_environ_getenv(config->program.env, variable) ?: g_getenv(variable), NULL);

	config->program.env = g_environ_setenv(config->program.env, variable, all, TRUE);
}

/* OSS-Fuzz's own scripts pass over a dictionary that the build has not made. */
static void add_dictionary(Config *config, const char *name, const char *folder)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		note("leaving out the dictionary %s, which is not there", path);
	else if (!g_strv_contains((const char *const *)config->campaign.dictionaries, path))
		value_append(&config->campaign.dictionaries, g_steal_pointer(&path));
}

static bool apply(Config *config, const ConfigEntry *entry, const char *folder, GError **error)
{
	static const char *const sanitizers[] = { "asan", "msan", "ubsan", NULL };
	bool is_libfuzzers = g_str_equal(entry->section, "libfuzzer");

	if (g_strv_contains(sanitizers, entry->section))
		add_sanitizer_option(config, entry);
	if (is_libfuzzers && g_str_equal(entry->key, "dict"))
		add_dictionary(config, entry->value, folder);
	if (!is_libfuzzers || !g_str_equal(entry->key, "max_len") || g_str_equal(entry->value, "0") ||
	    config->campaign.has_own_max_length || read_size(entry->value, folder, &config->campaign.max_length, error))
		return true;
	g_prefix_error(error, "%s: ", entry->origin);
	return false;
}

bool config_add_oss_fuzz_options(Config *config, GError **error)
{
	const char *program = config->program.command[0];
	g_autofree char *path = program ? g_strconcat(program, ".options", NULL) : NULL;

	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return true;

	g_autofree char *text = text_read(path, OPTIONS_LIMIT, error), *folder = g_path_get_dirname(path);
	g_autoptr(GPtrArray) entries = text ? config_entries(text, path, NULL, error) : NULL;
	if (!entries)
		return false;
	note("using %s, which lies beside the program", path);
	for (unsigned i = 0; i < entries->len; i++) {
		ConfigEntry *entry = entries->pdata[i];

		value_cut_comment(entry->value, false);
		if (!apply(config, entry, folder, error))
			return false;
	}
	return true;
}
