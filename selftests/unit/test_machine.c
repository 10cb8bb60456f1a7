/* The graph of machine code, held against what the processor does: each build is run one instruction at a time. */
#include "built.h"
#include "flows.h"
#include "machine.h"
#include "static/targets/nodes.h"
#include "targets.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

static const char *const builds[] = {
	"gcc -O0 -g",
	"gcc -O2 -g",
	"gcc -O2 -s",
	"gcc -O2 -s -fno-pie -no-pie",
	"gcc -Os -fcf-protection -fno-plt -Wl,-z,pack-relative-relocs",
	"g++ -O0 -g -fno-pie -no-pie",
	"g++ -O2 -s",
	"$(ebfuzz-cc -print-prog-name=clang) -O2 -g",
};

static void build_library(void)
{
	work_folder_make();
	g_free(shell("gcc -O2 -g -shared -fPIC -Wl,-z,now $PROGRAMS/../machine/words.c -o libwords.so"));
}

static Graph *decoded(const char *compiler)
{
	g_autofree char *command =
		g_strconcat(compiler, " $PROGRAMS/../machine/tour.c -L. -lwords -Wl,-z,now,-rpath,$PWD -o tour", NULL);
	g_autoptr(GError) error = NULL;

	g_free(shell(command));

	g_autoptr(Program) program =
		program_from_command((char *[]){ "./tour", NULL }, work_folder, NULL, NULL, &error);
	Graph *graph = program ? graph_from_machine_code(program, &error) : NULL;
	ck_assert_msg(graph, "%s", error->message);
	ck_assert_uint_eq(graph->module_count, 2);
	return graph;
}

typedef struct {
	const Graph *graph;
	pid_t pid;
	struct user_regs_struct registers;
	uint64_t biases[2];
	GHashTable *frames; /* a frame's identity -> the node that last ran in it */
	NodeId expected, expected_case;
	unsigned nodes, branches, comparisons, cases;
} Run;

static uint64_t find_bias(const Run *run, uint32_t module)
{
	g_autofree char *command = g_strdup_printf(
		"grep -m1 -F %s /proc/%d/maps", graph_string(run->graph, run->graph->modules[module].path), run->pid);
	g_autofree char *line = shell(command);
	uint64_t start = g_ascii_strtoull(line, NULL, 16);

	return start > UINT32_MAX ? start : 0;
}

static void start(Run *run)
{
	const char *path = graph_string(run->graph, run->graph->modules[0].path);
	int status;

	run->pid = fork();
	if (run->pid == 0) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execle(path, path, NULL, (char *[]){ "TOUR_STOPS=1", NULL });
		_exit(EXIT_FAILURE);
	}
	waitpid(run->pid, &status, 0);
	ptrace(PTRACE_SETOPTIONS, run->pid, 0, PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, run->pid, 0, 0);
	waitpid(run->pid, &status, 0);
	ck_assert(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
	for (uint32_t i = 0; i < G_N_ELEMENTS(run->biases); i++)
		run->biases[i] = find_bias(run, i);
}

static uint64_t register_value(const Run *run, Register name)
{
	const struct user_regs_struct *r = &run->registers;
	const uint64_t values[] = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi, r->r8,
				    r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip, 0 };

	return values[name];
}

static uint64_t operand_value(const Run *run, const Operand *operand)
{
	uint64_t sum = operand->value + register_value(run, operand->base) +
		       register_value(run, operand->index) * operand->scale;

	return operand->kind == OPERAND_MEMORY ? (uint64_t)ptrace(PTRACE_PEEKDATA, run->pid, sum, 0) : sum;
}

static bool links_hold(const Graph *graph, Span span, uint32_t id)
{
	SPAN_FOR_EACH(i, span)
		if (graph->links[i] == id)
			return true;
	return false;
}

static bool may_call(const Graph *graph, NodeId caller, FunctionId callee)
{
	FunctionId pointers = function_named(graph, MACHINE_POINTERS);

	return links_hold(graph, graph->nodes[caller].callees, callee) ||
	       (links_hold(graph, graph->nodes[caller].callees, pointers) &&
		links_hold(graph, graph->nodes[graph->functions[pointers].nodes.first].callees, callee));
}

/* A function is entered from the node that ran last in its frame, by a tail call, or in the nearest frame above. */
static bool is_called(const Run *run, uint64_t frame, FunctionId function)
{
	for (uint64_t above = frame; above < frame + 4096; above += sizeof(uint64_t)) {
		void *node;

		if (g_hash_table_lookup_extended(run->frames, GSIZE_TO_POINTER(above), NULL, &node) &&
		    may_call(run->graph, GPOINTER_TO_UINT(node), function))
			return true;
	}
	return false;
}

