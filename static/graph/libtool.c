#include "libtool.h"

#include "bounded.h"

#include <string.h>

/* Bytes. A wrapper is about 7 KB, and a link command of any length. */
#define WRAPPER_LIMIT (16 << 20)

/* Each text that the pattern's one group matches, joined by colons. */
static char *captures(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GString *joined = g_string_new(NULL);

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *capture = g_match_info_fetch(match, 1);
		g_string_append_printf(joined, "%s%s", joined->len ? ":" : "", capture);
	}
	return g_string_free(joined, false);
}

char *libtool_unwrap(const char *script, char **library_path)
{
	g_autoptr(GBytes) content = bounded_read(script, WRAPPER_LIMIT, NULL);
	g_autofree char *text = content ? g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content)) : NULL;
	if (!text || !strstr(text, "generated_by_libtool_version"))
		return NULL;

	g_autofree char *name = captures(text, "^\\s*program=(?:lt-)?'([^']+)'");
	g_autofree char *objects = captures(text, "^\\s*progdir=\"\\$thisdir/([^\"]+)\"");
	g_autofree char *folder = g_path_get_dirname(script);
	if (!*name || !*objects)
		return NULL;

	/* A wrapper either sets the path, or links the program again on first use with the folders as its rpath. */
	*library_path = captures(text, "(?|^\\s*LD_LIBRARY_PATH=\"([^\"$]+?):?\\$LD_LIBRARY_PATH\"|"
				       "-Wl,-rpath -Wl,([^\\s)\"]+))");
	return g_build_filename(folder, objects, name, NULL);
}
