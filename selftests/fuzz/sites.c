/*
 * Site tables. An input replaces those parts of a small program that lead to its slots: the ELF headers, the unit's
 * header and the site records. The bitcode stays, since its reader is LLVM's.
 */
#include "parsers.h"
#include "patch.h"
#include "static/graph/binary.h"

#include <glib/gstdio.h>

enum {
	PART_SITES,
	PART_UNIT,
	PART_SEGMENTS,
	PART_SECTIONS,
	PART_COUNT
};

static Binary *original;
static ByteRange parts[PART_COUNT];

static void load_original(void)
{
	g_autofree char *path = g_build_filename(g_getenv("EBFUZZ_BIN") ?: "build/bin", "../sites-sample", NULL);
	g_autoptr(GError) error = NULL;
	GElf_Ehdr header;

	if (original)
		return;
	original = binary_open(path, &error);
	if (!original || !gelf_getehdr(original->elf, &header))
		g_error("%s", error->message);
	parts[PART_SITES] = binary_section(original, SITES_SECTION);
	parts[PART_UNIT] = (ByteRange){ binary_section(original, UNITS_SECTION).data, sizeof(UnitHeader) };
	parts[PART_SEGMENTS] = (ByteRange){ original->file.data, header.e_phoff + header.e_phnum * sizeof(GElf_Phdr) };
	parts[PART_SECTIONS] = (ByteRange){ original->file.data + header.e_shoff, header.e_shnum * sizeof(GElf_Shdr) };
}

/* Each part with those before it. */
static void add_samples(GPtrArray *samples)
{
	g_autoptr(GByteArray) sample = g_byte_array_new();

	load_original();
	for (size_t i = 0; i < PART_COUNT; i++) {
		g_byte_array_append(sample, parts[i].data, parts[i].size);
		g_ptr_array_add(samples, g_bytes_new(sample->data, sample->len));
	}
}

static const char *program_with(const uint8_t *data, size_t size)
{
	g_autofree uint8_t *image = g_memdup2(original->file.data, original->file.size);

	for (size_t i = 0, at = 0; i < PART_COUNT && at < size; at += parts[i++].size)
		memcpy(image + (parts[i].data - original->file.data), data + at, MIN(parts[i].size, size - at));
	return input_file(image, original->file.size);
}

static bool patch_all(const Graph *graph, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("ebfuzz-fuzz-XXXXXX", NULL), *copy = g_strconcat(folder, "/0", NULL);
	g_autoptr(Patch) patch = patch_new(graph, folder, error);

	g_unlink(copy);
	g_rmdir(folder);
	if (!patch)
		return false;
	for (NodeId node = 0; node < graph->node_count; node++) {
		patch_counter(patch, node, node);
		patch_probe(patch, node);
		patch_call(patch, node, node);
	}
	for (HookId hook = 0; hook < graph->hook_count; hook++)
		patch_hook(patch, hook, 1, hook + 1);
	return true;
}

static bool parse(const uint8_t *data, size_t size)
{
	load_original();

	char *path = (char *)program_with(data, size);
	g_autoptr(GPtrArray) modules = g_ptr_array_new(), others = g_ptr_array_new();
	g_autoptr(GError) error = NULL;

	g_ptr_array_add(modules, path);

	Program program = { .executable = path, .modules = modules, .other_libraries = others };
	g_autoptr(Graph) graph = graph_load(&program, false, &error);
	bool accepted = graph && patch_all(graph, &error);
	return check_outcome(accepted, error);
}

const Parser parser_sites = { "sites", add_samples, parse };
