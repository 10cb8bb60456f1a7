#include "script.h"

#include "shell.h"
#include "static/targets/analysers/unit.h"
#include "static/targets/symbols/ownership.h"

/* Old code needs the second, and the flags that it was built with are recorded only if they decide how it parses. */
#define LENIENT CLANG_LENIENT " -fcommon"

/* The executable and its own libraries become one file. As under the dynamic linker, the first definition wins. */
#define LINKING "-Wl,--allow-multiple-definition -rdynamic -lm -ldl -lpthread"

static const char head[] = "#!/bin/sh -e\n"
			   "cd \"$(dirname \"$0\")\"\n"
			   "umask 022\n"
			   "exec 9>lock\n"
			   "flock 9\n";

/* Each line that follows has an object's name, and then the command that makes it. */
static const char compiling[] =
	"xargs -P \"$(nproc)\" -L 1 sh -c '[ -e \"$0\" ] || { \"$@\" -o \"$0.part\" && mv \"$0.part\" \"$0\"; } || "
	"exit 255' <<'END'\n";

static char *compiler_path(bool is_cxx)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);

	return g_canonicalize_filename(is_cxx ? "../ebfuzz-c++" : "../ebfuzz-cc", self);
}

static GPtrArray *find_units(const Program *program, const char *source, GError **error)
{
	g_autoptr(GPtrArray) commands = program_compile_commands(program, error);
	g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);

	for (unsigned i = 0; commands && i < commands->len; i++) {
		const CompileCommand *command = commands->pdata[i];
		Unit *unit = unit_new(command, source);

		if (!unit) {
			fail(error, "%s is gone; if it has moved, set [program] source", command->file);
			return NULL;
		}
		g_ptr_array_add(units, unit);
	}
	return commands ? g_steal_pointer(&units) : NULL;
}

static void add_compilation(GString *script, unsigned number, const Unit *unit, const char *flags)
{
	g_autofree char *compiler = compiler_path(unit->is_cxx);
	g_auto(GStrv) words = unit_words(unit);

	g_string_append_printf(script, "%u.o", number);
	shell_append(script, compiler);
	for (char **word = words; *word; word++)
		shell_append(script, *word);
	g_string_append_printf(script, " -c " LENIENT " %s\n", flags);
}

static void add_libraries(GString *script, const Program *program)
{
	for (unsigned i = 0; i < program->other_libraries->len; i++) {
		const char *library = program->other_libraries->pdata[i];
		g_autofree char *folder = g_path_get_dirname(library);

		if (module_is_system(library))
			continue;
		shell_append(script, library);
		g_string_append(script, " -Xlinker -rpath -Xlinker");
		shell_append(script, folder);
	}
}

static void add_link(GString *script, const Program *program, const GPtrArray *units, const char *flags)
{
	bool is_cxx = false;

	for (unsigned i = 0; i < units->len; i++)
		is_cxx |= ((const Unit *)units->pdata[i])->is_cxx;

	g_autofree char *compiler = compiler_path(is_cxx);
	shell_append(script, compiler);
	g_string_append_printf(script, " %s ${1:+-x c \"$1\" -x none} $(seq -f %%.0f.o %u)", flags, units->len);
	add_libraries(script, program);
	/* The driver is linked only into a program that has no main(). */
	g_string_append(script, " -fsanitize=fuzzer " LINKING " -o \"$output.part\"\n"
				"mv \"$output.part\" \"$output\"\n"
				"[ $# != 0 ] || rm ./*.o\n");
}

char *variant_script_text(const Program *program, const char *source, const char *flags, const char *output,
			  GError **error)
{
	g_autoptr(GPtrArray) units = find_units(program, source, error);

	if (!units)
		return NULL;

	GString *script = g_string_new(head);
	g_autofree char *quoted = g_shell_quote(output);
	g_string_append_printf(script,
			       "output=%s\n[ $# = 0 ] || output=$2\n[ $# != 0 ] || [ ! -e \"$output\" ] || exit 0\n%s",
			       quoted, compiling);
	for (unsigned i = 0; i < units->len; i++)
		add_compilation(script, i + 1, units->pdata[i], flags);
	g_string_append(script, "END\n");
	add_link(script, program, units, flags);
	return g_string_free(script, FALSE);
}
