#include "built.h"

static void build_programs(void)
{
	work_folder_make();
	g_free(shell("ebfuzz-cc -O0 $PROGRAMS/pointers.c -o pointers0 -std=gnu11 -DNAME='a b' -I ../include -Wall\n"
		     "ebfuzz-cc -O2 -fsanitize=address,undefined $PROGRAMS/pointers.c -o pointers2\n"
		     "ebfuzz-cc -O1 -ffunction-sections -Wl,--gc-sections $PROGRAMS/pointers.c -o collected\n"
		     "ebfuzz-c++ -O2 $PROGRAMS/objects.cc -o objects\n"
		     "cc -DFOREIGN -c -fPIC $PROGRAMS/mixed.c -o foreign.o\n"
		     "cc -shared foreign.o -o libforeign.so\n"
		     "ebfuzz-cc $PROGRAMS/mixed.c foreign.o -o linked_in\n"
		     "ebfuzz-cc $PROGRAMS/mixed.c -L. -lforeign -Wl,-rpath,'$ORIGIN' -o with_library"));
}

static bool reaches_from(const Graph *graph, FunctionId caller, FunctionId callee, bool *visited)
{
	if (caller == callee)
		return true;
	if (visited[caller])
		return false;
	visited[caller] = true;
	SPAN_FOR_EACH(node, graph->functions[caller].nodes)
		SPAN_FOR_EACH(i, graph->nodes[node].callees)
			if (reaches_from(graph, graph->links[i], callee, visited))
				return true;
	return false;
}

static bool reaches(const Graph *graph, const char *caller, const char *callee)
{
	g_autofree bool *visited = g_new0(bool, graph->function_count);

	return reaches_from(graph, function_named(graph, caller), function_named(graph, callee), visited);
}

static const struct {
	const char *programs, *caller, *callee;
	const char *ruled_out; /* by points-to analysis */
} calls[] = {
	{ "pointers0 pointers2", "use_first", "to_first", "to_second" },
	{ "pointers0 pointers2", "use_second", "to_second", "to_first" },
	{ "pointers0 pointers2", "use_wrapped", "to_wrapped", "to_first" },
	{ "pointers2", "use_other_wrapped", "to_other_wrapped", "to_wrapped" },
	{ "pointers0 pointers2", "use_grown", "to_grown", "to_first" },
	{ "pointers0 pointers2", "use_variadic", "to_variadic", "to_first" },
	{ "pointers0 pointers2", "use_integer", "to_integer", "to_first" },
	{ "pointers0 pointers2", "use_table", "to_table", "to_first" },
	{ "pointers0 pointers2", "use_section", "to_section", "to_first" },
	{ "pointers0 pointers2", "use_thread", "to_thread", "to_first" },
	{ "pointers0 pointers2", "main", "use_thread", "never_used" },
	{ "pointers0 pointers2", "use_specific", "to_specific", "to_first" },
	{ "pointers0 pointers2", "use_text", "to_text", NULL },
	{ "pointers0 pointers2", "use_cast", "takes_fewer", "compare" },
	{ "pointers0 pointers2", "use_qsort", "compare", "takes_fewer" },
	{ "pointers0 pointers2", "use_strlen", NULL, "compare" },
	{ "pointers0 pointers2", "main", "aliased", NULL },
	{ "objects", "use_circle", "Circle::draw", "Circle::erase" },
	{ "objects", "use_circle", NULL, "Square::draw" },
	{ "objects", "use_member", "Square::erase", "Circle::erase" },
	{ "objects", "use_map", "Stored::draw", "Circle::draw" },
	{ "objects", "use_function", "in_function", "in_thread" },
	{ "objects", "use_stream", "Sink::overflow", "Circle::draw" },
	{ "objects", "use_thread", "in_thread", "in_function" },
	{ "objects", "use_once", "in_once", NULL },
	{ "objects", "use_exception", "Thrown::draw", "Circle::draw" },
	{ "linked_in with_library", "use_foreign", "by_pointer", "main" },
	{ "linked_in with_library", "use_foreign", "by_name", "by_neither" },
};

START_TEST(calls_are_never_missed_and_points_to_narrows_them)
{
	g_auto(GStrv) programs = g_strsplit(calls[_i].programs, " ", -1);

	for (char **name = programs; *name; name++) {
		g_autoptr(Graph) by_type = built_graph(*name, false), analysed = built_graph(*name, true);
		const char *caller = calls[_i].caller, *callee = calls[_i].callee, *ruled_out = calls[_i].ruled_out;

		ck_assert(analysed->flags & GRAPH_POINTS_TO && !(by_type->flags & GRAPH_POINTS_TO));
		ck_assert_msg(!callee || reaches(by_type, caller, callee), "%s: by type, no %s", *name, callee);
		ck_assert_msg(!callee || reaches(analysed, caller, callee), "%s: no %s", *name, callee);
		ck_assert_msg(!ruled_out || !reaches(analysed, caller, ruled_out), "%s: %s too", *name, ruled_out);
	}
}
END_TEST

static const struct {
	const char *function;
	uint32_t flags;
} roots[] = {
	{ "main", FUNCTION_ENTRY },
	{ "before_main", FUNCTION_CONSTRUCTOR },
	{ "after_main", FUNCTION_ANY_TIME },
	{ "on_signal", FUNCTION_ANY_TIME },
	{ "on_action", FUNCTION_ANY_TIME },
	{ "on_leaving", FUNCTION_ANY_TIME },
	{ "to_first", 0 },
};

