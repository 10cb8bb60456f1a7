#include "side.h"

#include "arrays.h"
#include "fuzzer/campaign/shards.h"
#include "fuzzer/config/value.h"

#include <math.h>

/* Seconds. Long enough to warm the processor's caches, and short enough for the parent's screen. */
#define TURN_TIME 0.25

/* In the job's folder. It is hidden, so that no search for seeds or fuzzers finds it. */
#define SIDE_FOLDER ".variations"

/* These are about the user and the other jobs, which are the parent's business. */
static const Task left_out[] = { TASK_SYNC,	      TASK_READ_INBOX,	 TASK_MOVE_SPOTLIGHT,
				 TASK_SAMPLE_HISTORY, TASK_SAVE_DETAILS, TASK_SHOW };

static GArray *find_counterparts(const GPtrArray *own, const GPtrArray *others)
{
	g_autoptr(GHashTable) by_finding = g_hash_table_new(NULL, NULL);
	GArray *counterparts = g_array_new(FALSE, FALSE, sizeof(Counterpart));

	for (unsigned i = 0; i < own->len; i++) {
		const Target *target = own->pdata[i];

		if (target->report)
			g_hash_table_insert(by_finding, (char *)g_intern_string(target->digest), GUINT_TO_POINTER(i));
		for (unsigned j = 0; j < target->findings->len; j++)
			g_hash_table_insert(by_finding, target->findings->pdata[j], GUINT_TO_POINTER(i));
	}
	for (unsigned i = 0; i < others->len; i++) {
		const Target *target = others->pdata[i];
		g_autoptr(GArray) indexes = numbers_new();

		if (target->report)
			numbers_add(indexes,
				    GPOINTER_TO_UINT(g_hash_table_lookup(by_finding, g_intern_string(target->digest))));
		for (unsigned j = 0; j < target->findings->len; j++)
			numbers_add(indexes,
				    GPOINTER_TO_UINT(g_hash_table_lookup(by_finding, target->findings->pdata[j])));
		ARRAY_FOR_EACH(uint32_t, index, indexes)
			g_array_append_vals(counterparts, &(Counterpart){ *index, i, 0 }, 1);
	}
	return counterparts;
}

Side *side_new(const Campaign *parent, Plan *plan, const char *name, GError **error)
{
	g_autoptr(Side) side = g_new0(Side, 1);
	Config *config = plan->config;

	value_store(&config->campaign.output,
		    g_build_filename(folder_path(parent->folder), parent->job->name, SIDE_FOLDER, name, NULL));
	value_set_list(&config->campaign.seeds, (const char *[]){ SEEDS_NONE, NULL });
	config->campaign.keep_going = false;
	side->plan = plan;
	side->counterparts = find_counterparts(parent->plan->targets, plan->targets);
	side->job = (Job){ config, 1, g_strdup("default"), build_id_of(plan), plan_id_of(plan), parent->job->crew };
	side->campaign = (Campaign){ .plan = plan,
				     .config = config,
				     .job = &side->job,
				     .started = clock_now(),
				     .deadline = config->campaign.time,
				     .parent = parent };
	for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++)
		side->campaign.throttles[left_out[i]].due = INFINITY;
	if (!campaign_set_up(&side->campaign, error))
		return NULL;
	/* Those of an earlier run are among the parent's already. */
	ARRAY_FOR_EACH(Counterpart, pair, side->counterparts)
		pair->hits = parent->earlier_hits[pair->own] ? side->campaign.earlier_hits[pair->other] : 0;
	return g_steal_pointer(&side);
}

void side_free(Side *side)
{
	campaign_clear(&side->campaign);
	g_array_unref(side->counterparts);
	g_free(side->job.name);
	g_free(side->job.build_id);
	g_free(side->job.plan_id);
	plan_free(side->plan);
	g_free(side);
}

bool side_take_turn(Side *side, GError **error)
{
	double until = clock_now() + TURN_TIME;

	return campaign_inherit(&side->campaign, until - TURN_TIME / 4, error) &&
	       campaign_fuzz(&side->campaign, until, error);
}

bool side_is_of_use(const Side *side)
{
	const Result *own = side->campaign.parent->result;

	if (campaign_is_over(&side->campaign) || fuzzer_is_exhausted(side->campaign.fuzzer))
		return false;
	ARRAY_FOR_EACH(Counterpart, pair, side->counterparts)
		if (target_takes_work(side->plan->targets->pdata[pair->other]) &&
		    result_is_open(own, &own->targets[pair->own]))
			return true;
	return false;
}
