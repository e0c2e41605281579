/* One pass over the instance distances between two runs of bags, for bags of few features.

   Each lane of a vector holds another right bag. Dot products of three left instances against
   four such vectors stay in registers, and minima are taken there. compiling.py builds this file
   once for each instruction set and each REAL, under the name MEASURE. */

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 3, VECTORS = 4, LANES = VECTOR_BYTES / sizeof(REAL), GROUP = VECTORS * LANES, SIZES = 65 };
enum { SUM, LEAST, MOST };
typedef REAL vector __attribute__((vector_size(VECTOR_BYTES)));
#define INLINE static inline __attribute__((always_inline))
#define EACH(index, count) for (int64_t index = 0; index < (count); index++)
#define FEW(index, count) _Pragma("GCC unroll 4") EACH(index, count)
/* Left as a loop, it becomes one instruction; unrolled, it would become one for each lane. */
#define EACH_LANE _Pragma("GCC unroll 1") EACH(l, LANES)

/* Bag b has the rows from starts[b] to starts[b + 1]. It has at least one, and fewer than SIZES. */
typedef struct { const double *values; const int64_t *starts; int64_t count; } Bags;
/* In double precision, a square below `doubt` times the left bag's largest norm is found again by
   subtraction. In single, norms shrink by `margin`, which makes the squares lower bounds.
   `weights` has, by the sizes of a left and a right bag, those of the two ways' sums. */
typedef struct { int64_t features, farthest, pool, both_ways; double doubt, margin; const double *center, *weights; } Rule;

INLINE vector least(vector a, vector b) { EACH_LANE a[l] = a[l] < b[l] ? a[l] : b[l]; return a; }
INLINE vector most(vector a, vector b) { EACH_LANE a[l] = a[l] > b[l] ? a[l] : b[l]; return a; }
INLINE vector root(vector a) {
    a = most(a, (vector){0});
    EACH_LANE a[l] = sizeof(REAL) == 4 ? sqrtf(a[l]) : sqrt(a[l]);
    return a;
}

/* The root of an extreme is the extreme of the roots, so only sums take theirs here. */
INLINE vector pooled(vector so_far, vector square, int64_t pool) {
    return pool == SUM ? so_far + root(square) : pool == LEAST ? least(so_far, square) : most(so_far, square);
}

/* Writes an instance's centered values times `factor`, and then its squared length. */
INLINE void center(const double *values, const Rule *rule, double factor, REAL *out, int64_t stride) {
    double norm = 0;
    EACH(f, rule->features) {
        double value = values[f] - rule->center[f];
        norm += value * value;
        out[f * stride] = factor * value;
    }
    out[rule->features * stride] = norm * (1 - rule->margin);
}

INLINE int64_t size_of(const Bags *bags, int64_t bag) { return bags->starts[bag + 1] - bags->starts[bag]; }

INLINE int64_t largest(const Bags *bags, int64_t first, int64_t count) {
    int64_t size = 0;
    EACH(b, count) if (size_of(bags, first + b) > size) size = size_of(bags, first + b);
    return size;
}

INLINE int any_at_most(vector values, REAL limit) {
    __auto_type lanes = values <= limit;
    int64_t words[VECTOR_BYTES / 8], any = 0;
    memcpy(words, &lanes, VECTOR_BYTES);
    _Pragma("GCC unroll 1") EACH(w, VECTOR_BYTES / 8) any |= words[w];
    return any != 0;
}

INLINE vector chosen(vector so_far, vector square, int64_t farthest) { return farthest ? most(so_far, square) : least(so_far, square); }

/* As `match`, by subtraction from the instances as they were given: slower, and exact near zero. */
static __attribute__((noinline)) void match_exactly(int rows, const Rule *rule, const double *x, const vector *y, vector *forward, vector *backward) {
    EACH(i, rows) {
        vector square[VECTORS] = {0};
        EACH(f, rule->features) FEW(v, VECTORS) {
            vector gap = y[f * VECTORS + v] - (REAL)x[i * rule->features + f];
            square[v] += gap * gap;
        }
        FEW(v, VECTORS) backward[v] = least(backward[v], square[v]);
        FEW(v, VECTORS) forward[i * VECTORS + v] = chosen(forward[i * VECTORS + v], square[v], rule->farthest);
    }
}

/* Matches `rows` centered left instances with one instance of each bag of a group. If a square
   is at most `doubt`, it changes nothing and gives 0. */
INLINE int match(const int rows, const Rule *rule, REAL doubt, const REAL *x, const vector *y, vector *forward, vector *backward) {
    const int64_t d = rule->features;
    vector square[ROWS][VECTORS], nearest[VECTORS];
    FEW(i, rows) FEW(v, VECTORS) square[i][v] = y[d * VECTORS + v] + x[i * (d + 1) + d];
    EACH(f, d) FEW(v, VECTORS) {
        /* Volatile, or GCC would load it again for each row. */
        const vector lanes = *(const volatile vector *)&y[f * VECTORS + v];
        FEW(i, rows) square[i][v] += lanes * x[i * (d + 1) + f];
    }
    FEW(v, VECTORS) nearest[v] = least(least(square[0][v], square[rows / 2][v]), square[rows - 1][v]);
    if (sizeof(REAL) == 8 && any_at_most(least(least(nearest[0], nearest[1]), least(nearest[2], nearest[3])), doubt)) return 0;
    FEW(v, VECTORS) backward[v] = least(backward[v], nearest[v]);
    if (rule->farthest) FEW(i, rows) FEW(v, VECTORS) forward[i * VECTORS + v] = most(forward[i * VECTORS + v], square[i][v]);
    else FEW(i, rows) FEW(v, VECTORS) forward[i * VECTORS + v] = least(forward[i * VECTORS + v], square[i][v]);
    return 1;
}

