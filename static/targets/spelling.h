/* Paths and function names, as different tools and machines spell them. */
#pragma once

#include "report.h"

/* A path's folders and base name, with . and .. worked out. Either kind of slash separates. */
char **path_parts(const char *path);

/* How many parts two paths share at their ends. */
unsigned path_agreement(const char *a, const char *b);

/* Whether the whole of one path is the end of the other. */
bool path_same(const char *a, const char *b);

/* Whether two frames are in one file: by build id if both have one, or else by its name. */
bool module_same(const Frame *a, const Frame *b);

typedef enum {
	NAMES_DIFFER,
	NAMES_SHARE_BASE, /* A::run and B::run */
	NAMES_NEST,	  /* A::run and run */
	NAMES_EQUAL,
} NameAgreement;

NameAgreement name_agreement(const char *a, const char *b);

/* Whether two names may be one function's. false if either is NULL. */
bool names_same(const char *a, const char *b);

/* The name without its namespaces and classes. */
const char *name_base(const char *name);
