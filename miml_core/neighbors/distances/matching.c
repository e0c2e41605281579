/* One pass over the instance distances between two tiles of bags with few features.

   Each lane of a vector holds another right bag. Dot products of three left instances against
   four such vectors stay in registers, and minima are taken there. compiling.py builds this file
   once for each instruction set, under the name MEASURE. */

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 3, VECTORS = 4, LANES = VECTOR_BYTES / 8, GROUP = VECTORS * LANES };
enum { SUM, LEAST, MOST };
typedef double vector __attribute__((vector_size(VECTOR_BYTES)));
#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))
#define EACH(index, count) for (int64_t index = 0; index < (count); index++)
/* Loops over FEW vectors must be unrolled to keep those in registers, and one over EACH_LANE must
   become a single instruction. For that, Clang has to unroll it, and GCC must not. */
#ifdef __clang__
#define FEW(index, count) _Pragma("unroll") EACH(index, count)
#define EACH_LANE FEW(l, LANES)
#else
#define FEW(index, count) _Pragma("GCC unroll 4") EACH(index, count)
#define EACH_LANE _Pragma("GCC unroll 1") EACH(l, LANES)
#endif

/* A Tile of tiles.py, slot by slot: row slot * count + bag of `instances` and of `factor`.
   Its five fields are equally wide, so compiled.py passes it as an array. */
typedef struct { const double *instances, *factor; const intptr_t *sizes; intptr_t slots, count; } Tile;
/* One instance of each of `count` right bags: their factors in `lanes`, and as they were given.
   A square of at most `doubt` to one of them is found again by subtraction. */
typedef struct { const vector *lanes; const double *instances; int64_t count, features; double doubt; } Slot;

INLINE vector least(vector a, vector b) { EACH_LANE a[l] = a[l] < b[l] ? a[l] : b[l]; return a; }
INLINE vector most(vector a, vector b) { EACH_LANE a[l] = a[l] > b[l] ? a[l] : b[l]; return a; }
INLINE vector root(vector a) { EACH_LANE a[l] = sqrt(a[l]); return a; }

/* The root of an extreme is the extreme of the roots, so only sums take theirs here. */
INLINE vector pooled(vector so_far, vector square, int64_t pool) {
    return pool == SUM ? so_far + root(square) : pool == LEAST ? least(so_far, square) : most(so_far, square);
}

INLINE int any_at_most(const vector *values, double limit) {
    __auto_type lanes = least(least(values[0], values[1]), least(values[2], values[3])) <= limit;
    int64_t any = 0;
    EACH_LANE any |= lanes[l];
    return any != 0;
}

/* Replaces the doubtful squares from the instance x by exact ones. */
APART void subtract(double *squares, const double *x, const Slot *y) {
    EACH(lane, y->count) if (squares[lane] <= y->doubt) {
        squares[lane] = 0;
        EACH(f, y->features) {
            const double gap = x[f] - y->instances[lane * y->features + f];
            squares[lane] += gap * gap;
        }
    }
}

/* Matches `rows` instances of one left bag, from `row` on, with one slot of the right bags. */
INLINE void match(const int rows, const Tile *left, int64_t row, const Slot *y, vector *forward, vector *backward) {
    const int64_t d = y->features, stride = left->count * (d + 2);
    const double *x = left->factor + row * (d + 2);
    vector square[ROWS][VECTORS], nearest[VECTORS];
    FEW(i, rows) FEW(v, VECTORS) square[i][v] = y->lanes[(d + 1) * VECTORS + v] + x[i * stride + d];
    EACH(f, d) FEW(v, VECTORS) {
        /* Volatile, or GCC would load it again for each row. */
        const vector lanes = *(const volatile vector *)&y->lanes[f * VECTORS + v];
        FEW(i, rows) square[i][v] += lanes * x[i * stride + f];
    }
#define FIND_NEAREST FEW(v, VECTORS) nearest[v] = least(least(square[0][v], square[rows / 2][v]), square[rows - 1][v])
    FIND_NEAREST;
    if (__builtin_expect(any_at_most(nearest, y->doubt), 0)) {
        /* On a copy, so that the squares need no place in memory at other times. */
        vector copy[ROWS][VECTORS];
        FEW(i, rows) FEW(v, VECTORS) copy[i][v] = square[i][v];
        EACH(i, rows) subtract((double *)copy[i], left->instances + (row + i * left->count) * d, y);
        FEW(i, rows) FEW(v, VECTORS) square[i][v] = copy[i][v];
        FIND_NEAREST;
    }
    FEW(v, VECTORS) backward[v] = least(backward[v], nearest[v]);
    FEW(i, rows) FEW(v, VECTORS) forward[i * VECTORS + v] = least(forward[i * VECTORS + v], square[i][v]);
}

