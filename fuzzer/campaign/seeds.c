/* The inputs that a campaign starts from: what the output folder holds, then the seeds. */
#include "activity.h"
#include "fuzzer/exec/input_files.h"
#include "fuzzer/exec/protocol/learning.h"
#include "fuzzer/output/outcome.h"
#include "oss_fuzz_files.h"
#include "parts.h"

#include <xxhash.h>

/* Seconds for a seed when the campaign is nearly over, with timeout = auto. */
#define SHORTEST_SEED_TIMEOUT 0.25

/* Bytes of a seed's name that go into its name in the queue. */
#define SEED_NAME_LENGTH 100

typedef struct {
	Campaign *campaign;
	GHashTable *seen; /* hashes of the inputs so far: a resumed campaign has its seeds in its queue too */
} Intake;

bool campaign_take_seed_finds(Campaign *campaign, const char *path, GError **error)
{
	g_autofree char *name =
		g_strcanon(g_path_get_basename(path), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.", '_');
	g_autofree char *origin = g_strdup_printf("time:0,execs:0,orig:%.*s", SEED_NAME_LENGTH, name);

	return campaign_take_foreign_finds(campaign, origin, !is_shelved_mutant(path), error);
}

bool campaign_run_seed(Campaign *campaign, Input seed, const char *path, GError **error)
{
	Runner *runner = campaign->fuzzer->runner;
	double left = campaign->deadline - campaign_time(campaign);

	fuzzer_set_timeout(campaign->fuzzer,
			   campaign->config->program.timeout ?: CLAMP(left / 5, SHORTEST_SEED_TIMEOUT, SEED_TIMEOUT));
	if (runner_keep(runner, seed) == RUN_KILLED && path && !runner->error)
		note("leaving out %s, which takes more than %.2g s or [program] memory", path, runner->options.timeout);
	return campaign_take_seed_finds(campaign, path ?: "built-in", error);
}

static bool take(const Intake *intake, Input seed, const char *path, GError **error)
{
	Campaign *campaign = intake->campaign;

	if (!g_hash_table_add(intake->seen, GSIZE_TO_POINTER(XXH3_64bits(seed.bytes, seed.length))))
		return true;
	activity_show("running seed %u", g_hash_table_size(intake->seen));
	return campaign_run_seed(campaign, seed, path, error) &&
	       (!campaign->fuzzer->corpus->sound_count || campaign_do_tasks(campaign, TASK_SYNC, error));
}

static bool take_archive(const Intake *intake, const char *path, GError **error)
{
	g_autoptr(SeedArchive) archive = seed_archive_open(path, error);

	while (archive && !campaign_is_over(intake->campaign)) {
		GError *damage = NULL;
		const char *name = NULL;
		g_autoptr(GBytes) seed = seed_archive_next(archive, &name, &damage);

		if (damage)
			g_propagate_error(error, damage);
		if (!seed)
			return !damage;
		if (!take(intake, input_of(seed), name, error))
			return false;
	}
	return archive;
}

static bool take_file(const Intake *intake, const char *path, GError **error)
{
	/* Any other zip file may be a seed for a program that reads them. */
	if (g_str_has_suffix(path, SEED_ARCHIVE_SUFFIX))
		return take_archive(intake, path, error);

	g_autoptr(GPtrArray) seeds = inputs_read(intake->campaign->config, path, error);
	for (unsigned i = 0; seeds && i < seeds->len && !campaign_is_over(intake->campaign); i++)
		if (!take(intake, input_of(seeds->pdata[i]), path, error))
			return false;
	return seeds;
}

static bool take_files(const Intake *intake, const GPtrArray *paths, GError **error)
{
	for (unsigned i = 0; i < paths->len && !campaign_is_over(intake->campaign); i++)
		if (!take_file(intake, paths->pdata[i], error))
			return false;
	return true;
}

/* One that no longer crashes joins the queue, as the best start for a way around the fix. */
static bool take_old_reproducers(const Intake *intake, GError **error)
{
	Campaign *campaign = intake->campaign;
	const char *folder = folder_path(campaign->folder);
	g_autoptr(GPtrArray) names = file_names(folder, OLD_REPRODUCERS);
	const RunCounts *counts = &campaign->fuzzer->runner->counts;

	for (unsigned i = 0; i < names->len && !campaign_is_over(campaign); i++) {
		g_autofree char *path = g_build_filename(folder, OLD_REPRODUCERS, names->pdata[i], NULL);
		RunCounts before = *counts;

		if (g_str_has_suffix(path, ".txt"))
			continue;
		if (!take_file(intake, path, error))
			return false;
		if (counts->runs > before.runs && counts->crashes == before.crashes)
			note("%s does not crash this build", path);
	}
	return true;
}

bool campaign_take_in(Campaign *campaign, const GPtrArray *seeds, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const Intake intake = { campaign, seen };

	/* The other jobs get what comes of these from the leader. */
	if (job_leads(campaign->job) && !take_old_reproducers(&intake, error))
		return false;
	return take_files(&intake, folder_earlier_inputs(campaign->folder), error) && take_files(&intake, seeds, error);
}

bool campaign_inherit(Campaign *campaign, double until, GError **error)
{
	const Corpus *corpus = campaign->parent ? campaign->parent->fuzzer->corpus : NULL;

	while (corpus && campaign->inherited < corpus_size(corpus) && clock_now() < until &&
	       !campaign_is_over(campaign)) {
		const Testcase *testcase = corpus_get(corpus, campaign->inherited++);
		g_autoptr(GBytes) input = testcase_input(testcase);

		fuzzer_set_timeout(campaign->fuzzer, campaign->fuzzer->long_timeout);
		(corpus_size(campaign->fuzzer->corpus) ? runner_try : runner_keep)(campaign->fuzzer->runner,
										   input_of(input));
		if (!campaign_take_foreign_finds(campaign, "sync:parent", testcase->is_seed, error))
			return false;
	}
	return true;
}
