/* Findings become targets: one for each basic block, scored by how many tools flag its function (SASTFuzz, 3.1). */
#include "line_index.h"
#include "symbols/ownership.h"
#include "target.h"

/* Each has its place in every result file. A program of a million lines has fewer blocks that a tool flags. */
#define TARGETS_MAX 100000

/* The findings in one block, or on one line that is not built. */
typedef struct {
	TargetFrame site;
	GArray *nodes;
	GPtrArray *findings;
	GPtrArray *flaggers; /* the tools that flag its function; shared with the function's other groups */
	Placement placement;
} Group;

typedef struct {
	const Graph *graph;
	const LineIndex *index;
	GPtrArray *groups;
	GHashTable *by_key;   /* to Group */
	GHashTable *flaggers; /* SourceFunction to its tools */
} Grouping;

static void group_free(void *data)
{
	Group *group = data;

	target_frame_clear(&group->site);
	g_array_unref(group->nodes);
	g_ptr_array_unref(group->findings);
	g_ptr_array_unref(group->flaggers);
	g_free(group);
}

static void add_tool(GPtrArray *tools, const Finding *finding)
{
	if (finding->source == FINDING_ANALYSER && !g_ptr_array_find(tools, finding->tool, NULL))
		g_ptr_array_add(tools, (void *)finding->tool);
}

static GPtrArray *flaggers_of(const Grouping *grouping, const SourceFunction *function)
{
	if (!function)
		return g_ptr_array_new();
	if (!g_hash_table_contains(grouping->flaggers, function))
		g_hash_table_insert(grouping->flaggers, (void *)function, g_ptr_array_new());
	return g_ptr_array_ref(g_hash_table_lookup(grouping->flaggers, function));
}

/* A line may span blocks, and inlining copies them. Its first block stands for all. */
static char *group_key(const Graph *graph, const SourceFunction *function, const TargetFrame *site, const GArray *nodes,
		       Placement placement)
{
	if (!function || placement != PLACED_ON_LINE)
		return g_strdup_printf("%s:%u %s", site->reported.file, site->reported.line, site->function ?: "");
	return g_strdup_printf("%u %s %u", function->index, site->file,
			       node_block(graph, g_array_index(nodes, NodeId, 0)));
}

static void add_finding(Grouping *grouping, Finding *finding)
{
	TargetFrame site = target_frame_new(finding->place);
	g_autoptr(GArray) nodes = numbers_new();
	Placement placement;
	const SourceFunction *function = line_index_place(grouping->index, finding, &site, nodes, &placement);
	g_autofree char *key = group_key(grouping->graph, function, &site, nodes, placement);
	Group *group = g_hash_table_lookup(grouping->by_key, key);

	if (!group) {
		group = g_new(Group, 1);
		*group = (Group){ target_frame_copy(&site), numbers_new(), g_ptr_array_new(),
				  flaggers_of(grouping, function), placement };
		g_ptr_array_add(grouping->groups, group);
		g_hash_table_insert(grouping->by_key, g_steal_pointer(&key), group);
	}
	if (function)
		numbers_add(group->site.lines, g_array_index(site.lines, unsigned, 0));
	ARRAY_FOR_EACH(NodeId, node, nodes)
		numbers_add(group->nodes, *node);
	g_ptr_array_add(group->findings, finding);
	add_tool(group->flaggers, finding);
	target_frame_clear(&site);
}

/* Takes `frame`. */
static void add_state(Target *target, StateRole role, TargetFrame frame, GArray *nodes)
{
	TargetState *state = target_add_state(target, role);

	g_array_append_val(state->frames, frame);
	if (nodes->len)
		g_array_append_vals(state->steps, &(Step){ .nodes = g_array_ref(nodes) }, 1);
}

static bool share_a_block(const Graph *graph, const GArray *a, const GArray *b)
{
	ARRAY_FOR_EACH(NodeId, left, a)
		ARRAY_FOR_EACH(NodeId, right, b)
			if (node_block(graph, *left) == node_block(graph, *right))
				return true;
	return false;
}

/* The end of the longest flow. A step in the same block as the next adds nothing to reach. */
static void add_flow(Target *target, const Grouping *grouping, const Group *group)
{
	const GArray *flow = ((const Finding *)group->findings->pdata[0])->flow;
	TargetFrame frames[TARGET_MAX_STATES - 1];
	GArray *nodes[TARGET_MAX_STATES - 1];
	unsigned count = 0;

	for (unsigned i = 1; i < group->findings->len; i++)
		if (((const Finding *)group->findings->pdata[i])->flow->len > flow->len)
			flow = ((const Finding *)group->findings->pdata[i])->flow;
	for (unsigned i = flow->len; i-- > 0 && count < G_N_ELEMENTS(frames);) {
		frames[count] = target_frame_new(g_array_index(flow, Frame, i));
		nodes[count] = numbers_new();
		if (line_index_resolve(grouping->index, &frames[count], nodes[count]) &&
		    frames[count].resolution == FRAME_EXACT &&
		    !share_a_block(grouping->graph, nodes[count], count ? nodes[count - 1] : group->nodes)) {
			count++;
			continue;
		}
		target_frame_clear(&frames[count]);
		g_array_unref(nodes[count]);
	}
	while (count-- > 0) {
		add_state(target, ROLE_STEP, frames[count], nodes[count]);
		g_array_unref(nodes[count]);
	}
}

