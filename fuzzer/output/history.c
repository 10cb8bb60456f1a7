#include "history.h"

/* Seconds between samples: this share of the time so far, so that any campaign has enough, within these limits. */
#define SAMPLING_SHARE 0.01
#define SHORTEST_GAP 0.1
#define LONGEST_GAP 60.0

struct History {
	GString *unsaved;
	const char **phases; /* for each target */
	double next_sample;
	double last_time, speed;
	uint64_t last_runs;
	uint32_t edges; /* the most so far: the counters that are in use come and go with the aim */
};

History *history_new(size_t target_count)
{
	History *history = g_new0(History, 1);

	history->unsaved = g_string_new(NULL);
	history->phases = g_new0(const char *, target_count);
	return history;
}

void history_free(History *history)
{
	g_string_free(history->unsaved, TRUE);
	g_free(history->phases);
	g_free(history);
}

static void add_line(History *history, json_t *record)
{
	g_autofree char *line = json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(8));

	if (line)
		g_string_append_printf(history->unsaved, "%s\n", line);
	json_decref(record);
}

bool history_wants_sample(const History *history, double now)
{
	return now >= history->next_sample;
}

/* The last sample may follow another at once, and a few runs say nothing of the speed. */
static void measure_speed(History *history, const Result *result)
{
	double elapsed = result->seconds - history->last_time;

	if (elapsed <= 0 || (history->last_time && elapsed < SHORTEST_GAP))
		return;
	history->speed = (double)(result->executions - history->last_runs) / elapsed;
	history->last_time = result->seconds;
	history->last_runs = result->executions;
}

void history_add_sample(History *history, const Status *status)
{
	const Result *result = status->result;
	double score = 0;

	for (size_t i = 0; i < result->target_count; i++)
		score += result->targets[i].best_state_score / (double)result->target_count;
	measure_speed(history, result);
	history->edges = MAX(history->edges, status->edges);
	add_line(history, json_pack("{sf sf sI sf}", "seconds", result->seconds, "score", score, "edges",
				    (json_int_t)history->edges, "runs_per_second", history->speed));
	history->next_sample = result->seconds + CLAMP(SAMPLING_SHARE * result->seconds, SHORTEST_GAP, LONGEST_GAP);
}

void history_add_schedule(History *history, const Result *result, const TargetSchedule *schedule, double now)
{
	json_t *changes = NULL;

	for (size_t i = 0; i < result->target_count; i++) {
		const char *phase = target_schedule_phase(schedule, i);

		if (phase == history->phases[i])
			continue;
		changes = changes ?: json_object();
		json_object_set_new(changes, result->targets[i].target->id, json_string(phase));
		history->phases[i] = phase;
	}
	if (changes)
		add_line(history, json_pack("{sf so}", "seconds", now, "schedule", changes));
}

char *history_take(History *history)
{
	char *lines = g_string_free(history->unsaved, FALSE);

	history->unsaved = g_string_new(NULL);
	return lines;
}
