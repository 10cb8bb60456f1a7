#include "bounded.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Milliseconds for a writer to open a named pipe. One that has may take as long as it likes, as a build does. */
#define WRITER_PATIENCE 3000

#define READ_SIZE 65536

bool fail_over_limit(GError **error, const char *name, size_t limit)
{
	g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);

	return fail(error, "%s is over the limit of %s; check that it is the right file, or shorten it", name, size);
}

static bool has_writer(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int spare[2];

	if (TEMP_FAILURE_RETRY(poll(&wanted, 1, WRITER_PATIENCE)) != 0 || pipe2(spare, O_CLOEXEC) != 0)
		return true;

	/* As read(), tee() gives 0 only for an empty pipe without a writer, but it takes nothing out. */
	bool is_open = tee(fd, spare[1], 1, SPLICE_F_NONBLOCK) != 0;
	close(spare[0]);
	close(spare[1]);
	return is_open;
}

static bool is_null_device(const struct stat *status)
{
	struct stat null;

	return S_ISCHR(status->st_mode) && stat("/dev/null", &null) == 0 && status->st_rdev == null.st_rdev;
}

static bool check_file(int fd, const char *path, size_t limit, GError **error)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return fail_errno(error, "cannot read %s", path);
	if (S_ISREG(status.st_mode) && (size_t)status.st_size > limit)
		return fail_over_limit(error, path, limit);
	if ((S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) && !isatty(fd) && !is_null_device(&status))
		return fail(error, "%s is a device; name a file", path);
	if (S_ISFIFO(status.st_mode) && !has_writer(fd))
		return fail(error, "%s is a pipe that nothing has opened within %d s; start its writer, or name a file",
			    path, WRITER_PATIENCE / 1000);
	return fcntl(fd, F_SETFL, 0) == 0 || fail_errno(error, "cannot read %s", path);
}

int bounded_open(const char *path, size_t limit, GError **error)
{
	/* Without O_NONBLOCK, opening a named pipe waits for a writer without end. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		fail_errno(error, "cannot read %s", path);
	else if (check_file(fd, path, limit, error))
		return fd;
	else
		close(fd);
	return -1;
}

static bool read_all(int fd, GString *content, const char *path, size_t limit, GError **error)
{
	char block[READ_SIZE];

	for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) != 0;) {
		if (count < 0)
			return fail_errno(error, "cannot read %s", path);
		if (content->len + count > limit)
			return fail_over_limit(error, path, limit);
		g_string_append_len(content, block, count);
	}
	return true;
}

GBytes *bounded_read(const char *path, size_t limit, GError **error)
{
	int fd = bounded_open(path, limit, error);
	if (fd < 0)
		return NULL;

	g_autoptr(GString) content = g_string_new(NULL);
	bool is_whole = read_all(fd, content, path, limit, error);
	close(fd);
	return is_whole ? g_string_free_to_bytes(g_steal_pointer(&content)) : NULL;
}
