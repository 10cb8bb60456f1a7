/* Candidates for seeds, for a campaign that was given none. Nothing here runs the program. */
#pragma once

#include "fuzzer/exec/input.h"

#include <stdbool.h>

typedef struct {
	char *name; /* for a file its path; for the others a path below the file that holds them */
	size_t size;
	GBytes *bytes; /* NULL for a file until it is read */
	GQuark family; /* samples of one family are likely to have one format, as files with one suffix do */
	bool is_built_in;
} Sample;

typedef struct {
	GPtrArray *samples;
	GPtrArray *dictionaries; /* paths */
	size_t longest;		 /* bytes; longer samples are left out */
	size_t held_bytes;	 /* of the samples that came out of other files */
	double deadline;	 /* for the search, by clock_now() */
	bool was_cut_short;
} SampleSearch;

SampleSearch sample_search_new(size_t longest, double deadline);
void sample_search_clear(SampleSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleSearch, sample_search_clear)

/* Whether the search has time and memory left. If not, it is marked as cut short. */
bool sample_search_goes_on(SampleSearch *search);

/* Adds a file that has not been read. */
void samples_add_file(SampleSearch *search, const char *path, size_t size);

/* Adds a copy of `content`. With no `family`, that is the name's suffix. Returns NULL if it is empty or too long. */
Sample *samples_add(SampleSearch *search, const char *name, const char *family, Input content);

/* NULL if the file cannot be read. The caller owns a reference. */
GBytes *sample_read(const Sample *sample);

/* The name's last suffix with its dot, or "". */
const char *name_suffix(const char *name);

/* Searches the tree below `top`. It follows no link, and leaves out hidden files and ebfuzz's output folders. */
void samples_from_tree(SampleSearch *search, const char *top, const char *output);

/* Whether the name is that of an archive, or of a compressed or uuencoded file. */
bool is_archive_name(const char *name);
void samples_from_archive(SampleSearch *search, const char *path);

/* Whether the name is that of a test or a manual. */
bool may_spell_out_inputs(const char *name);
/* Adds the string constants, here-documents and paragraphs of a test, or the examples of a manual. */
void samples_from_text(SampleSearch *search, const char *name, Input text);

/* Each adds one tiny valid file of each common format. */
void samples_of_binary_formats(SampleSearch *search);
void samples_of_text_formats(SampleSearch *search);
