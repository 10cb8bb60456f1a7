#pragma once

#include "builder.h"

/* Once all units are read: makes the call edges, adds the functions that stand for outside code, and flags the roots.
 */
void resolve_calls(Builder *builder);
