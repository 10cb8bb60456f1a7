/* The entry points for libFuzzer and ebfuzz. PARSER names the parser; with SAMPLES, its samples go into that folder. */
#include "parsers.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const Parser *parser;

static void write_samples(const char *folder)
{
	g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

	parser->add_samples(samples);
	for (unsigned i = 0; i < samples->len; i++) {
		g_autofree char *path = g_strdup_printf("%s/sample-%u", folder, i);
		size_t size;
		const char *data = g_bytes_get_data(samples->pdata[i], &size);

		if (!g_file_set_contents(path, data, (gssize)size, NULL))
			g_error("cannot write %s", path);
	}
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
	parsers_prepare();
	for (const Parser *const *each = parsers; *each; each++)
		if (g_strcmp0((*each)->name, g_getenv("PARSER")) == 0)
			parser = *each;
	if (!parser)
		g_error("set PARSER to one of the names in selftests/fuzz/rules.mk");
	if (g_getenv("SAMPLES")) {
		write_samples(g_getenv("SAMPLES"));
		exit(EXIT_SUCCESS);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	parser->parse(data, size);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	Rng rng = { seed };
	g_autofree char *json = rng_below(&rng, 2) ? mutate_json(&rng, data, size) : NULL;

	if (!json || strlen(json) > capacity)
		return LLVMFuzzerMutate(data, size, capacity);
	return (uint8_t *)mempcpy(data, json, strlen(json)) - data;
}
