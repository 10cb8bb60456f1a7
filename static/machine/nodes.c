/* What lies within one node: its places, its probes and its hook. */
#include "blocks.h"
#include "hooks.h"

static ProbeKind kind_of(const Code *code, const Instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_BRANCH:
		return instruction->condition == CONDITION_NONE ? PROBE_OTHER : PROBE_BRANCH;
	case FLOW_JUMP:
		return is_tail_call(code, instruction) ? PROBE_TAIL_CALL : PROBE_JUMP;
	case FLOW_CALL:
		return PROBE_CALL;
	case FLOW_RETURN:
		return PROBE_RETURN;
	default:
		return PROBE_OTHER;
	}
}

static Probe probe_at(const Code *code, const Instruction *instruction)
{
	FrameRule rule = unwind_rule(code->unwind, instruction->address);
	uint32_t offset = binary_code_offset(code->image->binary, instruction->address, instruction->length);

	return (Probe){
		.module = code->module,
		.offset = instruction->probeable ? offset : 0,
		.address = instruction->address,
		.length = instruction->length,
		.kind = kind_of(code, instruction),
		.emulated = instruction->emulated,
		.condition = instruction->condition,
		.frame_register = rule.base,
		.frame_offset = rule.offset,
		.taken = GRAPH_NONE,
		.not_taken = GRAPH_NONE,
		.passed = GRAPH_NONE,
	};
}

/* Where the kernel refuses an instruction, as it does `notrack jmp`, the nearest in the node stands in for it. */
static void add_probes(Builder *builder, Node *node, const Code *code, const Instruction *first,
		       const Instruction *last)
{
	while (first < last && !first->probeable)
		first++;
	while (first < last && !last->probeable)
		last--;

	Probe probes[PROBES_PER_NODE] = { probe_at(code, first), probe_at(code, last) };
	g_array_append_vals(builder->tables[TABLE_PROBES], probes, PROBES_PER_NODE);
	if (!probes[PROBE_OF_LAST].offset)
		return;
	node->slots = (Span){ builder->tables[TABLE_SLOTS]->len, 1 };
	g_array_append_vals(builder->tables[TABLE_SLOTS], &(Slot){ code->module, probes[PROBE_OF_LAST].offset, 0 }, 1);
}

/* The closing call or branch keeps the last place, even if its location came earlier too. */
static void add_place(Builder *builder, Node *node, Place place)
{
	GArray *places = builder->tables[TABLE_PLACES];

	SPAN_FOR_EACH(i, node->places) {
		Place *earlier = &g_array_index(places, Place, i);

		if (earlier->location != place.location)
			continue;
		place.flags = earlier->flags |= place.flags;
		if (!(place.flags & (PLACE_CALL | PLACE_BRANCH)))
			return;
		g_array_remove_index(places, i);
		node->places.count--;
		break;
	}
	g_array_append_val(places, place);
	node->places.count++;
}

NodeId add_node(Builder *builder, const Code *code, const Instruction *first, const Instruction *last)
{
	bool calls = last->flow == FLOW_CALL || is_tail_call(code, last);
	NodeId id = builder_add_node(builder, (first->starts_block ? NODE_STARTS_BLOCK : 0) | (calls ? NODE_CALLS : 0));
	Node *node = builder_node(builder, id);
	uint32_t closing = calls ? PLACE_CALL : 0;

	if (is_sanitizer_report(code, last))
		node->flags |= NODE_REPORTS_FAULT;
	if (last->flow == FLOW_BRANCH || (last->flow == FLOW_JUMP && !calls))
		closing |= PLACE_BRANCH;
	for (const Instruction *at = first; at <= last; at++)
		add_place(builder, node, (Place){ at->location, at->place | (at == last ? closing : 0) });
	add_probes(builder, node, code, first, last);
	if (last->probeable)
		add_hook(builder, code, first, last);
	g_array_append_vals(builder->tables[TABLE_EXTENTS],
			    &(NodeExtent){ first->address, instruction_end(last), code->module, id }, 1);
	return id;
}
