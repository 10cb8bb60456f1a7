#include "shards.h"

#include "static/graph/binary.h"

/* Of a digest in hex. */
#define ID_DIGITS 16

static void add_text(GChecksum *digest, const char *text)
{
	g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_words(GChecksum *digest, char *const *words)
{
	for (; *words; words++)
		add_text(digest, *words);
	add_text(digest, "");
}

static void add_module(GChecksum *digest, const Graph *graph, const Module *module)
{
	const char *build_id = module->build_id == GRAPH_NONE ? "" : graph_string(graph, module->build_id);
	g_autoptr(GMappedFile) file =
		*build_id ? NULL : g_mapped_file_new(graph_string(graph, module->path), FALSE, NULL);

	add_text(digest, build_id);
	if (file)
		g_checksum_update(digest, (const guchar *)g_mapped_file_get_contents(file),
				  (gssize)g_mapped_file_get_length(file));
}

char *build_id_of(const Plan *plan)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

	for (uint32_t i = 0; i < plan->graph->module_count; i++)
		add_module(digest, plan->graph, &plan->graph->modules[i]);
	return g_strndup(g_checksum_get_string(digest), ID_DIGITS);
}

char *plan_id_of(const Plan *plan)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *build_id = build_id_of(plan);
	char *const *command = plan->config->program.command;

	add_text(digest, build_id);
	add_words(digest, *command ? command + 1 : command);
	add_words(digest, plan->config->program.env);
	for (unsigned i = 0; plan->base && i < plan->base->modules->len; i++) {
		g_autoptr(Binary) binary = binary_open(plan->base->modules->pdata[i], NULL);

		add_text(digest, binary ? binary->build_id : "");
	}
	for (unsigned i = 0; i < plan->targets->len; i++) {
		const Target *target = plan->targets->pdata[i];

		add_text(digest, target->digest);
		for (unsigned j = 0; j < target->findings->len; j++) {
			const Finding *finding = target->findings->pdata[j];
			uint32_t kinds = finding->kinds;

			g_checksum_update(digest, (const guchar *)&kinds, sizeof(kinds));
		}
	}
	return g_strndup(g_checksum_get_string(digest), ID_DIGITS);
}

/*
 * Targets come best first, so dealing them out like cards gives each shard as much to do. With fewer targets than
 * shards the deal goes round again, and shards that hold the same target work on it together.
 */
void keep_share(GPtrArray *targets, unsigned shard, unsigned shard_count)
{
	unsigned counts[2] = { 0 };

	for (unsigned i = 0; i < targets->len; i++)
		counts[target_takes_work(targets->pdata[i])]++;

	const unsigned hands[2] = { counts[true] ? shard_count : MIN(counts[false], shard_count),
				    MIN(counts[true], shard_count) };
	for (unsigned i = targets->len; i-- > 0;) {
		bool pile = target_takes_work(targets->pdata[i]);
		unsigned hand_count = MAX(hands[pile], 1);

		if (--counts[pile] % hand_count != (shard - 1) % hand_count)
			g_ptr_array_remove_index(targets, i);
	}
}
