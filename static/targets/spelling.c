#include "spelling.h"

#include "symbols/debug_search.h"

#include <string.h>

char **path_parts(const char *path)
{
	char **parts = g_strsplit_set(path, "/\\", -1);
	unsigned kept = 0;

	for (char **next = parts; *next; next++) {
		char *part = *next;
		bool up = g_str_equal(part, "..");

		if (up && kept)
			g_free(parts[--kept]);
		if (up || !*part || g_str_equal(part, "."))
			g_free(part);
		else
			parts[kept++] = part;
	}
	parts[kept] = NULL;
	return parts;
}

static unsigned shared_parts(const char *a, const char *b, unsigned *shorter)
{
	g_auto(GStrv) left = path_parts(a);
	g_auto(GStrv) right = path_parts(b);
	unsigned left_count = g_strv_length(left), right_count = g_strv_length(right), shared = 0;

	*shorter = MIN(left_count, right_count);
	while (shared < *shorter && g_str_equal(left[left_count - 1 - shared], right[right_count - 1 - shared]))
		shared++;
	return shared;
}

static const char *after_last_slash(const char *path)
{
	const char *base = path + strlen(path);

	while (base > path && base[-1] != '/' && base[-1] != '\\')
		base--;
	return base;
}

unsigned path_agreement(const char *a, const char *b)
{
	unsigned shorter;

	return g_str_equal(after_last_slash(a), after_last_slash(b)) ? shared_parts(a, b, &shorter) : 0;
}

bool path_same(const char *a, const char *b)
{
	unsigned shorter;

	if (!g_str_equal(after_last_slash(a), after_last_slash(b)))
		return false;
	if (g_str_equal(a, b))
		return true;

	unsigned shared = shared_parts(a, b, &shorter);
	return shared == shorter;
}

bool module_same(const Frame *a, const Frame *b)
{
	if (a->build_id && b->build_id)
		return g_str_equal(a->build_id, b->build_id);
	return a->module && b->module && path_agreement(path_as_mapped(a->module), path_as_mapped(b->module));
}

const char *name_base(const char *name)
{
	const char *separator = g_strrstr(name, "::");

	return separator ? separator + 2 : name;
}

NameAgreement name_agreement(const char *a, const char *b)
{
	if (!g_str_equal(name_base(a), name_base(b)))
		return NAMES_DIFFER;

	const char *longer = strlen(a) > strlen(b) ? a : b, *shorter = longer == a ? b : a;
	size_t extra = strlen(longer) - strlen(shorter);
	if (!g_str_equal(longer + extra, shorter))
		return NAMES_SHARE_BASE;
	if (!extra)
		return NAMES_EQUAL;
	return longer[extra - 1] == ':' ? NAMES_NEST : NAMES_SHARE_BASE;
}

bool names_same(const char *a, const char *b)
{
	return a && b && name_agreement(a, b) >= NAMES_NEST;
}
