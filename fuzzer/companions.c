#include "companions.h"

#include "channel.h"

#include <zip.h>

struct SeedArchive {
	char *path;
	zip_t *zip;
	zip_int64_t next;
};

char *companion_find(const Config *config, const char *suffix, char *const *named)
{
	const char *program = config->program.command[0];
	g_autofree char *path = program ? g_strconcat(program, suffix, NULL) : NULL;

	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_strv_contains((const char *const *)named, path))
		return NULL;
	note("using %s, which lies beside the program", path);
	return g_steal_pointer(&path);
}

SeedArchive *seed_archive_open(const char *path, GError **error)
{
	int code = 0;
	zip_t *zip = zip_open(path, ZIP_RDONLY, &code);

	if (!zip) {
		zip_error_t problem;

		zip_error_init_with_code(&problem, code);
		fail(error, "cannot read the seeds in %s: %s; zip them again, or remove it", path,
		     zip_error_strerror(&problem));
		zip_error_fini(&problem);
		return NULL;
	}

	SeedArchive *archive = g_new(SeedArchive, 1);
	*archive = (SeedArchive){ .path = g_strdup(path), .zip = zip };
	return archive;
}

void seed_archive_free(SeedArchive *archive)
{
	zip_discard(archive->zip);
	g_free(archive->path);
	g_free(archive);
}

static GBytes *unpack(const SeedArchive *archive, const zip_stat_t *member, GError **error)
{
	zip_file_t *file = zip_fopen_index(archive->zip, member->index, 0);
	g_autofree uint8_t *bytes = g_malloc(member->size + 1);
	/* Asking for more than there is makes libzip compare the checksum. */
	bool is_whole = file && zip_fread(file, bytes, member->size + 1) == (zip_int64_t)member->size;

	if (!is_whole)
		fail(error, "cannot read %s in %s: %s; zip the seeds again", member->name, archive->path,
		     file ? zip_file_strerror(file) : zip_strerror(archive->zip));
	if (file)
		zip_fclose(file);
	return is_whole ? g_bytes_new_take(g_steal_pointer(&bytes), member->size) : NULL;
}

GBytes *seed_archive_next(SeedArchive *archive, const char **name, GError **error)
{
	zip_stat_t member;

	while (archive->next < zip_get_num_entries(archive->zip, 0)) {
		if (zip_stat_index(archive->zip, archive->next++, 0, &member) != 0 ||
		    g_str_has_suffix(member.name, "/"))
			continue;
		if (member.size > CHANNEL_INPUT_BYTES) {
			note("leaving out %s in %s, which is over the limit of %u MB for an input", member.name,
			     archive->path, CHANNEL_INPUT_BYTES >> 20);
			continue;
		}
		*name = member.name;
		return unpack(archive, &member, error);
	}
	return NULL;
}
