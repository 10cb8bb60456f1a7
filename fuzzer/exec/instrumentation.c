#include "instrumentation.h"

#include "arrays.h"
#include "patch.h"

#include <sys/stat.h>

LiveHook live_fault_hook(const GArray *fault_hooks, unsigned index, uint32_t slot)
{
	const FaultHook *fault = &g_array_index(fault_hooks, FaultHook, index);

	switch (fault->measure) {
	case MEASURE_HEADROOM:
		return (LiveHook){ fault->hook, USE_HEADROOM, MARGIN_TAG(index, slot) };
	case MEASURE_DANGLING:
		return (LiveHook){ fault->hook, USE_DANGLING, MARGIN_TAG(index, slot) };
	case MEASURE_FREED:
		return (LiveHook){ fault->hook, USE_FREED, 0 };
	default:
		return (LiveHook){ fault->hook, USE_LOG, fault->hook };
	}
}

uint32_t instrumentation_margin_count(const Instrumentation *instrumentation)
{
	uint32_t count = 0;

	if (instrumentation->hooks)
		ARRAY_FOR_EACH(LiveHook, hook, instrumentation->hooks)
			if (hook->use == USE_HEADROOM || hook->use == USE_DANGLING)
				count = MAX(count, hook->tag / MARGIN_TAG(1, 0) + 1);
	return count;
}

static void host_probes(const Instrumentation *instrumentation, Patch *patch, Channel *channel)
{
	const GArray *probes = instrumentation->tracking->probes;
	g_autofree uint32_t *counters = g_new0(uint32_t, instrumentation->graph->node_count);

	for (uint32_t i = 0; i < instrumentation->counter_count; i++)
		counters[instrumentation->counted[i]] = i + 1;
	for (unsigned i = 0; i < probes->len; i++) {
		NodeProbe probe = g_array_index(probes, NodeProbe, i);

		channel->probes[i] = (HostedProbe){ probe.first_event, probe.event_count, counters[probe.node] };
		patch_call(patch, probe.node,
			   CHANNEL_ADDRESS + offsetof(Channel, probe_entries) + i * sizeof(uint64_t));
	}
}

/* `host` is the channel if the runtime hosts the tracker, else NULL. */
static bool write_copies(const Instrumentation *instrumentation, const char *folder, Channel *host, GError **error)
{
	g_autoptr(Patch) patch = patch_new(instrumentation->graph, folder, error);
	const GArray *probes = instrumentation->tracking->probes;

	if (!patch)
		return false;
	for (uint32_t i = 0; i < instrumentation->counter_count; i++) {
		NodeId node = instrumentation->counted[i];

		if (i < instrumentation_wide_count(instrumentation))
			patch_wide_counter(patch, node, CHANNEL_ADDRESS + offsetof(Channel, wide_counters[i]));
		else
			patch_counter(patch, node, CHANNEL_ADDRESS + offsetof(Channel, run.counters[i]));
	}
	for (unsigned i = 0; i < instrumentation->hooks->len; i++) {
		LiveHook hook = g_array_index(instrumentation->hooks, LiveHook, i);
		HookKind kind = instrumentation->graph->hooks[hook.hook].kind;

		patch_hook(patch, hook.hook, CHANNEL_ADDRESS + offsetof(Channel, entries[hook.use][kind]), hook.tag);
	}
	if (host)
		host_probes(instrumentation, patch, host);
	for (unsigned i = 0; !host && i < probes->len; i++)
		patch_probe(patch, g_array_index(probes, NodeProbe, i).node);
	return true;
}

static bool attach_module(const Instrumentation *instrumentation, uint32_t module, const char *folder, Loader *loader,
			  GError **error)
{
	const Graph *graph = instrumentation->graph;
	const GArray *node_probes = instrumentation->tracking->probes;
	g_autofree char *path = g_strdup_printf("%s/%u", folder, module);
	g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(TrackerProbe));

	for (unsigned i = 0; i < node_probes->len; i++) {
		NodeProbe node = g_array_index(node_probes, NodeProbe, i);

		SPAN_FOR_EACH(slot, graph->nodes[node.node].slots) {
			TrackerProbe probe = { graph->slots[slot].offset, node.first_event, node.event_count };

			if (graph->slots[slot].module == module)
				g_array_append_val(probes, probe);
		}
	}
	if (chmod(path, 0755) != 0)
		return fail_errno(error, "cannot make the copy of %s executable",
				  graph_string(graph, graph->modules[module].path));
	return !loader || loader_attach(loader, path, (const TrackerProbe *)probes->data, probes->len, error);
}

bool instrumentation_apply(const Instrumentation *instrumentation, const char *folder, Loader *loader, Channel *channel,
			   GError **error)
{
	if (instrumentation->foreign)
		return instrumentation->foreign->attach(instrumentation->foreign->context, folder, error);

	const Tracking *tracking = instrumentation->tracking;
	struct tracker_tables *tables = loader ? loader_tables(loader) : &channel->tables;

	if (instrumentation->counter_count > CHANNEL_MAX_COUNTERS || instrumentation->site_count > CHANNEL_MAX_SITES)
		return fail(error,
			    "the program needs %u counters and %u sites, over the limits of %u and %u; build less of "
			    "it with ebfuzz-cc, or name fewer targets",
			    instrumentation->counter_count, instrumentation->site_count, CHANNEL_MAX_COUNTERS,
			    CHANNEL_MAX_SITES);

	if (loader)
		loader_reset(loader);
	memset(tables->hits, 0, tracking->events->len * sizeof(*tables->hits));
	tables->plan = tracking->plan;
	for (unsigned i = 0; i < tracking->events->len; i++)
		tables->events[i] = g_array_index(tracking->events, struct tracker_event, i);

	bool applied = write_copies(instrumentation, folder, loader ? NULL : channel, error);
	for (uint32_t i = 0; applied && i < instrumentation->graph->module_count; i++)
		applied = attach_module(instrumentation, i, folder, loader, error);
	return applied;
}
