/* Takes in what the other fuzzers in the output folder have found: jobs, shards and AFL++ alike. */
#include "fuzzer/exec/input_files.h"
#include "fuzzer/output/outcome.h"
#include "fuzzer/output/restore.h"
#include "parts.h"

#include <sys/stat.h>

/* Seconds of importing from one shelf at a time. The rest of a long backlog waits for the next time. */
#define IMPORT_TIME 0.5

/* Bytes of a fuzzer's name that go into a file's. */
#define PEER_NAME_LENGTH 64

/* AFL++ creates a file and then fills it. One that has been empty for this many seconds is meant to be. */
#define WRITING_TIME 2

static bool is_being_written(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && file.st_size == 0 && labs(time(NULL) - file.st_mtime) < WRITING_TIME;
}

/* -1 if it is not the name of an input. */
static long id_of(const char *name)
{
	return g_str_has_prefix(name, "id:") ? (long)g_ascii_strtoll(name + strlen("id:"), NULL, 10) : -1;
}

/* A crash that another job has verified and minimised need not be again. */
static void adopt_verdicts(Campaign *campaign, const char *peer)
{
	g_autofree char *path = g_build_filename(folder_path(campaign->folder), peer, RESULT_FILE, NULL);
	g_autoptr(json_t) result = result_load(path, NULL);

	result_adopt_verdicts(campaign->result, result, folder_path(campaign->folder));
}

static bool import(Campaign *campaign, const char *peer, const char *path, long id, GError **error)
{
	g_autofree char *origin = g_strdup_printf("sync:%.*s,src:%06ld", PEER_NAME_LENGTH, peer, id);
	g_autoptr(GBytes) input = seed_read(path, NULL);

	if (!input || g_bytes_get_size(input) > campaign->fuzzer->max_length)
		return true;
	fuzzer_set_timeout(campaign->fuzzer, campaign->fuzzer->long_timeout);
	runner_try(campaign->fuzzer->runner, input_of(input));
	return campaign_take_foreign_finds(campaign, origin, !is_shelved_mutant(path), error);
}

static bool import_shelf(Campaign *campaign, const char *peer, Shelf shelf, GError **error)
{
	const char *folder = folder_path(campaign->folder);
	g_autofree char *key = g_build_filename(peer, shelf_name(shelf), NULL);
	g_autoptr(GPtrArray) names = file_names(folder, key);
	json_t *imported = json_object_get(campaign->state, "imported");
	long next = (long)member_number(imported, key), last = -1;

	for (unsigned i = 0; i < names->len; i++)
		last = MAX(last, id_of(names->pdata[i]));
	/* The fuzzer was started afresh, and counts from 0 again. */
	if (last + 1 < next)
		next = 0;
	if (shelf == SHELF_CRASHES && last >= next)
		adopt_verdicts(campaign, peer);

	double deadline = clock_now() + IMPORT_TIME;
	for (unsigned i = 0; i < names->len && clock_now() < deadline && !campaign_is_over(campaign); i++) {
		const char *name = names->pdata[i];

		/* What the other fuzzer has imported is also in the folder that it came from. */
		if (id_of(name) < next || strstr(name, ",sync:"))
			continue;

		g_autofree char *path = g_build_filename(folder, key, name, NULL);
		if (is_being_written(path))
			break;
		if (!import(campaign, peer, path, id_of(name), error))
			return false;
		json_object_set_new(imported, key, json_integer(id_of(name) + 1));
	}
	return true;
}

static void exchange_counts(Campaign *campaign, double now)
{
	const RunCounts *counts = &campaign->fuzzer->runner->counts;
	double speed = (double)(counts->runs - campaign->display.last_synced.runs) /
		       (now - campaign->display.last_synced.time);

	campaign->display.others =
		job_exchange_counts(campaign->job, (JobCounts){ counts->runs, counts->lost_runs, speed });
	campaign->display.last_synced = (Tally){ now, counts->runs };
}

bool task_sync(void *context, GError **error)
{
	Campaign *campaign = context;
	g_autoptr(GPtrArray) peers = file_names(folder_path(campaign->folder), ".");

	for (unsigned i = 0; i < peers->len; i++)
		if (!g_str_equal(peers->pdata[i], campaign->job->name) &&
		    (!import_shelf(campaign, peers->pdata[i], SHELF_CRASHES, error) ||
		     !import_shelf(campaign, peers->pdata[i], SHELF_QUEUE, error)))
			return false;
	exchange_counts(campaign, campaign_time(campaign));
	return true;
}