static void check_arrival(Run *run, NodeId node, const Probe *probe)
{
	const Graph *graph = run->graph;
	const Function *function = &graph->functions[graph->nodes[node].function];
	uint64_t frame = register_value(run, probe->frame_register) + probe->frame_offset;
	void *before = NULL;
	bool follows = g_hash_table_lookup_extended(run->frames, GSIZE_TO_POINTER(frame), NULL, &before) &&
		       links_hold(graph, graph->nodes[GPOINTER_TO_UINT(before)].successors, node);

	ck_assert_msg(follows || !run->nodes ||
			      (node == function->nodes.first && is_called(run, frame, graph->nodes[node].function)),
		      "no edge leads to 0x%x in %s", probe->address, graph_string(graph, function->name));
	ck_assert(run->expected == GRAPH_NONE || run->expected == node);
	if (follows && graph->nodes[GPOINTER_TO_UINT(before)].successors.count > 2 &&
	    run->expected_case != GRAPH_NONE) {
		ck_assert_uint_eq(node, run->expected_case);
		run->expected_case = GRAPH_NONE;
		run->cases++;
	}
	g_hash_table_insert(run->frames, GSIZE_TO_POINTER(frame), GUINT_TO_POINTER(node));
	run->expected = GRAPH_NONE;
	run->nodes++;
}

/* Where the graph's conditions say that a jump table leads for this value. */
static NodeId case_for(const Graph *graph, HookId hook, uint64_t value)
{
	for (const Condition *each = graph->conditions; each < graph->conditions + graph->condition_count; each++)
		if (each->hook == hook &&
		    (uint64_t)each->constant == (value & low_bits(8 * graph->hooks[hook].width)) &&
		    !links_hold(graph, graph->nodes[each->node].successors, each->way))
			return each->way;
	return GRAPH_NONE;
}

static void check_branch(Run *run, NodeId node, const Probe *probe)
{
	enum {
		JE = 4,
		JNE = 5,
		ZERO_FLAG = 0x40
	};
	bool zero = run->registers.eflags & ZERO_FLAG;

	if (probe->condition == JE || probe->condition == JNE) {
		run->expected = zero == (probe->condition == JE) ? probe->taken : probe->not_taken;
		run->branches++;
	}
	SPAN_FOR_EACH(hook, run->graph->nodes[node].hooks) {
		const Operand *operands = machine_operands(run->graph, hook);
		const Hook *known = &run->graph->hooks[hook];
		uint64_t left = operand_value(run, &operands[0]) & operand_value(run, &operands[2]);
		bool holds = predicate_holds(known->meaning, known->width, left, operand_value(run, &operands[1]));

		if (known->kind == HOOK_SWITCH) {
			run->expected_case = case_for(run->graph, hook, left);
			continue;
		}
		ck_assert(run->expected == GRAPH_NONE || run->expected == (holds ? probe->taken : probe->not_taken));
		run->expected = holds ? probe->taken : probe->not_taken;
		run->comparisons++;
	}
}

static void check_instruction(Run *run, uint32_t module)
{
	uint64_t address = run->registers.rip - run->biases[module];
	const NodeExtent *extent = machine_extent_at(run->graph, module, address);
	if (!extent)
		return;

	const Probe *first = machine_first_probe(run->graph, extent->node),
		    *last = machine_probe(run->graph, extent->node);
	if (first && first->address == address)
		check_arrival(run, extent->node, first);
	if (last && last->address == address && last->kind == PROBE_BRANCH)
		check_branch(run, extent->node, last);
}

START_TEST(edges_frames_and_operands_agree_with_the_processor)
{
	g_autoptr(Graph) graph = decoded(builds[_i]);
	g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
	Run run = { .graph = graph, .frames = frames, .expected = GRAPH_NONE, .expected_case = GRAPH_NONE };
	int status;

	start(&run);
	while (ptrace(PTRACE_SINGLESTEP, run.pid, 0, 0) == 0 && waitpid(run.pid, &status, 0) > 0 &&
	       WIFSTOPPED(status)) {
		ptrace(PTRACE_GETREGS, run.pid, 0, &run.registers);
		for (uint32_t module = 0; module < graph->module_count; module++)
			check_instruction(&run, module);
	}
	ck_assert_int_eq(status, 0);
	ck_assert_uint_gt(run.nodes, 100);
	ck_assert_uint_gt(run.branches, 10);
	ck_assert_uint_gt(run.comparisons, 20);
	/* Without optimisation a newer gcc makes no jump tables. */
	ck_assert(run.cases > 0 || strstr(builds[_i], "-O0"));
}
END_TEST

static unsigned most_successors(const Graph *graph, const char *function)
{
	Span nodes = graph->functions[function_named(graph, function)].nodes;
	unsigned most = 0;

	SPAN_FOR_EACH(node, nodes)
		most = MAX(most, graph->nodes[node].successors.count);
	return most;
}

