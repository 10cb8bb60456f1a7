/* Applies the constraints in sweeps until nothing changes. */
#include "constraints.h"

#include <time.h>

/* Seconds of processor time, so that a busy machine gets the same graph as an idle one. */
#define TIME_LIMIT 4.0
/* Bytes of sets. With the rest of the graph this keeps ebfuzz well under a gigabyte. */
#define MEMORY_LIMIT (400u << 20)
/* Operations on whole sets between looks at the clock. */
#define CHECK_INTERVAL 256

/* Constraints that meet the same pointers at the same offset share the work on them. */
typedef struct {
	Set pointers;
	Offset offset;
	Set value;
} Access;

typedef struct {
	PointsTo *analysis;
	GHashTable *shifts; /* Access; true for good */
	double deadline;
	unsigned operations;
	bool changed, exhausted;
} Solver;

static double processor_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void count_operation(Solver *solver)
{
	if (++solver->operations % CHECK_INTERVAL == 0)
		solver->exhausted |=
			processor_seconds() > solver->deadline || sets_bytes(solver->analysis->sets) > MEMORY_LIMIT;
}

static unsigned access_hash(const void *data)
{
	const Access *access = data;

	return access->pointers * 8191 + (unsigned)access->offset;
}

static gboolean access_equal(const void *a, const void *b)
{
	const Access *left = a, *right = b;

	return left->pointers == right->pointers && left->offset == right->offset;
}

static GHashTable *accesses_new(void)
{
	return g_hash_table_new_full(access_hash, access_equal, g_free, NULL);
}

/* A new one gets its value from `compute`, if that is given. */
static Access *find_access(Solver *solver, GHashTable *accesses, Set pointers, Offset offset,
			   Set (*compute)(Memory *, Set, Offset))
{
	Access wanted = { pointers, offset, SET_EMPTY };
	Access *access = g_hash_table_lookup(accesses, &wanted);
	if (access)
		return access;

	if (compute)
		wanted.value = compute(solver->analysis->memory, pointers, offset);
	count_operation(solver);
	access = g_memdup2(&wanted, sizeof(wanted));
	g_hash_table_add(accesses, access);
	return access;
}

static bool grow(Solver *solver, Variable variable, Set addition)
{
	Set *value = variable_value(solver->analysis, variable);
	Set grown = set_union(solver->analysis->sets, *value, addition);
	if (grown == *value)
		return false;

	*value = grown;
	count_operation(solver);
	solver->changed = true;
	return true;
}

static bool sweep_copies(Solver *solver)
{
	GArray *copies = solver->analysis->constraints[CONSTRAINT_COPY];
	bool grew = false;

	for (unsigned i = 0; i < copies->len && !solver->exhausted; i++) {
		Constraint *copy = &g_array_index(copies, Constraint, i);
		Set value = *variable_value(solver->analysis, copy->from);
		if (value == copy->seen_from)
			continue;

		copy->seen_from = value;
		if (copy->offset != 0)
			value = find_access(solver, solver->shifts, value, copy->offset, memory_shift)->value;
		grew |= grow(solver, copy->to, value);
	}
	return grew;
}

static void sweep_loads(Solver *solver)
{
	GArray *loads = solver->analysis->constraints[CONSTRAINT_LOAD];
	g_autoptr(GHashTable) accesses = accesses_new();

	for (unsigned i = 0; i < loads->len && !solver->exhausted; i++) {
		const Constraint *load = &g_array_index(loads, Constraint, i);
		Set pointers = *variable_value(solver->analysis, load->from);
		if (pointers != SET_EMPTY)
			grow(solver, load->to,
			     find_access(solver, accesses, pointers, load->offset, memory_load)->value);
	}
}

static void sweep_stores(Solver *solver, ConstraintKind kind)
{
	PointsTo *analysis = solver->analysis;
	g_autoptr(GHashTable) accesses = accesses_new();

	for (unsigned i = 0; i < analysis->constraints[kind]->len; i++) {
		Constraint *store = &g_array_index(analysis->constraints[kind], Constraint, i);
		Set pointers = *variable_value(analysis, store->to), value = *variable_value(analysis, store->from);
		if (value == SET_EMPTY || (pointers == store->seen_to && value == store->seen_from))
			continue;

		Access *access = find_access(solver, accesses, pointers, store->offset, NULL);
		access->value = set_union(analysis->sets, access->value, value);
		store->seen_to = pointers;
		store->seen_from = value;
	}

	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, accesses);
	for (void *key; !solver->exhausted && g_hash_table_iter_next(&iterator, &key, NULL);) {
		const Access *access = key;
		solver->changed |= memory_store(analysis->memory, access->pointers, access->offset, access->value,
						kind == CONSTRAINT_INITIALISE);
		count_operation(solver);
	}
}

static void sweep(Solver *solver, const Builder *builder)
{
	for (uint32_t call = 0; call < solver->analysis->calls->len; call++)
		solver->changed |= bind_call(solver->analysis, builder, call);
	/* Copies are far cheaper than memory, so they are settled first. */
	while (sweep_copies(solver))
		;
	sweep_stores(solver, CONSTRAINT_INITIALISE);
	sweep_stores(solver, CONSTRAINT_STORE);
	sweep_loads(solver);
}

bool points_to_solve(PointsTo *analysis, const Builder *builder)
{
	g_autoptr(GHashTable) shifts = accesses_new();
	Solver solver = { .analysis = analysis, .shifts = shifts, .deadline = processor_seconds() + TIME_LIMIT };

	for (unsigned i = 0; i < builder->symbols->len; i++) {
		Symbol *symbol = builder->symbols->pdata[i];
		if (symbol->flags & SYMBOL_NAMED_OUTSIDE)
			constrain(analysis, CONSTRAINT_COPY, analysis->escaped, variable_of_symbol(analysis, symbol),
				  0);
	}
	add_outside_call(analysis, analysis->escaped, NULL, analysis->escaped);
	do {
		solver.changed = false;
		sweep(&solver, builder);
	} while (solver.changed && !solver.exhausted);
	return !solver.exhausted && !analysis->incomplete;
}
