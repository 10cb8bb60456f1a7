/* Fits the limits on memory and time to a report whose object is too large for them. */
#include "load_plan.h"

#include <math.h>

/* Bytes a second that a sanitized program can allocate, fill and free. */
#define BYTES_PER_SECOND (256 << 20)

/* An object takes this many times its size, with its shadow and the copy that a realloc() makes. */
#define MEMORY_FACTOR 2.5

/* The largest object of an overflow. The limit is what makes a report of exhausted memory happen, so that keeps it. */
static uint64_t largest_object(const GPtrArray *targets)
{
	uint64_t largest = 0;

	for (unsigned i = 0; i < targets->len; i++) {
		const Report *report = ((const Target *)targets->pdata[i])->report;

		if (report && report->kind != FAULT_OUT_OF_MEMORY)
			largest = MAX(largest, report->numbers.region_size);
	}
	return largest;
}

/* The heap must be able to grow to the limit that a report went past, which takes time too. Returns those seconds. */
static double fit_heap(Config *config, const GPtrArray *targets)
{
	uint64_t limit = 0;

	for (unsigned i = 0; i < targets->len; i++) {
		const Report *report = ((const Target *)targets->pdata[i])->report;

		limit = MAX(limit, report ? report->numbers.heap_limit : 0);
	}

	g_autofree char *text = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
	if (limit > config->program.memory && config->program.has_own_memory) {
		note("the report went past %s of memory, but going past [program] memory will count; raise that, or "
		     "remove the key",
		     text);
	} else if (limit > config->program.memory) {
		note("the report went past %s of memory, so a run may use as much", text);
		config->program.memory = limit;
	}
	return (double)MIN(limit, config->program.memory) / BYTES_PER_SECOND;
}

void plan_fit_limits(Plan *plan)
{
	Config *config = plan->config;
	uint64_t object = config->techniques.report_numbers ? MIN(largest_object(plan->targets), UINT64_MAX >> 8) : 0;
	uint64_t memory = (uint64_t)(MEMORY_FACTOR * (double)object);
	double seconds = (double)object / BYTES_PER_SECOND;
	g_autofree char *object_text = g_format_size_full(object, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *memory_text = g_format_size_full(memory, G_FORMAT_SIZE_IEC_UNITS);

	if (config->program.has_own_memory && object >= config->program.memory) {
		note("the report's object has %s, which [program] memory does not allow; raise it to %s, or remove the "
		     "key",
		     object_text, memory_text);
	} else if (!config->program.has_own_memory && memory > config->program.memory) {
		note("the report's object has %s, so a run may use %s of memory", object_text, memory_text);
		config->program.memory = memory;
	}
	if (config->program.timeout && seconds > config->program.timeout)
		note("a run with the report's object of %s may take %.0f s, which [program] timeout does not allow; "
		     "raise it, or remove the key",
		     object_text, ceil(seconds));
	config->program.longest_run = seconds + fit_heap(config, plan->targets);
}
