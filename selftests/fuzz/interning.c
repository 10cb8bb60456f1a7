/*
 * For builds with ASan. When GLib outgrows its table of interned strings it abandons the old one on purpose, for
 * readers that take no lock. A suppression cannot name those tables, as GLib has no frame pointers.
 */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/lsan_interface.h>

/* Bytes in the first table, which GLib makes while it is loaded. */
#define FIRST_TABLE_SIZE (2048 * sizeof(char *))

void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
	static const volatile void *volatile first_table;

	if (!first_table && size == FIRST_TABLE_SIZE)
		first_table = block;
}

/* Stands before GLib's own, in which the later tables are made. */
const gchar *g_intern_string(const gchar *string)
{
	static void *real;

	if (g_once_init_enter(&real))
		g_once_init_leave(&real, dlsym(RTLD_NEXT, "g_intern_string"));
	__lsan_disable();

	const gchar *interned = ((__typeof__(g_intern_string) *)real)(string);
	__lsan_enable();
	return interned;
}
