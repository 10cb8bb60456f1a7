#pragma once

/* Undoes what a parent may pass on that hinders ebfuzz: closed standard streams, held signals, few descriptors. */
void inherited_state_reset(void);
