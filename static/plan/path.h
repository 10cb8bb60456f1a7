#pragma once

#include "plan.h"

bool path_holds(const Graph *graph, Path path, NodeId node);
