#include "variant.h"

#include "script.h"
#include "static/graph/cache.h"
#include "text.h"
#include "user.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Bytes of the compiler's messages that are searched for the first error. */
#define LOG_LIMIT (16 << 20)

struct Variant {
	char *flags, *path, *script, *log;
	GPid pid; /* 0 unless it is being built */
};

Variant *variant_new(const Program *program, const char *source, const char *flags, GError **error)
{
	g_autofree char *base = g_path_get_basename(program->executable), *name = g_build_filename("bin", base, NULL);
	g_autofree char *text = variant_script_text(program, source, flags, name, error);

	if (!text)
		return NULL;

	g_autofree char *key = graph_cache_key(program, text), *place = g_build_filename("variants", key, "bin", NULL);
	g_autofree char *bin = user_cache_folder(place);
	if (!bin) {
		fail_errno(error, "cannot make a folder in %s (set XDG_CACHE_HOME to another)", g_get_user_cache_dir());
		return NULL;
	}

	g_autoptr(Variant) variant = g_new0(Variant, 1);
	variant->flags = g_strdup(flags);
	variant->path = g_build_filename(bin, base, NULL);
	variant->script = g_canonicalize_filename("../build.sh", bin);
	variant->log = g_canonicalize_filename("../build.log", bin);
	return g_file_set_contents(variant->script, text, -1, error) ? g_steal_pointer(&variant) : NULL;
}

void variant_free(Variant *variant)
{
	if (variant->pid) {
		kill(-variant->pid, SIGKILL);
		waitpid(variant->pid, NULL, 0);
	}
	g_free(variant->flags);
	g_free(variant->path);
	g_free(variant->script);
	g_free(variant->log);
	g_free(variant);
}

/* A group of its own lets one signal end the build together with its compilers. */
static void set_up_child(void *user)
{
	if (setpgid(0, 0) != 0 || !user_become(*(const User *)user) || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
		_exit(EXIT_FAILURE);
}

static bool start(Variant *variant, const char *harness, const char *output, GError **error)
{
	const char *words[] = { "/bin/sh", "-e", variant->script, harness, output, NULL };
	int log = open(variant->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	User user = user_invoking();

	if (log < 0)
		return fail_errno(error, "cannot write %s", variant->log);

	bool started = g_spawn_async_with_fds(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, set_up_child,
					      &user, &variant->pid, -1, log, log, error);
	close(log);
	return started;
}

bool variant_start(Variant *variant, GError **error)
{
	return g_file_test(variant->path, G_FILE_TEST_EXISTS) || start(variant, NULL, NULL, error);
}

static bool fail_from_log(const Variant *variant, GError **error)
{
	g_autofree char *log = text_read(variant->log, LOG_LIMIT, NULL);
	g_autoptr(GRegex) complaint =
		g_regex_new("^.*(error:|undefined reference|not found).*", G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *line = g_regex_match(complaint, log ?: "", 0, &match) ? g_match_info_fetch(match, 0) : NULL;

	return fail(error, "%s (see %s)", line ?: "the build failed", variant->log);
}

static bool has_built(Variant *variant, int options, GError **error)
{
	int status = 0;

	if (variant->pid && TEMP_FAILURE_RETRY(waitpid(variant->pid, &status, options)) == 0)
		return false;
	variant->pid = 0;
	return status == 0 || fail_from_log(variant, error);
}

bool variant_is_ready(Variant *variant, GError **error)
{
	return has_built(variant, WNOHANG, error);
}

bool variant_build(Variant *variant, GError **error)
{
	return variant_start(variant, error) && has_built(variant, 0, error);
}

bool variant_build_with(Variant *variant, const char *harness, const char *output, GError **error)
{
	return start(variant, harness, output, error) && has_built(variant, 0, error);
}

const char *variant_path(const Variant *variant)
{
	return variant->path;
}

const char *variant_script(const Variant *variant)
{
	return variant->script;
}

const char *variant_flags(const Variant *variant)
{
	return variant->flags;
}
