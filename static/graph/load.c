/* graph_load(): from the cache, or from each unit of each module. */
#include "cache.h"
#include "calls.h"
#include "crash_guard.h"
#include "linkage.h"
#include "symbols.h"

#include <malloc.h>
#include <stdlib.h>

static int compare_sites(const void *a, const void *b)
{
	const Site *left = a, *right = b;

	if (left->unit != right->unit)
		return left->unit < right->unit ? -1 : 1;
	return (left->number > right->number) - (left->number < right->number);
}

/* The offset of a slot, or 0 if it is not there: some linkers keep the records of code that they drop. */
static uint32_t slot_offset(const Binary *binary, const Site *site)
{
	static const uint8_t node[] = { NODE_SLOT_BYTES }, hook[] = { HOOK_SLOT_BYTES };
	size_t size = site->stub ? sizeof(hook) : sizeof(node);
	uint32_t offset = binary_code_offset(binary, site->address, size);

	return offset && memcmp(binary->file.data + offset, site->stub ? hook : node, size) == 0 ? offset : 0;
}

/* Site, in order of unit and number, with file offsets in place of addresses. */
static GArray *read_sites(const Binary *binary)
{
	ByteRange section = binary_section(binary, SITES_SECTION);
	/* Its data is never NULL, so the end of an empty one can be worked out. */
	GArray *sites = g_array_sized_new(false, false, sizeof(Site), 1);

	for (size_t at = 0; at + sizeof(Site) <= section.size; at += sizeof(Site)) {
		Site site;
		memcpy(&site, section.data + at, sizeof(site));
		site.address = slot_offset(binary, &site);
		site.stub = site.stub ? binary_code_offset(binary, site.stub, 1) : 0;
		if (site.address)
			g_array_append_val(sites, site);
	}
	g_array_sort(sites, compare_sites);
	return sites;
}

static bool read_units(Builder *builder, PointsTo *points_to, const Binary *binary, GError **error)
{
	g_autoptr(GArray) units = binary_units(binary, error);
	if (!units)
		return false;

	g_autofree char *failure =
		g_strdup_printf("cannot read the bitcode in %s; rebuild all of it with this ebfuzz-cc", binary->path);
	G_GNUC_UNUSED g_autoptr(CrashGuard) words = crash_guard_new(failure);
	g_autoptr(GArray) sites = read_sites(binary);
	const Site *site = (const Site *)sites->data, *end = site + sites->len;
	for (unsigned i = 0; i < units->len; i++) {
		const Unit *unit = &g_array_index(units, Unit, i);
		const Site *first = site;
		while (site < end && site->unit <= unit->offset)
			site++;
		if (!read_unit(builder, points_to, unit, first, site - first))
			return fail(error, "%s", failure);
	}
	return true;
}

static bool read_module(Builder *builder, PointsTo *points_to, const char *path, GError **error)
{
	g_autoptr(Binary) binary = binary_open(path, error);
	if (!binary)
		return false;

	if (binary_section(binary, DRIVER_SECTION).size)
		builder->flags |= GRAPH_HARNESS;
	linkage_add_module(builder, binary);
	return read_units(builder, points_to, binary, error);
}

static Graph *graph_build(const Program *program, bool analyse, GError **error)
{
	g_autoptr(Builder) builder = graph_builder_new();
	g_autoptr(PointsTo) points_to = analyse ? points_to_new() : NULL;

	for (unsigned i = 0; i < program->modules->len; i++)
		if (!read_module(builder, points_to, program->modules->pdata[i], error))
			return NULL;
	if (builder->tables[TABLE_FUNCTIONS]->len == 0) {
		fail(error,
		     "%s holds no code that was compiled by ebfuzz-cc; clean the build, then build all of it again",
		     program->executable);
		return NULL;
	}
	linkage_read(builder, program);
	classify_symbols(builder);
	if (points_to && points_to_solve(points_to, builder))
		builder->flags |= GRAPH_POINTS_TO;
	resolve_calls(builder, builder->flags & GRAPH_POINTS_TO ? points_to : NULL);
	return builder_finish(builder);
}

Graph *graph_load(const Program *program, bool points_to, GError **error)
{
	g_autofree char *key = graph_cache_key(program, points_to ? "points-to" : "types");
	Graph *graph = graph_cache_read(key);
	if (graph)
		return graph;

	graph = graph_build(program, points_to, error);
	if (graph)
		graph_cache_write(key, graph);
	/* The bitcode took more memory than a campaign will, and the C library would keep it. */
	malloc_trim(0);
	return graph;
}
