#include "detour.h"

#include "arrays.h"

GArray *detour_checks(const Fuzzer *fuzzer, const Recording *recording, unsigned tracked, const Testcase *ahead)
{
	const RunRecord *run = &recording->run;
	Turn turn = blocking_branch(run->graph, fuzzer->direction.tracking->targets[tracked].target,
				    recording->trace.progress[tracked].state, run->path);

	turn = turn_away_from(run->graph, turn, run->path, corpus_path(fuzzer->corpus, ahead));
	return deciding_comparisons(run, turn.way, fuzzer->config->techniques.deciding_comparison);
}

void detour_add_goals(const GoalList *listing, const GArray *checks, unsigned most, Proviso proviso)
{
	ARRAY_FOR_EACH(Comparison, comparison, checks) {
		if (comparison->hook == GRAPH_NONE || listing->goals->len == most)
			continue;

		Goal goal = goal_among(&listing->recording->run, comparison, checks);
		goal.proviso = proviso;
		g_array_append_val(listing->goals, goal);
	}
}
