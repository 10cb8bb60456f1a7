#include "evaluator.h"

#include "arrays.h"

#include <inttypes.h>
#include <stdio.h>

/* Crashes that one solve passes on. More are nearly always the same one. */
#define MAX_CRASHES 4

/* Bytes for a numeral of any length that is read, with its sign. */
#define NUMERAL_SIZE 40

void evaluator_init(Evaluator *evaluator, const SolveRequest *request)
{
	*evaluator = (Evaluator){
		.request = request,
		.base = g_byte_array_append(g_byte_array_sized_new(request->input.length + 1), request->input.bytes,
					    request->input.length),
		.rendered = g_byte_array_sized_new(request->input.length + 1),
	};
}

void evaluator_clear(Evaluator *evaluator)
{
	g_byte_array_unref(evaluator->base);
	g_byte_array_unref(evaluator->rendered);
	g_clear_pointer(&evaluator->base_log, g_array_unref);
}

bool evaluator_recall(Evaluator *evaluator, void *result, size_t size)
{
	const GByteArray *memo = evaluator->request->memo;

	if (evaluator->recalled == memo->len)
		return false;
	g_assert(evaluator->recalled + size <= memo->len);
	memcpy(result, memo->data + evaluator->recalled, size);
	evaluator->recalled += size;
	return true;
}

void evaluator_note(Evaluator *evaluator, const void *result, size_t size)
{
	if (!evaluator->is_interrupted)
		evaluator->recalled = g_byte_array_append(evaluator->request->memo, result, size)->len;
}

Point evaluator_origin(const Evaluator *evaluator)
{
	Point point = { .numeral_count = 0 };

	for (unsigned i = 0; i < evaluator->window; i++)
		point.bytes[i] = evaluator->base->data[evaluator->offsets[i]];
	return point;
}

static void render_numeral(GByteArray *bytes, Numeral numeral, uint64_t value)
{
	char text[NUMERAL_SIZE];
	int digits = numeral.moves_rest ? 1 : numeral.length;
	size_t length = numeral.base == 16  ? snprintf(text, sizeof(text), "%0*" PRIx64, digits, value)
			: numeral.base == 8 ? snprintf(text, sizeof(text), "%0*" PRIo64, digits, value)
					    : snprintf(text, sizeof(text), "%0*" PRId64, digits, (int64_t)value);
	size_t end = MIN(numeral.start + numeral.length, bytes->len), rest = bytes->len - end;

	/* What ended the numeral has to end the longer one too. */
	if (!numeral.moves_rest && rest) {
		text[length++] = (char)bytes->data[end];
		end = MIN(numeral.start + length, bytes->len);
		rest = bytes->len - end;
	}
	g_byte_array_set_size(bytes, MAX(bytes->len, numeral.start + length + rest));
	memmove(bytes->data + numeral.start + length, bytes->data + end, rest);
	memcpy(bytes->data + numeral.start, text, length);
	g_byte_array_set_size(bytes, numeral.start + length + rest);
}

Input evaluator_render(Evaluator *evaluator, const Point *point)
{
	GByteArray *bytes = evaluator->rendered;

	if (!point)
		return (Input){ evaluator->base->data, evaluator->base->len };
	g_byte_array_append(g_byte_array_set_size(bytes, 0), evaluator->base->data, evaluator->base->len);
	for (unsigned i = 0; i < evaluator->window; i++)
		bytes->data[evaluator->offsets[i]] = point->bytes[i];
	for (unsigned i = 0; i < point->numeral_count; i++)
		render_numeral(bytes, point->numerals[i], point->values[i]);
	return (Input){ bytes->data, MIN(bytes->len, MAX(evaluator->request->max_length, evaluator->base->len)) };
}

/* Whether a real run is needed and allowed. If not, `result` is from the memo, or is left as it is. */
static bool must_run(Evaluator *evaluator, void *result, size_t size)
{
	const SolveRequest *request = evaluator->request;

	if (evaluator_has_stopped(evaluator))
		return false;
	evaluator->runs++;
	if (evaluator_recall(evaluator, result, size))
		return false;
	evaluator->is_interrupted = *request->error || !request->has_budget(request->context);
	return !evaluator->is_interrupted;
}

static Reading reading_of(const Graph *graph, const Comparison *comparison, const Compare *entry)
{
	uint64_t operands[2];

	comparison_operands(graph, comparison, entry, operands);
	return (Reading){ true, comparison_is_met(graph, comparison, entry), operands[0], operands[1] };
}

/* By the hook's own predicate. */
static bool holds(const Graph *graph, const Compare *entry)
{
	Comparison comparison = { .hook = entry->hook, .wanted = graph->hooks[entry->hook].meaning };

	return comparison_is_met(graph, &comparison, entry);
}

/* A bit for each of the goal's kept comparisons that holds. */
static unsigned kept_truths(const Graph *graph, const Goal *goal, const GArray *log)
{
	unsigned truths = 0;

	for (unsigned i = 0; i < goal->kept_count; i++) {
		const Compare *entry = comparison_entry(
			log, &(Comparison){ .hook = goal->kept[i], .occurrence = goal->comparison.occurrence });

		truths |= (unsigned)(entry && holds(graph, entry)) << i;
	}
	return truths;
}

