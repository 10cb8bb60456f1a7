#include "activity.h"

#include "terminal.h"

#include <signal.h>
#include <stdio.h>

/* Microseconds between lines, and before the first: a step that is over sooner is not worth a word. */
#define TERMINAL_INTERVAL (G_USEC_PER_SEC / 4)
#define PIPE_INTERVAL (5 * G_USEC_PER_SEC)

struct Activity {
	const char *what;
	GThread *thread;
	GAsyncQueue *stop;
};

/* There is one standard error, and one step at a time. */
static int64_t last_shown;

void activity_show(const char *format, ...)
{
	int64_t now = g_get_monotonic_time();
	va_list arguments;

	last_shown = last_shown ?: now;
	if (now - last_shown < TERMINAL_INTERVAL || (!terminal_is_live() && now - last_shown < PIPE_INTERVAL))
		return;
	last_shown = now;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (terminal_is_live()) {
		g_autofree char *line = g_strconcat("ebfuzz: ", text, NULL);
		g_autofree char *fitted = terminal_fit(line, terminal_size().columns - 1, NULL);

		fprintf(stderr, TERMINAL_ERASE "%s\r", fitted);
	} else {
		note("%s", text);
	}
}

void activity_end(void)
{
	if (terminal_is_live())
		fputs(TERMINAL_ERASE, stderr);
}

static gpointer tick(gpointer data)
{
	const Activity *activity = data;
	int64_t started = g_get_monotonic_time();

	do
		activity_show("%s, %.0f s", activity->what,
			      (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC);
	while (!g_async_queue_timeout_pop(activity->stop, TERMINAL_INTERVAL));
	return NULL;
}

Activity *activity_new(const char *what)
{
	Activity *activity = g_new(Activity, 1);
	sigset_t all, before;

	*activity = (Activity){ .what = what, .stop = g_async_queue_new() };
	/* Signals are for the step's own thread. Where no other can be had, the step only goes unshown. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	activity->thread = g_thread_try_new("activity", tick, activity, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return activity;
}

void activity_free(Activity *activity)
{
	g_async_queue_push(activity->stop, activity);
	if (activity->thread)
		g_thread_join(activity->thread);
	g_async_queue_unref(activity->stop);
	g_free(activity);
	activity_end();
}