/* The same for a whole left bag. Inlined, it would be left with too few registers. */
APART void match_bag(const Tile *left, int64_t bag, const Slot *y, vector *forward, vector *restrict backward) {
    const int64_t size = left->sizes[bag];
#define MATCH(rows) match(rows, left, i * left->count + bag, y, forward + i * VECTORS, backward)
    int64_t i = 0;
    for (; i + ROWS <= size; i += ROWS) MATCH(ROWS);
    if (size - i == 2) MATCH(2);
    if (size - i == 1) MATCH(1);
}

/* Matches each instance of d features to its nearest, and writes the pooled matches as
   (2 ways, left bags, right bags). Gives 1 if memory ran out. */
int MEASURE(const Tile *left, const Tile *right, int d, int pool, double doubt, double *out) {
    const int64_t per_slot = (d + 3) * VECTORS;
    const vector zero = {0}, far = zero + (double)INFINITY;
    /* For each slot: the factors, and then 0 in the lanes whose padding would spoil a sum. */
    vector *lanes = aligned_alloc(VECTOR_BYTES, (right->slots * per_slot + left->slots * VECTORS) * sizeof(vector));
    if (!lanes) return 1;
    vector *forward = lanes + right->slots * per_slot;

    for (int64_t group = 0; group < right->count; group += GROUP) {
        const int64_t count = right->count - group < GROUP ? right->count - group : GROUP;
        const int64_t slots = right->sizes[group + count - 1];
        EACH(slot, slots) EACH(lane, GROUP) {
            /* A short group repeats its last bag. */
            const int64_t bag = group + (lane < count ? lane : count - 1);
            double *column = (double *)(lanes + slot * per_slot) + lane;
            EACH(f, d + 2) column[f * GROUP] = right->factor[(slot * right->count + bag) * (d + 2) + f];
            column[(d + 2) * GROUP] = slot < right->sizes[bag] || pool != SUM;
        }
        EACH(bag, left->count) {
            vector ways[2][VECTORS];
            EACH(v, VECTORS) ways[0][v] = ways[1][v] = pool == LEAST ? far : zero;
            EACH(v, left->sizes[bag] * VECTORS) forward[v] = far;
            EACH(slot, slots) {
                const Slot y = {lanes + slot * per_slot, right->instances + (slot * right->count + group) * d, count, d, doubt};
                vector backward[VECTORS] = {far, far, far, far};
                match_bag(left, bag, &y, forward, backward);
                EACH(v, VECTORS) ways[1][v] = pooled(ways[1][v], backward[v] * y.lanes[(d + 2) * VECTORS + v], pool);
            }
            EACH(i, left->sizes[bag]) EACH(v, VECTORS) ways[0][v] = pooled(ways[0][v], forward[i * VECTORS + v], pool);
            EACH(way, 2) {
                if (pool != SUM) EACH(v, VECTORS) ways[way][v] = root(ways[way][v]);
                memcpy(out + (way * left->count + bag) * right->count + group, ways[way], count * sizeof(double));
            }
        }
    }
    free(lanes);
    return 0;
}

#if VECTOR_BYTES == 16
/* The bytes of the widest vectors that this processor has. */
int vector_bytes(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return 64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
    return 16;
}
#endif