static Target *target_for(const Grouping *grouping, const Group *group, const Findings *findings)
{
	Target *target = target_new();
	unsigned tool_count = findings_tool_count(findings, group->findings->pdata[0]);
	bool asked_for = false;

	for (unsigned i = 0; i < group->findings->len; i++) {
		Finding *finding = group->findings->pdata[i];

		g_ptr_array_add(target->findings, finding);
		add_tool(target->tools, finding);
		asked_for |= finding->source != FINDING_ANALYSER;
	}
	target->score = asked_for ? 1 : (double)group->flaggers->len / MAX(tool_count, group->flaggers->len);
	target->function = group->site.function;
	target->file = group->site.file ?: group->site.reported.file;
	target->placement = group->placement;
	target->line =
		group->placement == PLACED_AT_USES ? target_frame_place(&group->site).line : group->site.reported.line;

	g_autofree char *place =
		g_strdup_printf("%s@%s:%u", target->function ?: "", path_base(target->file), target->line);
	target->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
	if (group->nodes->len)
		add_flow(target, grouping, group);
	add_state(target, ROLE_FAULT, target_frame_copy(&group->site), group->nodes);
	return target;
}

static int compare_places(const char *file, unsigned line, const char *other_file, unsigned other_line)
{
	return g_strcmp0(file, other_file) ?: (line > other_line) - (line < other_line);
}

/* By line first, so that a block's first finding names it, in whatever order they were read. */
static int compare_findings(const void *a, const void *b)
{
	const Frame *left = &(*(Finding *const *)a)->place, *right = &(*(Finding *const *)b)->place;

	return compare_places(NULL, left->line, NULL, right->line) ?: g_strcmp0(left->file, right->file);
}

static int compare_targets(const void *a, const void *b)
{
	const Target *left = *(Target *const *)a, *right = *(Target *const *)b;

	if ((left->standing == TARGET_NOT_BUILT) != (right->standing == TARGET_NOT_BUILT))
		return left->standing == TARGET_NOT_BUILT ? 1 : -1;
	if (left->score != right->score)
		return left->score < right->score ? 1 : -1;
	if (left->tools->len != right->tools->len)
		return left->tools->len < right->tools->len ? 1 : -1;
	return compare_places(left->file, left->line, right->file, right->line);
}

static bool fail_none_built(const Source *source, const Group *first, GError **error)
{
	const char *example = "";

	for (unsigned i = 0; i < source->functions->len; i++) {
		const SourceFunction *function = source->functions->pdata[i];

		if (function->entry)
			example = function->files->pdata[0];
	}
	if (!*example && source->graph->flags & GRAPH_MACHINE_CODE)
		return fail(error,
			    "the program has no line numbers, so %s:%u cannot be found; install its debug package, or "
			    "give a report as the target",
			    first->site.reported.file, first->site.reported.line);
	return fail(error,
		    "no finding or line is in the program. The first is %s:%u, but %s. Paths are matched by their "
		    "ends, and the program's are like %s; check that they are from the same source",
		    first->site.reported.file, first->site.reported.line, first->site.reason, example);
}

static GPtrArray *make_targets(const Grouping *grouping, const Findings *findings)
{
	g_autofree bool *reachable = reachable_functions(grouping->graph);
	GPtrArray *targets = targets_new();

	for (unsigned i = 0; i < grouping->groups->len; i++) {
		Target *target = target_for(grouping, grouping->groups->pdata[i], findings);

		target_set_standing(target, grouping->graph, reachable);
		if (target->placement != PLACED_BEFORE)
			target_find_arrivals(target, grouping->graph);
		g_ptr_array_add(targets, target);
	}
	g_ptr_array_sort(targets, compare_targets);
	return targets;
}

bool targets_add_findings(GPtrArray *targets, const Graph *graph, const Findings *findings, GError **error)
{
	if (!findings->items->len)
		return true;

	g_autoptr(Source) source = source_new(graph);
	g_autoptr(LineIndex) index = line_index_new(source, findings);
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) flaggers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	Grouping grouping = { graph, index, groups, by_key, flaggers };

	g_ptr_array_extend(sorted, findings->items, NULL, NULL);
	g_ptr_array_sort(sorted, compare_findings);
	for (unsigned i = 0; i < sorted->len && groups->len <= TARGETS_MAX; i++)
		add_finding(&grouping, sorted->pdata[i]);
	if (groups->len > TARGETS_MAX)
		return fail(error,
			    "the findings and lines make more than the limit of %d targets; keep those that matter",
			    TARGETS_MAX);

	g_autoptr(GPtrArray) added = make_targets(&grouping, findings);
	if (((Target *)added->pdata[0])->standing == TARGET_NOT_BUILT && !findings->may_miss_program)
		return fail_none_built(source, groups->pdata[0], error);

	g_autoptr(GHashTable) ids = target_ids(targets);
	for (unsigned i = 0; i < added->len; i++)
		target_set_id(added->pdata[i], ids);
	g_ptr_array_extend_and_steal(targets, g_steal_pointer(&added));
	return true;
}
