/* Chooses a campaign's variations, builds them and gives them turns. */
#include "side.h"

#define KIND(name) (1U << FAULT_##name)

/* Seconds, and the share of the campaign, for which the user's own build gets to settle the targets by itself. */
#define HEAD_START 2.0
#define HEAD_START_SHARE 0.05

typedef struct {
	const char *name, *flags;
	bool (*is_wanted)(const Graph *graph, const Target *target, const Finding *finding);
	bool is_unoptimised; /* and so may have code that the user's build has not */
} VariantRow;

typedef struct {
	char *name;
	GPtrArray *targets;
	Variant *variant; /* one of these two is NULL */
	char **options;
	Side *side; /* NULL until it has started */
	bool has_failed, is_over;
} Variation;

struct Variations {
	GPtrArray *items;
	unsigned turns;
	bool has_chosen_variants;
};

/* The optimiser assumes that behaviour is defined, and so removes a null pointer's path or an unused block. */
static bool wants_ubsan(const Graph *graph, const Target *target, const Finding *finding)
{
	return target->placement == PLACED_BEFORE || target->standing == TARGET_NOT_BUILT ||
	       finding->kinds & (KIND(UNDEFINED) | KIND(LEAK)) ||
	       g_strcmp0(missing_sanitizer(graph, finding->kinds), "address") == 0;
}

static bool wants_msan(const Graph *graph, G_GNUC_UNUSED const Target *target, const Finding *finding)
{
	return finding->kinds & KIND(UNINITIALIZED) && !(graph->flags & GRAPH_MSAN);
}

static bool wants_assertions(const Graph *graph, G_GNUC_UNUSED const Target *target, const Finding *finding)
{
	return finding->kinds & KIND(ABORT) && !has_assertions(graph);
}

static const VariantRow variant_rows[] = {
	{ "ubsan", "-O0 " UBSAN_FLAGS, wants_ubsan, true },
	{ "msan", "-O0 -fsanitize=memory", wants_msan, false },
	{ "assertions", ASSERTING_FLAGS, wants_assertions, false },
};

static void variation_free(void *data)
{
	Variation *variation = data;

	g_clear_pointer(&variation->side, side_free);
	g_clear_pointer(&variation->variant, variant_free);
	g_strfreev(variation->options);
	g_ptr_array_unref(variation->targets);
	g_free(variation->name);
	g_free(variation);
}

void variations_free(Variations *variations)
{
	g_ptr_array_unref(variations->items);
	g_free(variations);
}

static Variations *variations_of(Campaign *campaign)
{
	if (!campaign->variations) {
		campaign->variations = g_new0(Variations, 1);
		campaign->variations->items = g_ptr_array_new_with_free_func(variation_free);
	}
	return campaign->variations;
}

/* Takes `name` and `targets`. */
static Variation *add_variation(Campaign *campaign, char *name, GPtrArray *targets)
{
	Variation *variation = g_new0(Variation, 1);

	variation->name = name;
	variation->targets = targets;
	g_ptr_array_add(variations_of(campaign)->items, variation);
	return variation;
}

bool variations_add_options(Campaign *campaign, char *const *options)
{
	g_autofree char *words = g_strjoinv(" ", (char **)options);
	const GPtrArray *known = variations_of(campaign)->items;

	for (unsigned i = 0; i < known->len; i++) {
		const char *const *others = (const char *const *)((Variation *)known->pdata[i])->options;

		if (others && g_strv_equal(others, (const char *const *)options))
			return false;
	}

	GPtrArray *targets = g_ptr_array_new();
	for (size_t i = 0; i < campaign->result->target_count; i++) {
		const TargetResult *result = &campaign->result->targets[i];

		if (target_takes_work(result->target) && result_is_open(campaign->result, result))
			g_ptr_array_add(targets, (Target *)result->target);
	}
	note("also fuzzing with the options %s, which lead toward a target", words);
	add_variation(campaign, g_strdup_printf("options-%08x", g_str_hash(words)), targets)->options =
		g_strdupv((char **)options);
	return true;
}

/* The campaign goes on without it. */
static void give_up(Variation *variation, const GError *failure)
{
	g_autofree char *words = variation->options ? g_strjoinv(" ", variation->options) : NULL;

	note("cannot fuzz with %s: %s", words ?: variant_flags(variation->variant), failure->message);
	variation->has_failed = variation->is_over = true;
}

static bool is_for(const VariantRow *row, const Campaign *campaign, const TargetResult *result)
{
	const Target *target = result->target;

	for (unsigned i = 0; i < target->findings->len && result_is_open(campaign->result, result); i++)
		if (row->is_wanted(campaign->plan->graph, target, target->findings->pdata[i]))
			return target_takes_work(target) ||
			       (row->is_unoptimised && target->standing == TARGET_NOT_BUILT);
	return false;
}

