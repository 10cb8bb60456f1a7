#include "detour.h"

GArray *detour_checks(const Fuzzer *fuzzer, const Recording *recording, unsigned tracked, const Testcase *ahead)
{
	const RunRecord *run = &recording->run;
	Turn turn = blocking_branch(run->graph, fuzzer->direction.tracking->targets[tracked].target,
				    recording->trace.progress[tracked].state, run->path);

	turn = turn_away_from(run->graph, turn, run->path, corpus_path(fuzzer->corpus, ahead));
	return deciding_comparisons(run, turn.way, fuzzer->config->techniques.deciding_comparison);
}
