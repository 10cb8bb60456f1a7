#include "option_words.h"

#include "plan.h"
#include "static/targets/nodes.h"

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_="

/* Nodes from the switch to the code that an option runs. */
#define LONGEST_CASE 8

static char *token_at(const Graph *graph, uint32_t index)
{
	return g_strndup(graph->strings + graph->tokens[index].first, graph->tokens[index].count);
}

static bool is_plain(const char *word)
{
	return g_ascii_isalnum(*word) && !word[strspn(word, WORD_CHARACTERS)];
}

static bool is_option(const char *word)
{
	return *word == '-' && is_plain(word + 1 + (word[1] == '-'));
}

static void add_once(GPtrArray *words, const char *prefix, const char *word)
{
	g_autofree char *whole = g_strconcat(prefix, word, NULL);

	if (!g_ptr_array_find_with_equal_func(words, whole, g_str_equal, NULL))
		g_ptr_array_add(words, g_steal_pointer(&whole));
}

static bool calls_parser(const Graph *graph, const Function *function)
{
	static const char *const parsers[] = {
		"getopt",	  "__posix_getopt",	    "getopt_long", "getopt_long_only", "argp_parse",
		"poptGetContext", "g_option_context_parse", NULL
	};

	SPAN_FOR_EACH(node, function->nodes) {
		Span callees = graph->nodes[node].callees;

		/* Many programs bring their own copy. */
		if (node_calls_any(graph, node, parsers) ||
		    (callees.count == 1 &&
		     strstr(graph_string(graph, graph->functions[graph->links[callees.first]].name), "getopt")))
			return true;
	}
	return false;
}

static bool is_near_entry(const Graph *graph, const Function *function)
{
	SPAN_FOR_EACH(i, function->callers)
		if (graph->functions[graph->nodes[graph->links[i]].function].flags & FUNCTION_ENTRY)
			return true;
	return function->flags & FUNCTION_ENTRY;
}

/* The constants below 128 that it compares with. */
static void find_characters(const Graph *graph, const Function *function, bool found[static 128])
{
	SPAN_FOR_EACH(node, function->nodes)
		SPAN_FOR_EACH(hook, graph->nodes[node].hooks)
			SPAN_FOR_EACH(i, graph->hooks[hook].constants)
				if (graph->constants[i] < 128)
					found[graph->constants[i]] = true;
}

static unsigned count_option_tokens(const Graph *graph, const Function *function)
{
	unsigned count = 0;

	SPAN_FOR_EACH(i, function->tokens) {
		g_autofree char *token = token_at(graph, i);

		count += is_option(token) && g_ascii_isalpha(token[strspn(token, "-")]);
	}
	return count;
}

/* Returns whether the function reads options. */
static bool read_function(OptionWords *words, const Function *function)
{
	const Graph *graph = words->graph;
	bool has_table = calls_parser(graph, function), is_near = is_near_entry(graph, function), compared[128] = { 0 };
	unsigned spelt_out = count_option_tokens(graph, function);

	if (!has_table && !is_near && spelt_out < 2)
		return false;
	find_characters(graph, function, compared);
	if (!has_table && !spelt_out && !compared['-'])
		return false;
	for (char letter[] = "A"; *letter <= 'z'; ++*letter)
		if (compared[(int)*letter] && g_ascii_isalpha(*letter))
			add_once(words->options, "-", letter);
	SPAN_FOR_EACH(i, function->tokens) {
		g_autofree char *token = token_at(graph, i);

		if (is_option(token))
			add_once(words->options, "", token);
		else if (is_plain(token) && (has_table || compared['-']))
			add_once(words->options, token[1] ? "--" : "-", token);
	}
	return true;
}

OptionWords *option_words_new(const Graph *graph)
{
	OptionWords *words = g_new(OptionWords, 1);

	*words = (OptionWords){ graph, g_new0(bool, graph->function_count), g_ptr_array_new_with_free_func(g_free) };
	for (FunctionId id = 0; id < graph->function_count && !(graph->flags & (GRAPH_HARNESS | GRAPH_MACHINE_CODE));
	     id++)
		words->parses[id] = read_function(words, &graph->functions[id]);
	return words;
}

void option_words_free(OptionWords *words)
{
	g_free(words->parses);
	g_ptr_array_unref(words->options);
	g_free(words);
}

void option_values_add(GPtrArray *values, const Graph *graph, FunctionId function)
{
	SPAN_FOR_EACH(i, graph->functions[function].tokens) {
		g_autofree char *token = token_at(graph, i);

		if (is_plain(token))
			add_once(values, "", token);
	}
}

/* The case of the nearest switch before a node of the code that reads options, if that is a letter; or 0. */
static char letter_before(const Graph *graph, NodeId node)
{
	for (unsigned steps = 0; steps < LONGEST_CASE; steps++) {
		Span conditions = conditions_of(graph, node), before = graph->nodes[node].predecessors;
		const Condition *condition = &graph->conditions[conditions.first];

		if (conditions.count == 1 && condition->hook != GRAPH_NONE &&
		    graph->hooks[condition->hook].kind == HOOK_SWITCH && condition->constant > 0 &&
		    condition->constant < 128 && g_ascii_isalpha(condition->constant))
			return (char)condition->constant;
		if (!before.count)
			break;
		node = graph->links[before.first];
	}
	return 0;
}

bool option_may_open(const OptionWords *words, NodeId way, bool ignores_input, NodeTest *has_run, const void *context,
		     char *letter)
{
	const Graph *graph = words->graph;

	if (!words->options->len)
		return false;
	if (words->parses[graph->nodes[way].function] && conditions_of(graph, way).count == 1 &&
	    (*letter = letter_before(graph, way)))
		return true;

	g_autoptr(GArray) setters = prerequisites(graph, way, has_run, context);
	ARRAY_FOR_EACH(Prerequisite, setter, setters) {
		if (setter->remoteness || !words->parses[graph->nodes[setter->node].function])
			continue;
		*letter = letter_before(graph, setter->node);
		return true;
	}
	return ignores_input;
}
