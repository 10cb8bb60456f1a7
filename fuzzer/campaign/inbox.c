/* Tries the files that a person or a script puts into the output folder's inbox, and says whether each helped. */
#include "fuzzer/exec/input_files.h"
#include "fuzzer/output/outcome.h"
#include "parts.h"

#include <math.h>
#include <sys/stat.h>

/* Seconds for which a file must not have changed. It may still be being written before that. */
#define SETTLING_TIME 0.1

/* Seconds of trying files at a time. The rest wait for the next time. */
#define TRYING_TIME 0.5

typedef struct {
	size_t triggered;
	unsigned testcases;
	uint64_t crashes, timeouts;
	double score;
} Standings;

static Standings standings_of(const Campaign *campaign)
{
	const RunCounts *counts = &campaign->fuzzer->runner->counts;
	Standings standings = { result_count_triggered(campaign->result), corpus_size(campaign->fuzzer->corpus),
				counts->crashes, counts->timeouts, 0 };

	for (size_t i = 0; i < campaign->result->target_count; i++)
		standings.score += campaign->result->targets[i].best_state_score;
	return standings;
}

static const char *effect_of(Standings before, Standings after)
{
	if (after.triggered > before.triggered)
		return "helped: it triggers a target";
	if (after.score > before.score)
		return "helped: it gets further toward a target than any input before, and is kept";
	if (after.testcases > before.testcases)
		return "helped: it shows something new, and is kept";
	if (after.crashes > before.crashes)
		return "did not help: it crashes, but triggers no target that is still open";
	if (after.timeouts > before.timeouts)
		return "did not help: it takes more than [program] timeout or memory allows";
	return "did not help: it shows nothing new, and is not kept";
}

static bool try_file(Campaign *campaign, const char *name, const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GBytes) input = seed_read(path, &failure);
	g_autofree char *shown = printable(name);
	Standings before = standings_of(campaign);

	if (!input) {
		note(INBOX "/%s was not tried: %s", shown, failure->message);
		return true;
	}
	fuzzer_set_timeout(campaign->fuzzer,
			   MAX(campaign->fuzzer->long_timeout, campaign->config->program.timeout ?: SEED_TIMEOUT));
	runner_try(campaign->fuzzer->runner, input_of(input));
	if (!campaign_take_foreign_finds(campaign, "sync:" INBOX, true, error))
		return false;
	note(INBOX "/%s %s", shown, effect_of(before, standings_of(campaign)));
	return true;
}

/* A file is tried again whenever it has changed. The other jobs get what the leader keeps. */
bool task_read_inbox(void *context, GError **error)
{
	Campaign *campaign = context;
	const char *folder = folder_path(campaign->folder);
	g_autoptr(GPtrArray) names = job_leads(campaign->job) ? file_names(folder, INBOX) : g_ptr_array_new();
	double deadline = clock_now() + TRYING_TIME, now = (double)g_get_real_time() / G_USEC_PER_SEC;

	for (unsigned i = 0; i < names->len && clock_now() < deadline && !campaign_is_over(campaign); i++) {
		g_autofree char *path = g_build_filename(folder, INBOX, names->pdata[i], NULL);
		struct stat file;

		if (stat(path, &file) != 0)
			continue;

		double changed = (double)file.st_ctim.tv_sec + (double)file.st_ctim.tv_nsec / 1e9;
		if (fabs(now - changed) < SETTLING_TIME ||
		    !g_hash_table_add(campaign->tried_files,
				      g_strdup_printf("%.6f %s", S_ISREG(file.st_mode) ? changed : 0, path)))
			continue;
		if (!S_ISREG(file.st_mode))
			note("%s is not a plain file, so it is not tried; put files straight into " INBOX "/", path);
		else if (!try_file(campaign, names->pdata[i], path, error))
			return false;
	}
	return true;
}
