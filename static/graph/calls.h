/* Joins the units up. */
#pragma once

#include "points_to/points_to.h"

/* Makes the call edges, and the functions that stand for outside code. Without `points_to`, types alone decide. */
void resolve_calls(Builder *builder, const PointsTo *points_to);
