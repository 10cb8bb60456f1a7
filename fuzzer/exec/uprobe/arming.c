/* Keeps the kernel's links in step with the probes that are wanted. */
#include "probes.h"
#include "static/targets/nodes.h"
#include "user.h"

static ProbePoint *point_at(const ProbeSet *set, uint32_t index)
{
	return &g_array_index(set->points, ProbePoint, index);
}

static char *module_path(const ProbeSet *set, uint32_t module)
{
	return set->folder ? g_strdup_printf("%s/%u", set->folder, module)
			   : g_strdup(graph_string(set->graph, set->graph->modules[module].path));
}

static bool attach_list(ProbeSet *set, const UprobeList *list, GError **error)
{
	G_GNUC_UNUSED g_auto(RootRights) rights = root_rights();

	return !list->count || uprobes_attach(family_uprobes(set->family), set->last_link, list, error);
}

static bool attach_module(ProbeSet *set, const GArray *indexes, uint32_t module, GError **error)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, indexes->len), *cookies = g_new(uint64_t, indexes->len);
	g_autofree char *path = module_path(set, module);
	size_t count = 0;

	for (unsigned i = 0; i < indexes->len; i++) {
		uint32_t index = g_array_index(indexes, uint32_t, i);
		const Probe *place = point_at(set, index)->place;

		if (place->module != module)
			continue;
		offsets[count] = place->offset;
		cookies[count++] = (uint64_t)set->last_link << 32 | index;
	}
	return attach_list(set, &(UprobeList){ path, offsets, cookies, count, false }, error);
}

/* The new link is in place before the old one goes, so no hit is lost or counted twice. */
static bool replace_link(ProbeSet *set, uint32_t *link, const GArray *indexes, GError **error)
{
	if (!*link && !indexes->len)
		return true;

	set->last_link++;
	for (uint32_t module = 0; module < set->graph->module_count; module++)
		if (!attach_module(set, indexes, module, error))
			return false;
	for (unsigned i = 0; i < indexes->len; i++)
		family_probes(set->family)[g_array_index(indexes, uint32_t, i)].link = set->last_link;
	uprobes_detach_group(family_uprobes(set->family), *link);
	*link = indexes->len ? set->last_link : 0;
	return true;
}

/* A closed link fires for a while yet, and must not count. */
static void silence(ProbeSet *set, uint32_t index)
{
	family_probes(set->family)[index].link = 0;
}

static bool arm_block(ProbeSet *set, unsigned number, bool is_armed, GError **error)
{
	ProbeBlock *block = &g_array_index(set->blocks, ProbeBlock, number);
	g_autoptr(GArray) live = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	Span points = probe_set_block(set, number);
	bool differs = false;

	SPAN_FOR_EACH(i, points) {
		ProbePoint *point = point_at(set, i);
		bool is_live = is_armed && probe_is_wanted(point) && !point->is_retired;

		if (is_live)
			g_array_append_val(live, i);
		else if (point->is_attached)
			silence(set, i);
		if (point->is_attached && point->is_retired)
			g_array_append_val(set->resting, i);
		differs |= point->is_attached != is_live;
		point->is_attached = is_live;
	}
	*block = (ProbeBlock){ .link = block->link };
	return !differs || replace_link(set, &block->link, live, error);
}

static bool recall(ProbeSet *set, Arming arming, GError **error)
{
	g_autoptr(GArray) recalled = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (unsigned i = 0; i < set->resting->len; i++) {
		uint32_t index = g_array_index(set->resting, uint32_t, i);
		const ProbePoint *point = point_at(set, index);

		if (point->is_tracked ? arming >= ARMED_STEPS
				      : arming == ARMED_ALL && probe_is_wanted(point) && !point->is_banned)
			g_array_append_val(recalled, index);
		else
			silence(set, index);
	}
	return replace_link(set, &set->recalled_link, recalled, error);
}

static bool attach_frame_edges(ProbeSet *set, uint32_t module, GError **error)
{
	g_autofree uint64_t *offsets = g_new(uint64_t, set->returning->len),
			    *cookies = g_new(uint64_t, set->returning->len);
	g_autofree char *path = module_path(set, module);
	size_t count = 0;

	ARRAY_FOR_EACH(FunctionId, function, set->returning) {
		const Probe *first = machine_first_probe(set->graph, function_entry(set->graph, *function));

		offsets[count] = first->offset;
		cookies[count] = FAMILY_FRAME_EDGE;
		count += first->module == module;
	}
	return attach_list(set, &(UprobeList){ path, offsets, cookies, count, false }, error) &&
	       attach_list(set, &(UprobeList){ path, offsets, cookies, count, true }, error);
}

/* A frame that is live at a command's snapshot returns once in each run, and the kernel would expect that only once. */
static bool arm_uretprobes(ProbeSet *set, bool is_armed, GError **error)
{
	struct family_shared *shared = family_shared(set->family);

	if (!is_armed || set->has_new_points) {
		uprobes_detach_group(family_uprobes(set->family), set->returning_link);
		set->returning_link = 0;
	}
	if (!is_armed || set->returning_link || !set->returning->len || (shared->is_command && !set->has_snapshot))
		return true;
	shared->has_uretprobes = true;
	set->returning_link = ++set->last_link;
	for (uint32_t module = 0; module < set->graph->module_count; module++)
		if (!attach_frame_edges(set, module, error))
			return false;
	return true;
}

void probe_set_move(ProbeSet *set, const char *folder)
{
	uprobes_detach(family_uprobes(set->family));
	g_array_set_size(set->blocks, 0);
	ARRAY_FOR_EACH(ProbePoint, point, set->points) {
		if (point->is_attached && point->is_retired)
			g_array_append_vals(set->resting, &(uint32_t){ point - point_at(set, 0) }, 1);
		point->is_attached = false;
	}
	g_free(set->folder);
	set->folder = g_strdup(folder);
	set->recalled_link = set->returning_link = 0;
	set->has_new_points = true;
	set->has_snapshot = false;
}

bool probe_set_arm(ProbeSet *set, Arming arming, GError **error)
{
	bool is_armed = arming != ARMED_NONE;
	bool renews_all = set->has_new_points || is_armed != (set->arming != ARMED_NONE);

	if (!arm_uretprobes(set, is_armed, error))
		return false;
	if (arming == set->arming && !renews_all && !set->has_stale_links)
		return true;
	g_array_set_size(set->blocks, (set->points->len + BLOCK_POINTS - 1) / BLOCK_POINTS);
	for (unsigned i = 0; i < set->blocks->len; i++)
		if ((renews_all || g_array_index(set->blocks, ProbeBlock, i).is_stale) &&
		    !arm_block(set, i, is_armed, error))
			return false;
	if (!recall(set, arming, error))
		return false;
	if (!is_armed)
		uprobes_wait(family_uprobes(set->family));
	family_shared(set->family)->epoch++;
	set->arming = arming;
	set->has_new_points = set->has_stale_links = false;
	return true;
}
