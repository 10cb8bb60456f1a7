/* Tells the user what a slow step is doing: on a terminal in a line that replaces itself, else in rare notes. */
#pragma once

#include "errors.h"

/* For a step that can call this as it goes. It costs next to nothing when no line is due. */
void activity_show(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes the line away. */
void activity_end(void);

/* For a step that cannot: a thread shows `what` and the time it has taken, until the Activity is freed. */
typedef struct Activity Activity;

Activity *activity_new(const char *what);
void activity_free(Activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)
