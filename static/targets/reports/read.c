/* From a file to its reports: unwrap, scan, symbolise, merge. */
#include "core.h"
#include "format.h"
#include "load_address.h"
#include "merge.h"
#include "signals.h"
#include "static/targets/symbols/symbolizer.h"
#include "unwrap/unwrap.h"

/* Different reports in one file. Each becomes a target, at the cost of a pass over the program. */
#define REPORTS_MAX 10000

static const Format unread_frames = { NULL, (const Cue[]){ { FRAME_NUMBER, cue_unread_frame, 0 }, { 0 } } };

/* Most number their frames alike, so those with the stricter syntax come first. */
static const Format *const formats[] = {
	&format_frame_list,
	&format_gdb,
	&format_lldb,
	&format_coredumpctl,
	&format_sanitizer,
	&format_valgrind,
	&format_eu_stack,
	&format_glibc,
	&format_oss_fuzz,
	&unread_frames,
	NULL,
};
static const Format *const loose_formats[] = { &format_own_assertion, &format_plain_frames, NULL };

static bool fail_no_stack(const char *name, GError **error)
{
	g_autoptr(GString) titles = g_string_new(NULL);

	for (const Format *const *format = formats; (*format)->title; format++)
		g_string_append_printf(titles, "%s, ", (*format)->title);
	return fail(error, "%s has no stack trace; ebfuzz reads %sand uncompressed core files", name, titles->str);
}

static bool check_count(GPtrArray *reports, const char *name, GError **error)
{
	if (reports->len > REPORTS_MAX)
		reports_drop_repeats(reports);
	return reports->len <= REPORTS_MAX ||
	       fail(error, "%s has more than the limit of %d different reports; cut out those that matter", name,
		    REPORTS_MAX);
}

