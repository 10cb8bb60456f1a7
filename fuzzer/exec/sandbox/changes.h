/* How the files in a sandbox have come to differ from those outside it, and the way back. */
#pragma once

#include "user.h"

#define MAX_LISTED_CHANGES 4096

typedef struct {
	char *path;  /* as the program sees it */
	bool is_new; /* or else it was changed or removed */
} FileChange;

/* An array of FileChange that owns them. */
GArray *changes_new(void);

/* Adds what the folder `stored` holds of the writes below `shown`. A folder comes before its files. The sandbox's own
 * folder `is_own`, and hides nothing. */
void changes_list(GArray *changes, const char *stored, const char *shown, bool is_own);

/* `root` is the sandbox's root folder. False for what only a new sandbox can bring back, such as a whole folder. */
bool change_undo(const FileChange *change, int root, User owner);
