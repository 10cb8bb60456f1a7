/* Built by another compiler, and linked with relayed.c. */
void relay(void (*callback)(int), int n)
{
	callback(n);
	callback(0);
}