/* Fills `loose` from the loose formats, for as long as the others have found nothing. */
static bool scan_text(Excerpts *excerpts, const char *name, GPtrArray *reports, GPtrArray *loose, NamedSignals *signals,
		      GError **error)
{
	static Scanner *scanner, *loose_scanner;

	if (g_once_init_enter(&scanner)) {
		loose_scanner = scanner_new(loose_formats);
		g_once_init_leave(&scanner, scanner_new(formats));
	}

	g_autoptr(Builder) builder = builder_new(reports), loose_builder = builder_new(loose);
	GError *failure = NULL;
	for (GString *text; !failure && (text = excerpts_next(excerpts, &failure));) {
		unwrap(text);
		signals_find(signals, text->str);
		scanner_read(scanner, text->str, builder);
		if (!reports->len && !builder_has_frames(builder))
			scanner_read(loose_scanner, text->str, loose_builder);
		check_count(reports->len ? reports : loose, name, &failure);
	}
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static void note_missing_frames(const GPtrArray *reports, const char *name)
{
	uint64_t count = 0;

	for (unsigned i = 0; i < reports->len; i++)
		count += ((const Report *)reports->pdata[i])->missing_frames;
	if (count)
		note("%s: by their numbers, %" G_GUINT64_FORMAT " of the frames are missing or could not be read", name,
		     count);
}

static bool read_text(const char *path, const char *name, GPtrArray *reports, GError **error)
{
	g_autoptr(Excerpts) excerpts = excerpts_open(path, error);
	g_autoptr(GPtrArray) loose = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
	NamedSignals signals = { 0 };

	if (!excerpts || !scan_text(excerpts, name, reports, loose, &signals, error))
		return false;
	if (!reports->len)
		g_ptr_array_extend_and_steal(reports, g_steal_pointer(&loose));
	signals_apply(&signals, reports, name);
	note_missing_frames(reports, name);
	return true;
}

static bool read_core(const char *path, const char *program, GPtrArray *reports, GError **error)
{
	Report *report = core_read(path, program, error);

	if (report)
		g_ptr_array_add(reports, report);
	return report;
}

typedef struct {
	unsigned named;
	const Frame *address; /* the first frame that is no more than that, or NULL */
} Census;

static Census take_census(const Report *report)
{
	Census census = { 0 };

	for (unsigned i = report->stacks->len; i-- > 0;) {
		const GArray *frames = g_array_index(report->stacks, Stack, i).frames;

		for (unsigned j = 0; j < frames->len; j++) {
			const Frame *frame = &g_array_index(frames, Frame, j);

			if (frame->function || frame->line)
				census.named++;
			else if (!census.address)
				census.address = frame;
		}
	}
	return census;
}

static bool has_frames(const Report *report)
{
	Census census = take_census(report);

	return census.named || census.address;
}

/* Drops the reports that lie wholly in libraries, such as valgrind's on the dynamic loader. */
static bool drop_foreign(GPtrArray *reports, const char *name, GError **error)
{
	unsigned before = reports->len;

	for (unsigned i = before; i-- > 0;)
		if (!has_frames(reports->pdata[i]))
			g_ptr_array_remove_index(reports, i);
	if (!reports->len)
		return fail(error,
			    "the stacks in %s show only system libraries or unknown addresses; get a whole backtrace "
			    "from a build with -g",
			    name);
	if (reports->len < before)
		note("%s: left out %u of %u reports, which show none of the program's frames", name,
		     before - reports->len, before);
	return true;
}

/* Addresses are of no use unless they were symbolised, so says why they were not. */
static bool explain_addresses(const GPtrArray *reports, const char *name, const char *program, Symbolizer *symbolizer,
			      GError **error)
{
	const Frame *address = NULL;
	unsigned usable = 0;

	for (unsigned i = 0; i < reports->len; i++) {
		Census census = take_census(reports->pdata[i]);

		usable += census.named > 0;
		if (!census.named && !address)
			address = census.address;
	}
	if (!address)
		return true;
	if (!program) {
		note("%s has a report with addresses but no names; --program FILE symbolises them", name);
		return true;
	}

	g_autofree char *why = NULL;
	if (symbolizer_find_file(symbolizer, address))
		why = g_strdup_printf("%s has no symbols for them", address->module);
	else if (address->build_id)
		why = g_strdup_printf("they are from a build of %s with the build id %s, which %s does not have",
				      address->module, address->build_id, program);
	else
		why = g_strdup_printf("they are from %s, not %s", address->module, program);
	if (!usable)
		return fail(error,
			    "%s has only addresses, and %s; get a symbolised report, or run 'ebfuzz states --program' "
			    "on the binary that crashed",
			    name, why);
	note("%s has a report with only addresses, and %s", name, why);
	return true;
}

static const char *name_of(const char *path)
{
	return g_str_equal(path, "-") ? "standard input" : path;
}

GPtrArray *reports_parse(const char *path, const char *program, GError **error)
{
	g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);

	if (!g_str_equal(path, "-") && is_core_file(path) ? !read_core(path, program, reports, error)
							  : !read_text(path, name_of(path), reports, error))
		return NULL;
	return reports->len || fail_no_stack(name_of(path), error) ? g_steal_pointer(&reports) : NULL;
}

/* `machine` is the graph of `program` if that is of machine code, or else NULL. */
static bool name_frames(GPtrArray *reports, const char *name, const char *program, const Graph *machine, GError **error)
{
	g_autoptr(Symbolizer) symbolizer = program ? symbolizer_new() : NULL;

	if (program && !symbolizer_add_file(symbolizer, program, error))
		return false;
	for (uint32_t i = 1; machine && i < machine->module_count; i++)
		symbolizer_add_file(symbolizer, graph_string(machine, machine->modules[i].path), NULL);
	for (unsigned i = 0; i < reports->len; i++) {
		if (machine)
			report_find_offsets(reports->pdata[i], machine);
		report_symbolize(reports->pdata[i], symbolizer);
	}
	if (!drop_foreign(reports, name, error) ||
	    (!machine && !explain_addresses(reports, name, program, symbolizer, error)))
		return false;
	if (symbolizer && symbolizer_unverified(symbolizer))
		note("%s gives no build id, so its addresses are taken to be from this build of %s", name,
		     symbolizer_unverified(symbolizer));
	reports_merge(reports);
	return true;
}

GPtrArray *reports_read(const char *path, const char *program, GError **error)
{
	g_autoptr(GPtrArray) reports = reports_parse(path, program, error);

	return reports && name_frames(reports, name_of(path), program, NULL, error) ? g_steal_pointer(&reports) : NULL;
}

bool reports_fit_graph(GPtrArray *reports, const char *path, const Graph *graph, GError **error)
{
	return name_frames(reports, name_of(path), graph_string(graph, graph->modules[0].path),
			   graph->flags & GRAPH_MACHINE_CODE ? graph : NULL, error);
}
