/* fuzzer_stats and plot_data, as AFL++'s afl-whatsup and afl-plot read them. */
#include "status.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLOT_HEADER                                                                                     \
	"# relative_time, cycles_done, cur_item, corpus_count, pending_total, pending_favs, map_size, " \
	"saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, edges_found\n"

#define SETUP_FILE "fuzzer_setup"

/* The row for time 0. With it even the shortest campaign has the two that afl-plot needs. */
#define PLOT_ORIGIN "0, 0, 0, 0, 0, 0, 0.00%, 0, 0, 0, 0.00, 0, 0\n"

static double own_processor_time(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static double coverage_percent(const Status *status)
{
	return 100.0 * status->edges / MAX(status->counters, 1);
}

/* When an input was last put on a shelf, or 0. */
static double last_shelved(const Folder *folder, Shelf shelf, const char *name)
{
	g_autofree char *path = g_build_filename(folder_path(folder), folder_job(folder), name, NULL);
	struct stat status;

	return folder_count(folder, shelf) && stat(path, &status) == 0 ? (double)status.st_mtime : 0;
}

static bool save_statistics(const Status *status, Folder *folder, GError **error)
{
	const Result *result = status->result;
	double now = (double)g_get_real_time() / G_USEC_PER_SEC, started = now - result->seconds;
	const struct {
		const char *name;
		double value;
		int decimals;
	} rows[] = {
		{ "start_time", started, 0 },
		{ "last_update", now, 0 },
		{ "run_time", result->seconds, 0 },
		{ "fuzzer_pid", getpid(), 0 },
		{ "cycles_done", 0, 0 },
		{ "cycles_wo_finds", 0, 0 },
		{ "cur_item", 0, 0 },
		/* afl-whatsup divides by execs_done and corpus_count. */
		{ "execs_done", (double)MAX(result->executions, 1), 0 },
		{ "execs_per_sec", (double)result->executions / result->seconds, 2 },
		{ "corpus_count", MAX(status->entries, 1), 0 },
		{ "corpus_favored", status->favoured, 0 },
		{ "pending_favs", status->unfuzzed_favoured, 0 },
		{ "pending_total", status->unfuzzed, 0 },
		{ "saved_crashes", folder_count(folder, SHELF_CRASHES), 0 },
		{ "saved_hangs", folder_count(folder, SHELF_HANGS), 0 },
		{ "last_find", status->last_find ? started + status->last_find : 0, 0 },
		{ "last_crash", last_shelved(folder, SHELF_CRASHES, "crashes"), 0 },
		{ "last_hang", last_shelved(folder, SHELF_HANGS, "hangs"), 0 },
		{ "exec_timeout", status->timeout * 1000, 0 },
		{ "edges_found", status->edges, 0 },
		{ "total_edges", status->counters, 0 },
		{ "terminated_early", (double)result->terminated_early, 0 },
		{ "timeouts", (double)status->timeouts, 0 },
		{ "unrewindable_runs", (double)status->unrewindable_runs, 0 },
		{ "probes", status->probes, 0 },
		{ "dead_ends", status->dead_ends, 0 },
		{ "probe_hits", (double)status->probe_hits, 0 },
		{ "scheduling_time", status->steering_time, 2 },
		{ "own_cpu_time", own_processor_time(), 2 },
	};
	g_autoptr(GString) text = g_string_new(NULL);
	/* afl-whatsup runs this file as a shell script. */
	g_autofree char *banner =
		g_strcanon(g_path_get_basename(status->program), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		g_string_append_printf(text, "%-18s: %.*f\n", rows[i].name, rows[i].decimals, rows[i].value);
	g_string_append_printf(text, "%-18s: %.2f%%\n%-18s: %s\n", "bitmap_cvg", coverage_percent(status), "afl_banner",
			       banner);
	return folder_job_write(folder, "fuzzer_stats", input_of_text(text->str), error);
}

bool status_save(const Status *status, Folder *folder, GError **error)
{
	g_autofree char *plot = g_build_filename(folder_path(folder), folder_job(folder), "plot_data", NULL);
	g_autofree char *setup = g_build_filename(folder_job(folder), SETUP_FILE, NULL);
	g_autofree char *row = g_strdup_printf("%s%.0f, 0, 0, %u, %u, %u, %.2f%%, %u, %u, 0, %.2f, %" PRIu64 ", %u\n",
					       g_file_test(plot, G_FILE_TEST_EXISTS) ? "" : PLOT_HEADER PLOT_ORIGIN,
					       status->result->seconds, status->entries, status->unfuzzed,
					       status->unfuzzed_favoured, coverage_percent(status),
					       folder_count(folder, SHELF_CRASHES), folder_count(folder, SHELF_HANGS),
					       status->runs_per_second, status->result->executions, status->edges);

	/* afl-whatsup knows a fuzzer's folder by this file. */
	bool is_set_up = file_exists(folder_path(folder), setup);

	return (is_set_up ||
		folder_job_write(folder, SETUP_FILE, input_of_text("# command line:\nebfuzz run\n"), error)) &&
	       save_statistics(status, folder, error) && folder_job_append(folder, "plot_data", row, error);
}
