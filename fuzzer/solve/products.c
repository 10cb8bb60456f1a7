/*
 * Solves for three or more unknowns whose product is an operand, as width, height and depth make up a size. The product
 * is made to wrap: to the wanted value, or for a bound to no more than it is now, which the rest of the input suits.
 */
#include "arrays.h"
#include "model.h"

#define MAX_FACTORS 16

/* Sizes mostly wrap at 32 bits, whatever they are then compared as. */
#define WRAPPING_BITS 32

/* Draws of all factors but two. For each, all values of one of those are gone through without a run. */
#define DRAWS 8192
#define SEARCHED_VALUES 256

/* Solutions that are run. Checks on the way, which the solver knows nothing of, rule out most. */
#define MAX_TRIED 48

typedef struct {
	Unknown factors[MAX_FACTORS];
	ByteSet bytes; /* of all factors */
	unsigned count;
	uint64_t scale;		  /* the operand is this times their product */
	uint64_t lowest, highest; /* of what the product is to wrap to */
} Product;

typedef struct {
	uint32_t values[MAX_TRIED][MAX_FACTORS];
	unsigned count;
} Solutions;

/* A factor's slope is the product of all the others. */
static void add_if_factor(Product *product, const Unknown *unknown, uint64_t slope, uint64_t operand)
{
	if (!slope || slope * unknown->value != operand || unknown->bytes & product->bytes || !operand ||
	    product->scale % unknown->value || product->count == MAX_FACTORS)
		return;
	product->bytes |= unknown->bytes;
	product->scale /= unknown->value;
	product->factors[product->count++] = *unknown;
}

/* The model lists only the likeliest unknowns, so each hot byte is also tried as one. */
static Product find_factors(const Solver *solver, bool is_left)
{
	const Model *model = solver->model;
	uint64_t operand = is_left ? model->usual.left : model->usual.right;
	Product product = { .scale = operand, .lowest = 1 };

	ARRAY_FOR_EACH(Unknown, unknown, model->unknowns)
		add_if_factor(&product, unknown, is_left ? unknown->left_slope : unknown->right_slope, operand);
	FOR_EACH_BYTE(i, model->hot) {
		Reading flipped = model->flipped[i][0];
		uint64_t change = (is_left ? flipped.left : flipped.right) - operand;
		Unknown byte = { .bytes = byte_bit(i),
				 .lowest = i,
				 .width = 1,
				 .direction = 1,
				 .max = UINT8_MAX,
				 .value = solver->origin.bytes[i] };

		if (flipped.is_seen)
			add_if_factor(&product, &byte, byte.value % 2 ? -change : change, operand);
	}
	product.highest = product.count ? operand / product.scale : 0;
	return product;
}

static uint64_t largest_of(const Unknown *factor)
{
	return MIN(factor->max, UINT16_MAX);
}

/* Given the product of the other factors, a value of the last with which it wraps into the range. 0 if there is none.
 */
static uint64_t last_factor(const Product *product, uint64_t others)
{
	const uint64_t modulus = UINT64_C(1) << WRAPPING_BITS;
	const Unknown *last = &product->factors[0];
	uint64_t roots[MAX_ROOTS], value = others ? (modulus + product->lowest + others - 1) / others : 0;

	if (product->lowest == product->highest)
		return linear_roots(last, 0, others, product->lowest, WRAPPING_BITS, roots) ? roots[0] : 0;
	return value > 1 && value <= last->max && value * others % modulus <= product->highest ? value : 0;
}

static void find_solutions(const Product *product, Rng rng, Solutions *solutions)
{
	for (unsigned draw = 0; draw < DRAWS && solutions->count < MAX_TRIED; draw++) {
		uint32_t *values = solutions->values[solutions->count];
		uint64_t rest = 1, largest = largest_of(&product->factors[1]), first = rng_below(&rng, largest);

		for (unsigned i = 2; i < product->count; i++) {
			uint64_t limit = largest_of(&product->factors[i]);

			/* With many factors most must be small, or the product would wrap before the last. */
			values[i] = MIN(1 + (draw % 2 ? rng_size(&rng, limit) : 1 + rng_below(&rng, limit)), limit);
			rest *= values[i];
		}
		for (uint64_t i = 0; i < MIN(largest, SEARCHED_VALUES) && rest >> WRAPPING_BITS == 0; i++) {
			values[1] = (first + i) % largest + 1;
			if ((values[0] = last_factor(product, rest * values[1]))) {
				solutions->count++;
				break;
			}
		}
	}
}

/* Nothing says which factor the program takes last, so factors of one size change places at random. */
static void try_solution(Solver *solver, const Product *product, uint32_t *values)
{
	const SolveRequest *request = solver->evaluator.request;
	Point point = solver->origin;
	ByteSet fixed = 0;

	for (unsigned i = 0; i < product->count; i++) {
		unsigned other = i + rng_below(&solver->rng, product->count - i);
		uint32_t value = values[i];

		if (product->factors[i].max == product->factors[other].max) {
			values[i] = values[other];
			values[other] = value;
		}
		if (!unknown_set(&product->factors[i], &point, values[i]))
			return;
		fixed |= product->factors[i].bytes;
	}
	/* Where a wild access lands decides which fault it shows as, so the other solutions are worth a run too. */
	if (solver->best_reading.is_met && request->spreads)
		request->offer(request->context, evaluator_render(&solver->evaluator, &point));
	solver_try(solver, solver->model, &point, fixed);
}

void solve_products(Solver *solver)
{
	const Model *model = solver->model;
	Predicate wanted = model->goal.comparison.wanted;
	Product product = find_factors(solver, predicate_is_equality(wanted) || wanted & PREDICATE_LESS);
	Rng rng = { rng_next(&solver->rng) };
	Solutions solutions = { .count = 0 };

	if (product.count < 3 || solver_has_stopped(solver))
		return;
	if (predicate_is_equality(wanted)) {
		if (model->usual.right % product.scale)
			return;
		product.lowest = product.highest = model->usual.right / product.scale;
	}
	if (!evaluator_recall(&solver->evaluator, &solutions, sizeof(solutions))) {
		find_solutions(&product, rng, &solutions);
		evaluator_note(&solver->evaluator, &solutions, sizeof(solutions));
	}
	for (unsigned i = 0; i < solutions.count; i++)
		try_solution(solver, &product, solutions.values[i]);
}
