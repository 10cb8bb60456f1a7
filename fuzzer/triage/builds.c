#include "builds.h"

#include "static/graph/binary.h"

#include <sys/stat.h>
#include <xxhash.h>

typedef struct {
	const char *path;
	uint64_t identity;
	struct stat file; /* when that was last read */
} Build;

struct Builds {
	unsigned count;
	Build items[];
};

/* A hash of its build id, or of all of it if it has none. */
static bool read_build(const char *path, Build *build, GError **error)
{
	*build = (Build){ .path = path };
	if (stat(path, &build->file) != 0)
		return fail_errno(error, "cannot read %s", path);

	g_autoptr(Binary) binary = binary_open(path, error);
	if (binary)
		build->identity = *binary->build_id ? XXH3_64bits(binary->build_id, strlen(binary->build_id))
						    : XXH3_64bits(binary->file.data, binary->file.size);
	return binary;
}

Builds *builds_new(const GPtrArray *paths, GError **error)
{
	g_autofree Builds *builds = g_malloc(sizeof(Builds) + paths->len * sizeof(Build));

	builds->count = paths->len;
	for (unsigned i = 0; i < paths->len; i++)
		if (!read_build(paths->pdata[i], &builds->items[i], error))
			return NULL;
	return g_steal_pointer(&builds);
}

void builds_free(Builds *builds)
{
	g_free(builds);
}

static bool is_untouched(const Build *build)
{
	struct stat now;

	return stat(build->path, &now) == 0 && now.st_dev == build->file.st_dev && now.st_ino == build->file.st_ino &&
	       now.st_size == build->file.st_size &&
	       memcmp(&now.st_ctim, &build->file.st_ctim, sizeof(now.st_ctim)) == 0;
}

bool builds_check(Builds *builds, GError **error)
{
	for (Build *build = builds->items; build < builds->items + builds->count; build++) {
		Build now;

		if (is_untouched(build))
			continue;
		if (!read_build(build->path, &now, NULL) || now.identity != build->identity)
			return fail(error, "%s was rebuilt or removed while ebfuzz was using it; start again",
				    build->path);
		*build = now;
	}
	return true;
}