START_TEST(functions_that_run_without_a_call_are_flagged)
{
	g_autoptr(Graph) graph = built_graph("pointers2", true);
	uint32_t flags = graph->functions[function_named(graph, roots[_i].function)].flags;

	ck_assert_uint_eq(flags & ~FUNCTION_ADDRESS_TAKEN, roots[_i].flags);
}
END_TEST

static const Node *node_calling(const Graph *graph, const char *callee)
{
	return &graph->nodes[graph->links[graph->functions[function_named(graph, callee)].callers.first]];
}

START_TEST(a_call_can_come_back_at_setjmp)
{
	g_autoptr(Graph) graph = built_graph("pointers2", true);
	const Node *entry = &graph->nodes[graph->functions[function_named(graph, "use_setjmp")].nodes.first];
	const Node *jumper = node_calling(graph, "jumps_back");

	ck_assert_str_eq(graph_string(graph, entry->library_callee), "_setjmp");
	ck_assert_uint_eq(graph->links[jumper->successors.first], graph->links[entry->successors.first]);
}
END_TEST

START_TEST(a_call_that_may_throw_leads_to_its_handler)
{
	g_autoptr(Graph) graph = built_graph("objects", true);

	ck_assert_uint_eq(node_calling(graph, "throws")->successors.count, 2);
}
END_TEST

START_TEST(dropped_code_is_left_out_and_the_rest_has_slots)
{
	g_autoptr(Graph) graph = built_graph("collected", true);

	for (FunctionId id = 0; id < graph->function_count; id++) {
		const Function *function = &graph->functions[id];
		ck_assert_str_ne(graph_string(graph, function->name), "never_used");
		ck_assert_uint_eq(graph->nodes[function->nodes.first].slots.count,
				  !(function->flags & FUNCTION_OUTSIDE));
	}
}
END_TEST

START_TEST(sanitizers_are_known)
{
	g_autoptr(Graph) plain = built_graph("pointers0", false), sanitized = built_graph("pointers2", false);

	ck_assert_uint_eq(plain->flags, 0);
	ck_assert_uint_eq(sanitized->flags, GRAPH_ASAN | GRAPH_LSAN | GRAPH_UBSAN);
}
END_TEST

START_TEST(tokens_are_found_through_tables)
{
	g_autoptr(Graph) graph = built_graph("pointers2", true);
	Span tokens = graph->functions[function_named(graph, "use_table")].tokens;

	ck_assert_uint_eq(tokens.count, 2);
	ck_assert_str_eq(graph_string(graph, graph->tokens[tokens.first].first), "keyword");
}
END_TEST

START_TEST(an_added_call_shows_at_both_ends)
{
	g_autoptr(Graph) graph = built_graph("pointers0", true);
	FunctionId callee = function_named(graph, "never_used");
	NodeId caller = node_calling(graph, "to_first") - graph->nodes;

	graph_add_call(graph, caller, callee);
	graph_add_call(graph, caller, callee);
	ck_assert(reaches(graph, "main", "never_used") && reaches(graph, "use_first", "to_first"));
	ck_assert_uint_eq(graph->functions[callee].callers.count, 1);
	ck_assert_ptr_eq(node_calling(graph, "never_used"), &graph->nodes[caller]);
}
END_TEST

START_TEST(a_damaged_cache_is_replaced)
{
	g_autoptr(Graph) first = built_graph("pointers0", true);
	g_free(shell("for file in ebfuzz/graphs/*; do echo damage | dd of=$file bs=1 seek=99 conv=notrunc status=none; "
		     "done"));
	g_autoptr(Graph) second = built_graph("pointers0", true), cached = built_graph("pointers0", true);

	ck_assert(g_bytes_equal(first->storage, second->storage) && g_bytes_equal(first->storage, cached->storage));
}
END_TEST

START_TEST(the_options_that_decide_parsing_are_recorded)
{
	g_autoptr(Program) program = built_program("pointers0");
	g_autoptr(GPtrArray) commands = program_compile_commands(program, NULL);

	ck_assert_uint_eq(commands->len, 1);
	const CompileCommand *command = commands->pdata[0];
	g_autofree char *arguments = g_strjoinv("|", command->arguments);
	ck_assert_str_eq(arguments, "-std=gnu11|-DNAME=a b|-I|../include");
	ck_assert(g_str_has_suffix(command->file, "/graph/pointers.c"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_unchecked_fixture(tests, build_programs, work_folder_remove);
	tcase_add_loop_test(tests, calls_are_never_missed_and_points_to_narrows_them, 0, G_N_ELEMENTS(calls));
	tcase_add_loop_test(tests, functions_that_run_without_a_call_are_flagged, 0, G_N_ELEMENTS(roots));
	tcase_add_test(tests, a_call_can_come_back_at_setjmp);
	tcase_add_test(tests, a_call_that_may_throw_leads_to_its_handler);
	tcase_add_test(tests, dropped_code_is_left_out_and_the_rest_has_slots);
	tcase_add_test(tests, sanitizers_are_known);
	tcase_add_test(tests, tokens_are_found_through_tables);
	tcase_add_test(tests, an_added_call_shows_at_both_ends);
	tcase_add_test(tests, a_damaged_cache_is_replaced);
	tcase_add_test(tests, the_options_that_decide_parsing_are_recorded);
}