static void add_variant(Campaign *campaign, const VariantRow *row)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	g_autoptr(GError) failure = NULL;
	bool takes_work = false;

	for (size_t i = 0; i < campaign->result->target_count; i++) {
		if (!is_for(row, campaign, &campaign->result->targets[i]))
			continue;
		g_ptr_array_add(targets, campaign->plan->targets->pdata[i]);
		takes_work |= target_takes_work(campaign->plan->targets->pdata[i]);
	}
	if (!takes_work)
		return;

	g_autoptr(Variant) variant =
		variant_new(campaign->plan->program, campaign->config->program.source, row->flags, &failure);
	if (!variant || !variant_start(variant, &failure)) {
		note("cannot build the variant with %s that some targets may need: %s", row->flags, failure->message);
		return;
	}
	note("building a variant with %s in the background, for %u of the targets", row->flags, targets->len);
	add_variation(campaign, g_strdup(row->name), g_steal_pointer(&targets))->variant = g_steal_pointer(&variant);
}

/* Returns whether it had anything to do. */
static bool run(Variation *variation, const Campaign *campaign, GError **error)
{
	if (variation->side)
		return side_take_turn(variation->side, error);
	if (variation->variant && !variant_is_ready(variation->variant, error))
		return false;

	Plan *plan = plan_vary(campaign->plan, variation->targets, variation->variant, variation->options, error);
	return plan && (variation->side = side_new(campaign, plan, variation->name, error));
}

static Variation *next_variation(Campaign *campaign)
{
	Variations *variations = campaign->variations;

	for (unsigned i = 0; i < variations->items->len; i++) {
		Variation *variation = variations->items->pdata[variations->turns++ % variations->items->len];
		g_autoptr(GError) failure = NULL;

		if (variation->is_over)
			continue;
		notes_mute(true);

		bool has_run = run(variation, campaign, &failure);
		notes_mute(campaign->parent);
		if (failure)
			give_up(variation, failure);
		if (has_run)
			return variation;
	}
	return NULL;
}

bool task_vary(void *context, GError **error)
{
	Campaign *campaign = context;
	const Config *config = campaign->config;
	double elapsed = campaign_time(campaign) - (campaign->deadline - config->campaign.time);

	if (!job_leads(campaign->job) || elapsed < MIN(HEAD_START, HEAD_START_SHARE * config->campaign.time))
		return true;
	if (!variations_of(campaign)->has_chosen_variants && config->program.builds_variants)
		for (size_t i = 0; i < G_N_ELEMENTS(variant_rows); i++)
			add_variant(campaign, &variant_rows[i]);
	campaign->variations->has_chosen_variants = true;

	Variation *variation = next_variation(campaign);
	if (!variation)
		return true;
	if (!side_hand_over(variation->side, campaign, false, error))
		return false;
	variation->is_over = !side_is_of_use(variation->side);
	return !variation->is_over || side_hand_over(variation->side, campaign, true, error);
}

/* NULL after the last. */
static Variation *variation_at(const Campaign *campaign, unsigned index)
{
	const Variations *variations = campaign->variations;

	return variations && index < variations->items->len ? variations->items->pdata[index] : NULL;
}

bool variations_adopt_all(Campaign *campaign, GError **error)
{
	const Variation *variation;

	for (unsigned i = 0; (variation = variation_at(campaign, i)); i++)
		if (variation->side && !side_hand_over(variation->side, campaign, true, error))
			return false;
	return true;
}

void variations_explain(Campaign *campaign)
{
	const Variation *variation;

	for (unsigned i = 0; (variation = variation_at(campaign, i)); i++)
		if (variation->side && !variation->has_failed)
			side_explain(variation->side, campaign);
}

static bool is_variant_for(const Variation *variation, const Target *target)
{
	return variation->variant && g_ptr_array_find(variation->targets, target, NULL);
}

const char *variations_pending(const Campaign *campaign, const Target *target)
{
	const Variation *variation;

	for (unsigned i = 0; (variation = variation_at(campaign, i)); i++)
		if (!variation->side && !variation->has_failed && is_variant_for(variation, target))
			return variant_flags(variation->variant);
	return NULL;
}

bool variations_have_run(const Campaign *campaign, const Target *target)
{
	const Variation *variation;
	bool has_any = false;

	for (unsigned i = 0; (variation = variation_at(campaign, i)); i++) {
		if (!is_variant_for(variation, target))
			continue;
		if (!variation->side || variation->has_failed)
			return false;
		has_any = true;
	}
	return has_any;
}
