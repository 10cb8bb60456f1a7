/* The public functions of a program, with what its debug information says of their parameters. */
#pragma once

#include "graph.h"

typedef enum {
	TYPE_OTHER, /* which no draft can pass */
	TYPE_VOID,
	TYPE_BOOL,
	TYPE_INTEGER,
	TYPE_CHARACTERS, /* the rest are pointers: to these, */
	TYPE_BYTES,	 /* to void, */
	TYPE_STREAM,	 /* to a FILE, */
	TYPE_OBJECT,	 /* to any other structure, */
	TYPE_RESULT,	 /* or to a number or a pointer, which a function mostly fills in */
} TypeClass;

/* Strings are interned. */
typedef struct {
	TypeClass class;
	unsigned size;	       /* of an integer, in bytes */
	const char *structure; /* an object's, or NULL */
	const char *name;      /* the parameter's, or NULL */
} Parameter;

typedef struct {
	const char *name;   /* as in the graph */
	const char *symbol; /* for the linker */
	Parameter result;
	GArray *parameters;
} Prototype;

/* Each Prototype by its name. */
GHashTable *prototypes_read(const Program *program, GError **error);
