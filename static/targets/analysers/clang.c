#include "analyser.h"

/* The default checkers look at no array index, and overflows are most of what fuzzing confirms. */
#if LLVM_VERSION_MAJOR >= 21
#define BOUNDS_CHECKERS "-analyzer-checker=security.ArrayBound,alpha.unix.cstring.OutOfBounds"
#else
#define BOUNDS_CHECKERS "-analyzer-checker=alpha.security.ArrayBoundV2,alpha.unix.cstring.OutOfBounds"
#endif
/* States explored for each function. The default of 225,000 takes longer than a short campaign. */
#define BUDGET "max-nodes=20000"

static bool prepare(AnalyserJob *job, G_GNUC_UNUSED const AnalyserRequest *request, G_GNUC_UNUSED GError **error)
{
	/* The plain plist form drops a path that goes through a header. */
	job_command(job, job->tool->program, "--analyze", "--analyzer-output", "plist-multi-file", "-Xclang",
		    BOUNDS_CHECKERS, "-Xclang", "-analyzer-config", "-Xclang", BUDGET, CLANG_LENIENT, "-o", job->output,
		    NULL);
	job_unit_words(job, job->unit);
	return true;
}

const Analyser analyser_clang = {
	.name = "clang",
	.programs = { CLANG_NAMES },
	.remedy = "install the package clang",
	.per_unit = true,
	.prepare = prepare,
};
