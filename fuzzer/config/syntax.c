#include "syntax.h"

#include "text.h"

#include <ini.h>
#include <string.h>

/* Bytes. The kernel passes no longer argument or variable to a program. */
#define LINE_LIMIT (128 << 10)
/* Room for thousands of targets. */
#define LINES_MAX 20000

/* inih gets one line at a time, so that the line's number is known when its entry comes back. */
typedef struct {
	GPtrArray *entries;
	const char *path;
	char **lines;
	int line_number;
	const char *value; /* of that line */
} Reader;

static void entry_free(void *data)
{
	ConfigEntry *entry = data;

	g_free(entry->section);
	g_free(entry->key);
	g_free(entry->value);
	g_free(entry->origin);
	g_free(entry);
}

static char *normal_name(const char *name, gssize length)
{
	return g_strdelimit(g_strstrip(g_ascii_strdown(name, length)), "- ", '_');
}

/*
 * inih cuts long lines, cuts at a quoted ';', and joins an indented key to the one above. So it gets each line without
 * its indent and its value.
 */
static char *next_line(char *buffer, int size, void *data)
{
	Reader *reader = data;

	if (!reader->lines[reader->line_number])
		return NULL;

	const char *line = g_strstrip(reader->lines[reader->line_number++]);
	size_t length = *line == '[' ? strlen(line) : strcspn(line, "=:");
	reader->value = line + length + (line[length] != '\0');
	g_strlcpy(buffer, line, MIN((size_t)(reader->value - line) + 1, size - strlen("\r\n")));
	return buffer;
}

static int add_entry(void *data, const char *section, const char *key, G_GNUC_UNUSED const char *nothing)
{
	Reader *reader = data;
	ConfigEntry entry = {
		.section = normal_name(section, -1),
		.key = normal_name(key, -1),
		.value = g_strchug(g_strdup(reader->value)),
		.origin = g_strdup_printf("%s:%d", reader->path, reader->line_number),
	};

	g_ptr_array_add(reader->entries, g_memdup2(&entry, sizeof(entry)));
	return *key != '\0';
}

/* inih would drop the text in silence. Returns the line's number, or 0. */
static int find_text_after_section(char **lines)
{
	g_autoptr(GRegex) pattern = g_regex_new("^\\s*\\[[^]]*\\]\\s*[^\\s;#]", G_REGEX_RAW, 0, NULL);

	for (int i = 0; lines[i]; i++)
		if (g_regex_match(pattern, lines[i], 0, NULL))
			return i + 1;
	return 0;
}

static bool check_limits(char **lines, const char *path, GError **error)
{
	for (int i = 0; lines[i]; i++) {
		if (i == LINES_MAX && *lines[i])
			return fail(error, "%s has more than the limit of %d lines; list places in a findings file",
				    path, LINES_MAX);
		if (strlen(lines[i]) > LINE_LIMIT)
			return fail(error, "%s:%d: the line is over the limit of %d KiB; shorten it", path, i + 1,
				    LINE_LIMIT >> 10);
	}
	return true;
}

static bool add_file(GPtrArray *entries, const char *text, const char *path, GError **error)
{
	g_autofree char *plain = g_strdup(text);
	text_plain_spaces(plain);

	g_auto(GStrv) lines = g_strsplit(plain, "\n", LINES_MAX + 1);
	if (!check_limits(lines, path, error))
		return false;

	Reader reader = { .entries = entries, .path = path, .lines = lines };

	int bad_line = ini_parse_stream(next_line, &reader, add_entry, &reader);
	if (bad_line < 0)
		return fail(error, "out of memory while reading %s", path);
	if (bad_line == 0)
		bad_line = find_text_after_section(lines);
	if (bad_line == 0)
		return true;
	return fail(error, "%s:%d: cannot read '%.80s'; a line is '[section]', 'key = value' or a '; comment'", path,
		    bad_line, g_strstrip(lines[bad_line - 1]));
}

static bool add_setting(GPtrArray *entries, const char *setting, GError **error)
{
	const char *equals = strchr(setting, '='), *dot = strchr(setting, '.');

	if (!equals || !dot || dot > equals)
		return fail(error, "--set %s: expected section.key=value, as in --set campaign.time=5m", setting);

	ConfigEntry entry = {
		.section = normal_name(setting, dot - setting),
		.key = normal_name(dot + 1, equals - dot - 1),
		.value = g_strstrip(g_strdup(equals + 1)),
		.origin = g_strconcat("--set ", setting, NULL),
		.from_command_line = true,
	};
	g_ptr_array_add(entries, g_memdup2(&entry, sizeof(entry)));
	return true;
}

GPtrArray *config_entries(const char *text, const char *path, char *const *settings, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);

	if (!add_file(entries, text, path, error))
		return NULL;
	for (char *const *setting = settings; setting && *setting; setting++)
		if (!add_setting(entries, *setting, error))
			return NULL;
	return g_steal_pointer(&entries);
}
