/* JSON that is one list of issues: that of Coverity, PVS-Studio, SonarQube and CodeChecker. */
#include "formats.h"

/* Each member but the first is a path for tree_get(). Where a tool has written several, spaces separate them. */
typedef struct {
	const char *tool;
	const char *list, *mark; /* in the document; only this tool's has the mark beside the list */
	const char *rule, *message, *cwe, *file, *line, *column, *function, *fingerprint;
	const char *steps, *step_file, *step_line;
	const char *status; /* tells whether a person has dismissed the issue */
} IssueList;

static const IssueList lists[] = {
	{ .tool = "coverity",
	  .list = "issues",
	  .mark = "formatVersion issues.0.checkerName",
	  .rule = "checkerName",
	  .message = "checkerProperties.subcategoryLongDescription",
	  .cwe = "checkerProperties.cweCategory",
	  .file = "mainEventFilePathname strippedMainEventFilePathname",
	  .line = "mainEventLineNumber",
	  .column = "mainEventColumnNumber",
	  .function = "functionDisplayName",
	  .fingerprint = "mergeKey",
	  .steps = "events",
	  .step_file = "filePathname strippedFilePathname",
	  .step_line = "lineNumber",
	  .status = "stateOnServer.triage.classification" },
	{ .tool = "pvs-studio",
	  .list = "warnings",
	  .mark = "version warnings.0.positions",
	  .rule = "code",
	  .message = "message",
	  .cwe = "cwe",
	  .file = "positions.0.file",
	  .line = "positions.0.line positions.0.lines.0",
	  .column = "positions.0.column",
	  .status = "falseAlarm" },
	{ .tool = "sonarqube",
	  .list = "issues",
	  .mark = "total paging issues.0.component",
	  .rule = "rule",
	  .message = "message",
	  .file = "component",
	  .line = "line textRange.startLine",
	  .fingerprint = "key",
	  .status = "resolution issueStatus" },
	{ .tool = "sonarqube",
	  .list = "hotspots",
	  .mark = "paging hotspots.0.component",
	  .rule = "ruleKey securityCategory",
	  .message = "message",
	  .file = "component",
	  .line = "line textRange.startLine",
	  .fingerprint = "key",
	  .status = "resolution" },
	{ .tool = "codechecker",
	  .list = "reports",
	  .mark = "version reports.0.checker_name",
	  .rule = "checker_name",
	  .message = "message",
	  .file = "file.original_path file.path",
	  .line = "line",
	  .column = "column",
	  .fingerprint = "report_hash",
	  .steps = "bug_path_events",
	  .step_file = "file.original_path file.path",
	  .step_line = "line",
	  .status = "review_status" },
};

/* The first of the paths that leads to a value. `paths` may be NULL. */
static json_t *first_of(json_t *object, const char *paths)
{
	g_auto(GStrv) each = g_strsplit(paths ?: "", " ", -1);

	for (char **path = each; *path; path++)
		if (tree_get(object, *path))
			return tree_get(object, *path);
	return NULL;
}

static const char *text_at(json_t *object, const char *paths)
{
	return json_string_value(first_of(object, paths));
}

static unsigned number_at(json_t *object, const char *paths)
{
	return tree_number(first_of(object, paths), "");
}

static bool is_dismissed(json_t *status)
{
	static GRegex *dismissals;

	regex_cached(&dismissals, "(?i)^(false.positive|intentional|suppress|wontfix|accepted|fixed|removed|safe)$");
	return json_is_true(status) || g_regex_match(dismissals, json_string_value(status) ?: "", 0, NULL);
}

/* SonarQube puts the project's key before the path, and PVS-Studio may put a sign for the root there. */
static const char *path_of(const IssueList *list, json_t *issue)
{
	const char *path = text_at(issue, list->file) ?: "";

	if (g_str_equal(list->file, "component") && strchr(path, ':'))
		return strrchr(path, ':') + 1;
	return g_str_has_prefix(path, "|?|") ? path + strspn(path, "|?/\\") : path;
}

/* Coverity marks the event that says what is wrong, and those that are only examples from elsewhere. */
static void read_steps(Finding *finding, const IssueList *list, json_t *issue)
{
	json_t *step;
	size_t i;

	json_array_foreach(first_of(issue, list->steps), i, step) {
		if (json_is_true(tree_get(step, "main")) && tree_string(step, "eventDescription")) {
			g_free(finding->message);
			finding->message = g_utf8_make_valid(tree_string(step, "eventDescription"), -1);
		}
		if (!tree_number(step, "eventSet") && !json_is_true(tree_get(step, "remediation")))
			finding_add_step(finding, place_new(text_at(step, list->step_file),
							    number_at(step, list->step_line), 0));
	}
}

static void read_issue(Reader *reader, const IssueList *list, json_t *issue)
{
	Frame place = place_new(path_of(list, issue), number_at(issue, list->line), number_at(issue, list->column));
	g_autofree char *weakness = g_strdup_printf("CWE-%u", number_at(issue, list->cwe));

	place_set_function(&place, text_at(issue, list->function));

	Finding *finding = finding_new(list->tool, text_at(issue, list->rule), text_at(issue, list->message), place);
	finding_set_fingerprint(finding, "key/v1", text_at(issue, list->fingerprint));
	read_steps(finding, list, issue);
	reader_add(reader, finding, weakness);
}

static const IssueList *list_of(json_t *document)
{
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (json_is_array(tree_get(document, lists[i].list)) && first_of(document, lists[i].mark))
			return &lists[i];
	return NULL;
}

static bool claims(json_t *document)
{
	return list_of(document);
}

static bool read_list(Reader *reader, json_t *document, G_GNUC_UNUSED GError **error)
{
	const IssueList *list = list_of(document);
	json_t *issue;
	size_t i;

	findings_add_tool(reader->findings, list->tool);
	json_array_foreach(tree_get(document, list->list), i, issue) {
		if (is_dismissed(first_of(issue, list->status)))
			reader->suppressed++;
		else
			read_issue(reader, list, issue);
	}
	return true;
}

const TreeFormat format_issue_lists = { claims, read_list };
