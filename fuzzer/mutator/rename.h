/* A name often has to change everywhere at once: in both of its tags, or where it is declared and where it is used. */
#pragma once

#include "draft.h"

/* Puts `name`, which lies outside the draft, in place of each word that equals `word`. Returns how many there were. */
unsigned draft_rename(Draft *draft, Extent word, Input name);
