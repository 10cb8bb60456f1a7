#include "doctor.h"
#include "fuzzer/exec/sandbox/landlock.h"
#include "fuzzer/exec/sandbox/namespaces.h"
#include "loader/loader.h"
#include "loader/perf.h"
#include "user.h"

#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define OLDEST_KERNEL "5.17"

/* Seconds for the compiler, or for an empty program. */
#define COMMAND_TIMEOUT 120

static bool say(GString *detail, bool passed, const char *text)
{
	g_string_assign(detail, text);
	return passed;
}

static bool has_kernel(GString *detail)
{
	struct utsname system;

	uname(&system);
	g_string_printf(detail, "%s %s on %s", system.sysname, system.release, system.machine);
	return strverscmp(system.release, OLDEST_KERNEL) >= 0;
}

static bool has_path(GString *detail, const char *path)
{
	bool exists = access(path, R_OK) == 0;

	g_string_printf(detail, exists ? "%s" : "cannot read %s", path);
	return exists;
}

static bool has_btf(GString *detail)
{
	return has_path(detail, BTF_FILE);
}

static bool has_uprobes(GString *detail)
{
	return has_path(detail, UPROBE_FOLDER);
}

static bool has_privileges(GString *detail)
{
	bool is_admin = user_holds(CAPABILITY(SYS_ADMIN));

	g_string_printf(detail, "%s, %s CAP_SYS_ADMIN", user_was_root() ? "root" : "an ordinary user",
			is_admin ? "with" : "without");
	return is_admin;
}

static bool loads_bpf(GString *detail)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Loader) loader = loader_new(&error);

	if (loader)
		return say(detail, true, "the tracker loads");
	/* Its remedy is the check's. */
	g_string_append_len(detail, error->message, (gssize)strcspn(error->message, ";"));
	return false;
}

static bool has_perf(GString *detail)
{
	int events = perf_open_page_faults(0);

	if (events < 0) {
		g_string_printf(detail, "cannot sample page faults: %s", g_strerror(errno));
		return false;
	}
	close(events);
	return say(detail, true, "page faults can be sampled");
}

static bool has_namespaces(GString *detail)
{
	int cause = namespaces_try();

	if (cause)
		g_string_printf(detail, "cannot make the sandbox's namespaces: %s", g_strerror(cause));
	else
		g_string_assign(detail, user_holds(CAPABILITY(SYS_ADMIN)) ? "the sandbox's can be made"
									  : "user namespaces are allowed");
	return !cause;
}

static bool has_landlock(GString *detail)
{
	const char *gap = landlock_gap();

	if (!gap)
		return say(detail, true, "a program cannot write to sockets or FIFOs outside its sandbox");
	g_string_printf(detail, "a program can write to %s outside its sandbox", gap);
	return false;
}

/* An alarm outlasts exec. */
static void set_deadline(G_GNUC_UNUSED gpointer unused)
{
	alarm(COMMAND_TIMEOUT);
}

/* `detail` gets the first line of its output, or of its errors if it fails. */
static bool runs(GString *detail, const char *const *argv)
{
	g_autofree char *output = NULL, *errors = NULL;
	g_autoptr(GError) error = NULL;
	int status;
	bool passed = g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, set_deadline, NULL, &output, &errors,
				   &status, &error) &&
		      g_spawn_check_wait_status(status, &error);
	const char *text = passed ? output : errors && *errors ? errors : error->message;

	g_string_append_len(detail, text, (gssize)strcspn(text, "\n"));
	return passed;
}

static char *compiler_path(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);

	return g_canonicalize_filename("../ebfuzz-cc", self);
}

static bool has_compiler(GString *detail)
{
	g_autofree char *compiler = compiler_path();

	return runs(detail, (const char *[]){ compiler, "-c", "-xc", "/dev/null", "-o", "/dev/null", NULL }) &&
	       runs(detail, (const char *[]){ compiler, "--version", NULL });
}

static bool has_sanitizers(GString *detail)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *folder = g_dir_make_tmp("ebfuzz-doctor-XXXXXX", &error);

	if (!folder)
		return say(detail, false, error->message);

	g_autofree char *compiler = compiler_path();
	g_autofree char *source = g_build_filename(folder, "empty.c", NULL);
	g_autofree char *program = g_build_filename(folder, "empty", NULL);
	bool works = g_file_set_contents(source, "int main(void) { return 0; }\n", -1, NULL) &&
		     runs(detail,
			  (const char *[]){ compiler, "-fsanitize=address,undefined", source, "-o", program, NULL }) &&
		     runs(detail, (const char *[]){ program, NULL });

	remove(program);
	remove(source);
	remove(folder);
	return works && say(detail, true, "a program with ASan and UBSan builds and runs");
}

const Check doctor_checks[] = {
	{ "kernel", has_kernel, false, "the eBPF tracker needs Linux " OLDEST_KERNEL " or later" },
	{ "btf", has_btf, false, "for the eBPF tracker, mount /sys or use a kernel with CONFIG_DEBUG_INFO_BTF" },
	{ "uprobes", has_uprobes, false, "for the eBPF tracker, mount /sys or use a kernel with CONFIG_UPROBE_EVENTS" },
	{ "privileges", has_privileges, false,
	  "for the eBPF tracker, use sudo, or start the container with --privileged" },
	{ "bpf", loads_bpf, false, "mend the lacks above; until then the tracker runs in the program's process" },
	{ "perf", has_perf, false,
	  "use sudo, or lower the sysctl kernel.perf_event_paranoid; until then runs are timed by the clock, and are "
	  "rewound only from Linux 6.7" },
	{ "namespaces", has_namespaces, false, NAMESPACES_REMEDY "; until then the light sandbox is used" },
	{ "landlock", has_landlock, false, "use Linux 7.1 or later with Landlock on, or fuzz in a container" },
	{ "compiler", has_compiler, true,
	  "install the package clang-" G_STRINGIFY(LLVM_VERSION_MAJOR) ", and ebfuzz-cc beside ebfuzz" },
	{ "sanitizers", has_sanitizers, false,
	  "install the package libclang-rt-" G_STRINGIFY(LLVM_VERSION_MAJOR) "-dev" },
};
const size_t doctor_check_count = G_N_ELEMENTS(doctor_checks);
