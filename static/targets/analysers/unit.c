#include "unit.h"

/* Flags that take a path, which is made absolute so that a tool may run in any folder. */
static const char *const path_flags[] = { "-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", NULL };
static const char *const root_flags[] = { "--sysroot=", "--sysroot", "-isysroot", NULL };
static const char *const value_flags[] = { "-D", "-U", "-std=", NULL };

/* The start of a path that has changed since the build. Both are empty if nothing moved. */
typedef struct {
	char *from, *to;
} Move;

/* Looks for the longest end of `path` below the source folder. */
static bool find_move(const char *path, const char *source_folder, Move *move)
{
	if (is_file(path)) {
		*move = (Move){ g_strdup(""), g_strdup("") };
		return true;
	}
	for (const char *end = path; source_folder && end; end = strchr(end + 1, '/')) {
		g_autofree char *candidate = g_build_filename(source_folder, end, NULL);

		if (is_file(candidate)) {
			*move = (Move){ g_strndup(path, end - path), g_strdup(source_folder) };
			return true;
		}
	}
	return false;
}

static char *path_now(const char *path, const char *directory, const Move *move)
{
	g_autofree char *old = g_canonicalize_filename(path, directory);

	return is_within(old, move->from) ? g_build_filename(move->to, old + strlen(move->from), NULL) : g_strdup(old);
}

static const char *flag_of(const char *word, const char *const *flags)
{
	while (*flags && !g_str_has_prefix(word, *flags))
		flags++;
	return *flags;
}

/* Each flag becomes one word. */
static void sort_flags(Unit *unit, const CompileCommand *command, const Move *move)
{
	g_autoptr(GStrvBuilder) common = g_strv_builder_new(), others = g_strv_builder_new();

	for (char **word = command->arguments; *word; word++) {
		const char *root_flag = flag_of(*word, root_flags),
			   *path_flag = flag_of(*word, path_flags) ?: root_flag;
		const char *flag = path_flag ?: flag_of(*word, value_flags);

		if (!flag)
			g_strv_builder_add(others, *word);
		if (!flag || g_str_equal(*word, "-include-pch") || (g_str_equal(*word, flag) && !word[1]))
			continue;

		const char *value = g_str_equal(*word, flag) ? *++word : *word + strlen(flag);
		g_autofree char *path = path_flag ? path_now(value, command->directory, move) : NULL;
		g_autofree char *joined = g_strconcat(root_flag ? root_flags[0] : flag, path ?: value, NULL);
		g_strv_builder_add(root_flag ? others : common, joined);
	}
	unit->flags = g_strv_builder_end(common);
	unit->compiler_flags = g_strv_builder_end(others);
}

static bool is_cxx(const CompileCommand *command)
{
	for (char **word = command->arguments; *word; word++)
		if (g_regex_match_simple("^(-x|-std=)?(c|gnu)\\+\\+\\w*$", *word, G_REGEX_RAW, 0))
			return true;
	return g_regex_match_simple("\\.(C|cc|cp|cpp|CPP|cxx|c\\+\\+)$", command->file, G_REGEX_RAW, 0);
}

Unit *unit_new(const CompileCommand *command, const char *source_folder)
{
	g_autofree char *built = g_canonicalize_filename(command->file, command->directory);
	Move move;

	if (!find_move(built, source_folder, &move))
		return NULL;

	Unit *unit = g_new0(Unit, 1);
	unit->file = path_now(built, NULL, &move);
	unit->directory = g_path_get_dirname(unit->file);
	sort_flags(unit, command, &move);
	unit->is_cxx = is_cxx(command);
	g_free(move.from);
	g_free(move.to);
	return unit;
}

void unit_free(Unit *unit)
{
	g_free(unit->directory);
	g_free(unit->file);
	g_strfreev(unit->flags);
	g_strfreev(unit->compiler_flags);
	g_free(unit->digest);
	g_free(unit);
}

const char *unit_flag_path(const char *flag)
{
	const char *name = flag_of(flag, path_flags);

	return name ? flag + strlen(name) : NULL;
}

char **unit_words(const Unit *unit)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_addv(words, (const char **)unit->flags);
	g_strv_builder_addv(words, (const char **)unit->compiler_flags);
	g_strv_builder_add_many(words, "-x", unit->is_cxx ? "c++" : "c", unit->file, NULL);
	return g_strv_builder_end(words);
}
