#pragma once

/* Undoes what a parent may pass on and ebfuzz cannot work with: closed standard streams, held signals, few descriptors.
 */
void inherited_state_reset(void);
