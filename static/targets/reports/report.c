#include "report.h"

#include "arrays.h"

/* Bytes from address 0 that are never mapped. An access there is through a null pointer. */
#define NULL_PAGE 4096

#define ADDRESS_MARK "address 0x"

const char *fault_kind_name(FaultKind kind)
{
	static const char *const names[FAULT_KIND_COUNT] = {
		[FAULT_UNKNOWN] = "unknown",
		[FAULT_HEAP_OVERFLOW] = "heap-buffer-overflow",
		[FAULT_STACK_BUFFER_OVERFLOW] = "stack-buffer-overflow",
		[FAULT_GLOBAL_OVERFLOW] = "global-buffer-overflow",
		[FAULT_USE_AFTER_FREE] = "heap-use-after-free",
		[FAULT_USE_AFTER_SCOPE] = "stack-use-after-scope",
		[FAULT_DOUBLE_FREE] = "double-free",
		[FAULT_BAD_FREE] = "bad-free",
		[FAULT_BAD_SIZE] = "negative-size-param",
		[FAULT_OUT_OF_MEMORY] = "out-of-memory",
		[FAULT_SEGV] = "segv",
		[FAULT_ABORT] = "abort",
		[FAULT_STACK_EXHAUSTION] = "stack-overflow",
		[FAULT_UNDEFINED] = "undefined-behavior",
		[FAULT_UNINITIALIZED] = "uninitialized",
		[FAULT_LEAK] = "leak",
		[FAULT_FPE] = "fpe",
		[FAULT_DATA_RACE] = "data-race",
		[FAULT_HANG] = "hang",
	};

	return names[kind];
}

const char *state_role_name(StateRole role)
{
	static const char *const names[] = {
		[ROLE_ALLOC] = "alloc",
		[ROLE_FREE] = "free",
		[ROLE_STEP] = "step",
		[ROLE_FAULT] = "fault",
	};

	return names[role];
}

Report *report_copy(const Report *report)
{
	Report *copy = g_memdup2(report, sizeof(*report));

	copy->headline = g_strdup(report->headline);
	copy->stacks = g_array_copy(report->stacks);
	ARRAY_FOR_EACH(Stack, stack, copy->stacks)
		stack->frames = g_array_copy(stack->frames);
	return copy;
}

void report_free(Report *report)
{
	if (!report)
		return;
	for (unsigned i = 0; i < report->stacks->len; i++)
		g_array_unref(g_array_index(report->stacks, Stack, i).frames);
	g_array_unref(report->stacks);
	g_free(report->headline);
	g_free(report);
}

const Stack *report_stack(const Report *report, StateRole role)
{
	for (unsigned i = report->stacks->len; i-- > 0;)
		if (g_array_index(report->stacks, Stack, i).role == role)
			return &g_array_index(report->stacks, Stack, i);
	return NULL;
}

uint64_t report_overshoot(const Report *report)
{
	FaultNumbers numbers = report->numbers;

	if (numbers.offset < 0)
		return -(uint64_t)numbers.offset - 1;
	return (uint64_t)numbers.offset - MIN((uint64_t)numbers.offset, numbers.region_size);
}

bool report_names_address(const Report *report)
{
	return report->headline && strstr(report->headline, ADDRESS_MARK);
}

bool report_is_null_access(const Report *report)
{
	if (report->kind != FAULT_SEGV || !report->headline)
		return false;
	if (!report_names_address(report))
		return strcasestr(report->headline, "Null-dereference");
	return g_ascii_strtoull(strstr(report->headline, ADDRESS_MARK) + strlen(ADDRESS_MARK), NULL, 16) < NULL_PAGE;
}
