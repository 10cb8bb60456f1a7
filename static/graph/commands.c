/* Reads back the compile commands that ebfuzz-cc recorded. */
#include "binary.h"
#include "graph.h"

static void command_free(void *data)
{
	CompileCommand *command = data;

	g_free(command->directory);
	g_free(command->file);
	g_strfreev(command->arguments);
	g_free(command);
}

/* libtool compiles each file twice, and several modules may share one, so `seen` holds the files so far. */
static void add_command(GPtrArray *commands, GHashTable *seen, ByteRange record)
{
	g_autofree char *text = g_strndup((const char *)record.data, record.size);
	g_auto(GStrv) words = g_strsplit(text, COMMAND_SEPARATOR, -1);
	unsigned count = g_strv_length(words);
	if (count < 3 || !g_path_is_absolute(words[0]))
		return;

	g_autofree char *file = g_canonicalize_filename(words[1], words[0]);
	if (g_hash_table_contains(seen, file))
		return;

	CompileCommand *command = g_new(CompileCommand, 1);
	g_clear_pointer(&words[count - 1], g_free); /* what follows the last separator */
	*command = (CompileCommand){ g_strdup(words[0]), g_steal_pointer(&file), g_strdupv(words + 2) };
	g_hash_table_add(seen, command->file);
	g_ptr_array_add(commands, command);
}

GPtrArray *program_compile_commands(const Program *program, GError **error)
{
	g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(command_free);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (unsigned i = 0; i < program->modules->len; i++) {
		g_autoptr(Binary) binary = binary_open(program->modules->pdata[i], error);
		g_autoptr(GArray) units = binary ? binary_units(binary, error) : NULL;
		if (!units)
			return NULL;
		for (unsigned j = 0; j < units->len; j++)
			add_command(commands, seen, g_array_index(units, Unit, j).command);
	}
	return g_steal_pointer(&commands);
}