/* The same for a whole left bag. Inlined, it would be left with too few registers. */
static __attribute__((noinline)) void match_bag(int64_t size, const Rule *rule, REAL doubt, const REAL *x, const double *plain_x,
                                                const vector *y, const vector *plain_y, vector *forward, vector *restrict backward) {
    const int64_t d = rule->features;
#define MATCH(rows) if (!match(rows, rule, doubt, x + i * (d + 1), y, forward + i * VECTORS, backward)) \
        match_exactly(rows, rule, plain_x + i * d, plain_y, forward + i * VECTORS, backward)
    int64_t i = 0;
    for (; i + ROWS <= size; i += ROWS) MATCH(ROWS);
    if (size - i == 2) { MATCH(2); }
    if (size - i == 1) { MATCH(1); }
}

/* Fills a (left bags, right bags) matrix, whose rows are `stride` apart. Gives 1 if memory ran out. */
int MEASURE(const Bags *left, const Bags *right, const Rule *rule, REAL *matrix, int64_t stride) {
    const int64_t d = rule->features, pool = rule->pool, first = left->starts[0];
    const vector zero = {0}, far = zero + (REAL)INFINITY, nothing = pool == LEAST ? far : zero;
    const int64_t widest = largest(right, 0, right->count), tallest = largest(left, 0, left->count);
    REAL *x = malloc((left->starts[left->count] - first) * (d + 1) * sizeof(REAL));
    vector *y = aligned_alloc(VECTOR_BYTES, (widest * (2 * d + 2) + tallest) * VECTORS * sizeof(vector));
    if (!x || !y) return free(x), free(y), 1;
    vector *plain_y = y + widest * (d + 1) * VECTORS, *is_real = plain_y + widest * d * VECTORS;
    vector *forward = is_real + widest * VECTORS;
    EACH(i, left->starts[left->count] - first) center(left->values + (first + i) * d, rule, 1, x + i * (d + 1), 1);

    for (int64_t group = 0; group < right->count; group += GROUP) {
        const int64_t count = right->count - group < GROUP ? right->count - group : GROUP;
        const int64_t slots = largest(right, group, count);
        /* A short bag repeats its last instance, which moves no extreme, and a short group its last bag. */
        EACH(lane, GROUP) EACH(slot, slots) {
            const int64_t b = group + (lane < count ? lane : count - 1), size = size_of(right, b);
            const double *values = right->values + (right->starts[b] + (slot < size ? slot : size - 1)) * d;
            center(values, rule, -2, (REAL *)y + slot * (d + 1) * GROUP + lane, GROUP);
            EACH(f, d) ((REAL *)plain_y)[(slot * d + f) * GROUP + lane] = values[f];
            ((REAL *)is_real)[slot * GROUP + lane] = slot < size || pool != SUM;
        }
        vector weights[2][VECTORS];
        int64_t weighed = 0;
        EACH(a, left->count) {
            const int64_t size = size_of(left, a);
            const REAL *own = x + (left->starts[a] - first) * (d + 1);
            const double *plain = left->values + left->starts[a] * d;
            vector there[VECTORS], back[VECTORS];
            REAL doubt = 0;
            EACH(i, size) if (own[i * (d + 1) + d] * rule->doubt > doubt) doubt = own[i * (d + 1) + d] * rule->doubt;
            EACH(v, VECTORS) there[v] = back[v] = nothing;
            EACH(v, size * VECTORS) forward[v] = rule->farthest ? zero : far;
            EACH(slot, slots) {
                vector backward[VECTORS] = {far, far, far, far};
                match_bag(size, rule, doubt, own, plain, y + slot * (d + 1) * VECTORS, plain_y + slot * d * VECTORS, forward, backward);
                if (rule->both_ways) EACH(v, VECTORS) back[v] = pooled(back[v], backward[v] * is_real[slot * VECTORS + v], pool);
            }
            EACH(i, size) EACH(v, VECTORS) there[v] = pooled(there[v], forward[i * VECTORS + v], pool);
            if (pool == SUM && weighed != size) EACH(way, 2) EACH(lane, GROUP)
                ((REAL *)weights[way])[lane] = lane < count ? rule->weights[(way * SIZES + size) * SIZES + size_of(right, group + lane)] : 0;
            weighed = size;
            EACH(v, VECTORS) there[v] = pool == SUM ? there[v] * weights[0][v] + back[v] * weights[1][v] : root(pooled(there[v], back[v], pool));
            if (count == GROUP) memcpy(matrix + a * stride + group, there, sizeof there);
            else memcpy(matrix + a * stride + group, there, count * sizeof(REAL));
        }
    }
    return free(x), free(y), 0;
}

#ifdef CHOOSES
/* The bytes of the widest vectors that this processor has. */
int vector_bytes(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return 64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
    return 16;
}
#endif