static Span hooks_of(const Goal *goal)
{
	HookId first = goal->comparison.hook, last = first;

	for (unsigned i = 0; i < goal->kept_count; i++) {
		first = MIN(first, goal->kept[i]);
		last = MAX(last, goal->kept[i]);
	}
	return (Span){ first, last + 1 - first };
}

/* One run, as the memo has it. */
typedef struct {
	Reading reading;
	uint8_t kept_truths;
	bool has_crashed;
} Sample;

static Sample take_sample(Evaluator *evaluator, const Goal *goal, const Point *point)
{
	const SolveRequest *request = evaluator->request;
	const Proviso *proviso = &goal->proviso;
	Input input = evaluator_render(evaluator, point);

	if (proviso->has_byte && (proviso->offset >= input.length || input.bytes[proviso->offset] != proviso->byte))
		return (Sample){ .has_crashed = false };

	uint32_t count = proviso->has_node ? tracer_count(request->tracer, proviso->node) : 0;
	const GArray *log =
		tracer_log_from(request->tracer, input, hooks_of(goal), goal->comparison.occurrence, request->error);
	const Compare *entry = comparison_entry(log, &goal->comparison);
	Sample sample = { .kept_truths = kept_truths(request->graph, goal, log),
			  .has_crashed = tracer_last_outcome(request->tracer) == RUN_CRASHED };

	if (entry && (!proviso->has_node || tracer_count(request->tracer, proviso->node) != count))
		sample.reading = reading_of(request->graph, &goal->comparison, entry);
	if (sample.has_crashed && evaluator->crashes < MAX_CRASHES && request->offer)
		request->offer(request->context, input);
	return sample;
}

Reading evaluator_read(Evaluator *evaluator, const Goal *goal, const Point *point)
{
	Sample sample = { .has_crashed = false };

	if (must_run(evaluator, &sample, sizeof(sample))) {
		sample = take_sample(evaluator, goal, point);
		evaluator_note(evaluator, &sample, sizeof(sample));
	}
	evaluator->crashes += sample.has_crashed;
	if (evaluator->runs == 1)
		evaluator->kept_truths = sample.kept_truths;
	if (goal->kept_count && sample.kept_truths != evaluator->kept_truths)
		return (Reading){ 0 };
	return sample.reading;
}

static gint compare_evaluations(gconstpointer a, gconstpointer b)
{
	const Compare *x = a, *y = b;

	return x->hook != y->hook ? (x->hook > y->hook) - (x->hook < y->hook) : x->occurrence - y->occurrence;
}

static GArray *sorted_log(Evaluator *evaluator, const Point *point)
{
	const SolveRequest *request = evaluator->request;
	GArray *log =
		g_array_copy((GArray *)tracer_log_compares(request->tracer, evaluator_render(evaluator, point),
							   (Span){ 0, request->graph->hook_count }, request->error));

	g_array_sort(log, compare_evaluations);
	return log;
}

static bool is_last_of_its_hook(const GArray *sorted, const Compare *entry)
{
	return entry + 1 == (const Compare *)sorted->data + sorted->len || entry[1].hook != entry->hook;
}

/*
 * A comparison that turns a run away is the last of its hook. One that ends a loop sooner is too, but in the base it
 * was neither an equality that held nor the last.
 */
static bool is_upset(const Evaluator *evaluator, const GArray *log, const Compare *entry)
{
	const Graph *graph = evaluator->request->graph;
	const GArray *base_log = evaluator->base_log;

	if (graph->hooks[entry->hook].kind != HOOK_COMPARE || !is_last_of_its_hook(log, entry) || !base_log->len)
		return false;

	const Compare *before = bsearch(entry, base_log->data, base_log->len, sizeof(Compare), compare_evaluations);
	return before && holds(graph, before) != holds(graph, entry) &&
	       (is_last_of_its_hook(base_log, before) ||
		memcmp(before->operands[0], before->operands[1], graph->hooks[entry->hook].width) == 0);
}

Upset evaluator_find_upset(Evaluator *evaluator, const Point *point)
{
	const SolveRequest *request = evaluator->request;
	Upset upset = { .comparison.hook = GRAPH_NONE };
	const Compare *first = NULL;

	if (!must_run(evaluator, &upset, sizeof(upset)))
		return upset;
	evaluator->base_log = evaluator->base_log ?: sorted_log(evaluator, NULL);

	g_autoptr(GArray) log = sorted_log(evaluator, point);
	ARRAY_FOR_EACH(Compare, entry, log)
		if ((!first || entry->order < first->order) && is_upset(evaluator, log, entry) &&
		    !(entry->hook == request->goal.comparison.hook &&
		      entry->occurrence == request->goal.comparison.occurrence))
			first = entry;
	if (first) {
		upset.comparison = comparison_of_entry(request->graph, first);
		upset.reading = reading_of(request->graph, &upset.comparison, first);
	}
	evaluator_note(evaluator, &upset, sizeof(upset));
	return upset;
}