START_TEST(edges_claim_little_more_than_can_happen)
{
	g_autoptr(Graph) graph = decoded("gcc -O2");
	const Function *jumper = &graph->functions[function_named(graph, "give_up")];
	const Function *dispatch = &graph->functions[function_named(graph, "dispatch")];

	ck_assert_uint_eq(most_successors(graph, "dispatch"), 6);
	ck_assert_uint_eq(most_successors(graph, "interpret"), 3);
	ck_assert_uint_eq(jumper->nodes.count, 1);
	ck_assert_uint_eq(dispatch->flags, 0);
	ck_assert_uint_eq(graph->functions[function_named(graph, "thrice")].flags, FUNCTION_ADDRESS_TAKEN);
	SPAN_FOR_EACH(node, dispatch->nodes)
		ck_assert(!(graph->nodes[node].flags & NODE_CALLS_INDIRECTLY));
}
END_TEST

START_TEST(main_is_found_with_no_symbol)
{
	g_autoptr(Graph) named = decoded(_i ? "gcc -O2 -fno-pie -no-pie" : "gcc -O2");
	g_autoptr(Graph) stripped = decoded(_i ? "gcc -O2 -fno-pie -no-pie -s" : "gcc -O2 -s");
	const Probe *entry = machine_first_probe(named, named->functions[function_named(named, "main")].nodes.first);
	NodeId node = machine_extent_at(stripped, 0, entry->address)->node;

	ck_assert(stripped->functions[stripped->nodes[node].function].flags & FUNCTION_ENTRY);
}
END_TEST

START_TEST(constants_strings_and_comparisons_reach_the_solver)
{
	g_autoptr(Graph) graph = decoded("gcc -O2 -g");
	bool constant = false, token = false, bytes = false;

	for (const Hook *hook = graph->hooks; hook < graph->hooks + graph->hook_count; hook++) {
		constant |= hook->constants.count && graph->constants[hook->constants.first] == 0x1badcafe;
		bytes |= hook->kind == HOOK_BYTES &&
			 graph->nodes[hook->node].function == function_named(graph, "words_find");
	}

	Span tokens = graph->functions[function_named(graph, "words_find")].tokens;
	SPAN_FOR_EACH(i, tokens)
		token |= g_str_equal(graph_string(graph, graph->tokens[i].first), "crash");
	ck_assert(constant && token && bytes);
}
END_TEST

/* Frames as a crash in stripped code shows them: the first instruction of one function, and a call of it. */
static Report *stripped_report(const Graph *graph, const Graph *named, const char *function, unsigned caller)
{
	const Function *callee = &named->functions[function_named(named, function)];
	const Probe *probes[] = { machine_first_probe(named, callee->nodes.first),
				  machine_probe(named, named->links[callee->callers.first + caller]) };
	Report *report = g_new(Report, 1);
	Stack stack = { ROLE_FAULT, g_array_new(false, false, sizeof(Frame)) };

	for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
		Frame frame = module_frame(graph, 0);

		frame.offset = probes[i]->address;
		g_array_append_val(stack.frames, frame);
	}
	*report = (Report){ .kind = FAULT_SEGV, .format = "asan", .stacks = g_array_new(false, false, sizeof(Stack)) };
	g_array_append_val(report->stacks, stack);
	return report;
}

START_TEST(a_crash_in_stripped_code_matches_by_address)
{
	g_autoptr(Graph) named = decoded("gcc -O0");
	g_autoptr(Graph) graph = decoded("gcc -O0 -s");
	g_autoptr(GPtrArray) targets = targets_new();
	g_autoptr(Report) same = stripped_report(graph, named, "twice", 0);
	g_autoptr(Report) other_caller = stripped_report(graph, named, "twice", 1);
	g_autoptr(Report) other_site = stripped_report(graph, named, "thrice", 0);

	ck_assert(targets_add_report(targets, graph, stripped_report(graph, named, "twice", 0), NULL));
	ck_assert_int_eq(target_match(targets->pdata[0], same), MATCH_FULL);
	ck_assert_int_eq(target_match(targets->pdata[0], other_caller), MATCH_NEAR);
	ck_assert_int_eq(target_match(targets->pdata[0], other_site), MATCH_NONE);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, build_library, work_folder_remove);
	tcase_add_loop_test(tests, edges_frames_and_operands_agree_with_the_processor, 0, G_N_ELEMENTS(builds));
	tcase_add_test(tests, edges_claim_little_more_than_can_happen);
	tcase_add_loop_test(tests, main_is_found_with_no_symbol, 0, 2);
	tcase_add_test(tests, a_crash_in_stripped_code_matches_by_address);
	tcase_add_test(tests, constants_strings_and_comparisons_reach_the_solver);
}
