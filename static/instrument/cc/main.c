/* ebfuzz-cc and ebfuzz-c++: clang, with the pass and the options that ebfuzz relies on. */
#include "invocation.h"
#include "response.h"
#include "sites.h"

#include <err.h>
#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Bytes. Linux refuses to start a program with a longer environment string. */
#define RECORDED_MAX (127 * 1024)

/* These follow the user's options, and so win over them. */
static const char *const compile_options[] = {
	"-g",
	"-gcolumn-info",
	"-gdwarf-aranges",
	/* The tracker reads the frame pointer at slots, so it must be set up before the first of them. */
	"-fno-omit-frame-pointer",
	"-mno-omit-leaf-frame-pointer",
	/* Without BPF a probe is a call, whose return address would land in it. */
	"-mno-red-zone",
	"-mllvm",
	"-enable-shrink-wrap=false",
	"-fno-optimize-sibling-calls",
#if LLVM_VERSION_MAJOR >= 23
	/* From this version a short memcmp becomes arithmetic before the pass sees it, and the solver would lose it. */
	"-mllvm",
	"-max-loads-per-memcmp=0",
	"-mllvm",
	"-max-loads-per-memcmp-opt-size=0",
#endif
	NULL,
};

/*
 * AFL++'s macros. The snapshot is taken at the first look at the input and rewinding gives the speed of a loop, so
 * here the loop runs once, on standard input. That is also what such a program does when AFL++ is not running it.
 */
static const char *const afl_macros[] = {
	"-D__AFL_HAVE_MANUAL_CONTROL=1",
	"-D__AFL_INIT()=((void)0)",
	/* ebfuzz chooses for itself which code to count. */
	"-D__AFL_COVERAGE()=extern int __ebfuzz_no_coverage_control;",
	"-D__AFL_COVERAGE_START_OFF()=extern int __ebfuzz_no_coverage_control;",
	"-D__AFL_COVERAGE_ON()=((void)0)",
	"-D__AFL_COVERAGE_OFF()=((void)0)",
	"-D__AFL_COVERAGE_DISCARD()=((void)0)",
	"-D__AFL_COVERAGE_SKIP()=((void)0)",
	"-D__AFL_LOOP(count)=__extension__({ static int __ebfuzz_passes; (void)(count); !__ebfuzz_passes++; })",
	"-D__AFL_FUZZ_INIT()=long __ebfuzz_read(int, void *, unsigned long) __asm__(\"read\"); "
	"unsigned char __ebfuzz_input[1 << 20]; "
	"unsigned __ebfuzz_input_length(void); "
	"unsigned __ebfuzz_input_length(void) { "
	"static unsigned length; long count; "
	"while ((count = __ebfuzz_read(0, __ebfuzz_input + length, sizeof(__ebfuzz_input) - length)) > 0) "
	"length += count; "
	"return length; }",
	"-D__AFL_FUZZ_TESTCASE_BUF=(__ebfuzz_input + 0)",
	"-D__AFL_FUZZ_TESTCASE_LEN=__ebfuzz_input_length()",
	NULL,
};

/* Harnesses count on the libraries that libFuzzer brings with it. */
static const char *const driver_options[] = {
	"-Wl,--undefined=LLVMFuzzerTestOneInput",
	"-Wl,--push-state,--as-needed",
	"-lstdc++",
	"-lm",
	"-lpthread",
	"-ldl",
	"-Wl,--pop-state",
	NULL,
};

static void add_options(GPtrArray *command, const char *const *options)
{
	for (; *options; options++)
		g_ptr_array_add(command, g_strdup(*options));
}

static char *library_file(const char *name)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	if (!self)
		errx(EXIT_FAILURE, "cannot find its own folder; mount /proc");

	g_autofree char *relative = g_build_filename(self, "../../lib/ebfuzz", name, NULL);
	char *path = g_canonicalize_filename(relative, NULL);
	if (access(path, R_OK) != 0)
		err(EXIT_FAILURE, "install ebfuzz again, with bin/ and lib/ side by side: %s", path);
	return path;
}

static void add_pass(GPtrArray *command, const GString *recorded)
{
	g_autofree char *pass = library_file("pass.so");

	g_ptr_array_add(command, g_strconcat("-fpass-plugin=", pass, NULL));
	add_options(command, compile_options);
	if (recorded->len > RECORDED_MAX)
		warnx("too many -I and -D options to record; `ebfuzz scan` will parse this file without them");
	g_setenv(COMMAND_VARIABLE, recorded->len > RECORDED_MAX ? "" : recorded->str, true);
}

/* The driver is an archive and comes last, so a program with a main of its own, such as a configure test, keeps it. */
static void add_driver(GPtrArray *command)
{
	g_ptr_array_add(command, g_strdup("-Xlinker"));
	g_ptr_array_add(command, library_file("driver.a"));
	add_options(command, driver_options);
}

static G_NORETURN void run_clang(const char *clang, GPtrArray *command)
{
	g_ptr_array_insert(command, 0, g_strdup(clang));
	g_ptr_array_add(command, NULL);
	execv(clang, (char **)command->pdata);
	if (errno == E2BIG) {
		char *response_file = response_file_new((char **)command->pdata + 1);
		if (response_file)
			execl(clang, clang, response_file, NULL);
	}
	err(EXIT_FAILURE, "cannot run the clang that ebfuzz was built for; install it or rebuild ebfuzz: %s", clang);
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) arguments = response_files_expand(argv + (argc > 0));
	g_auto(Invocation) invocation = invocation_read(arguments);

	if (invocation.preprocesses) {
		/* As under AFL++ and OSS-Fuzz. It comes first, so that -U takes it back. */
		g_ptr_array_insert(invocation.arguments, 0, g_strdup("-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1"));
		add_options(invocation.arguments, afl_macros);
	}
	if (invocation.compiles)
		add_pass(invocation.arguments, invocation.recorded);
	if (invocation.links)
		g_ptr_array_add(invocation.arguments, g_strdup("-Wl,--build-id=sha1"));
	if (invocation.wants_driver)
		add_driver(invocation.arguments);
	run_clang(strstr(program_invocation_short_name, "++") ? EBFUZZ_CLANG "++" : EBFUZZ_CLANG, invocation.arguments);
}
