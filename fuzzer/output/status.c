#include "status.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

double status_interval(void)
{
	return isatty(STDERR_FILENO) ? 0.25 : 5;
}

void status_clear(void)
{
	if (isatty(STDERR_FILENO))
		fputs(ERASE_LINE, stderr);
}

static void append_targets(GString *line, const Status *status)
{
	const Result *result = status->result;
	const TargetResult *only = &result->targets[0];
	size_t reached = 0;

	if (result->target_count == 1) {
		g_string_append_printf(line, "score %.2f", only->best_state_score);
		if (only->furthest_frame.function)
			g_string_append_printf(line, " at %s:%u", only->furthest_frame.function,
					       only->furthest_frame.line);
		return;
	}
	for (size_t i = 0; i < result->target_count; i++)
		reached += result->targets[i].verdict <= VERDICT_REACHED;
	g_string_append_printf(line, "of %zu targets %zu reached, %zu triggered, %u active", result->target_count,
			       reached, result_count_triggered(result), status->targets.active);
}

void status_show(const Status *status)
{
	const Result *result = status->result;
	g_autoptr(GString) line = g_string_new(NULL);
	struct winsize terminal = { 0 };

	g_string_printf(line, "%.0f/%.0f s | %.0f runs/s, %.0f%% ended early | %u inputs, %u other crashes | ",
			result->seconds, status->budget, status->runs_per_second,
			100.0 * (double)result->terminated_early / (double)MAX(result->executions, 1), status->entries,
			result->other_crashes->len);
	append_targets(line, status);

	g_autofree char *safe = printable(line->str);
	if (!isatty(STDERR_FILENO))
		note("%s", safe);
	else if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 1)
		fprintf(stderr, ERASE_LINE "%.*s", terminal.ws_col - 1, safe);
	else
		fprintf(stderr, ERASE_LINE "%s", safe);
}
