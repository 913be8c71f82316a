/* The inner loops, as tables that each instruction set fills from the same source.
 *
 * Unless it says that it is exact, a loop rounds its count up to whole vectors. It may then read
 * and write up to SWM_OVERRUN bytes past the end of each array, and needs no scalar remainder.
 * Complex values are given to loops for reals as twice as many parts. */
#ifndef SWM_CPU_KERNELS_LOOPS_H
#define SWM_CPU_KERNELS_LOOPS_H

#include "base/types.h"
#include "cpu/kernels/prefetch.h"
#include "math/accumulators.h"
#include "math/indexing.h"
#include "math/scans.h"
#include "operators/expression.h"
#include "operators/network.h"

enum { SWM_OVERRUN = 1024, SWM_REAL_TYPES = SWM_F64 + 1 };

/* ---- Pointwise ---- */

/* `a` and `b` each point to one operand for all values. Or the first `varying` of x, a and b are
 * arrays, as far as SWM_FORMULAS allows that. */
typedef void swm_map_loop(void *restrict out, const void *restrict in, int64_t count,
                          const void *restrict a, const void *restrict b, int varying);

typedef struct swm_pointwise_loops {
    swm_map_loop *const *formulas;                         /* by the formula's index */
    swm_map_loop *convert[SWM_REAL_TYPES][SWM_REAL_TYPES]; /* to u8, u16, i32, i64, f32 and f64 */
    /* False if a result is not finite, and perhaps if one past the end is not. */
    bool (*divide[SWM_REAL_TYPES])(void *values, int64_t count, int64_t divisor,
                                   swm_prefetcher *restrict ahead);
    swm_map_loop *multiply[SWM_REAL_TYPES];
    /* Whether any value is finite and above `high`, or lies between 0 and `low`, in size. Exact. */
    bool (*has_extremes)(const f64 *values, int64_t count, f64 low, f64 high,
                         swm_prefetcher *restrict ahead);
    /* Of those that are not NaN: how many there are, and the sums of their distances from `pivot` +
     * `offset` and of the squares of those. Exact. */
    void (*sum_present)(const f64 *values, int64_t count, f64 pivot, f64 offset, f64 sums[3]);
} swm_pointwise_loops;

typedef struct swm_bin_loops {
    /* Each float's bin, or bins->count if it is outside. */
    void (*find[SWM_REAL_TYPES])(i32 *restrict out, const void *restrict values, int64_t count,
                                 const swm_bins *bins);
} swm_bin_loops;

/* ---- Across lines: result i comes from value i of each line ---- */

/* Reduces `terms` lines, and `out` itself too if it `continues`. */
typedef void swm_combine_loop(void *out, const char *const *lines, int64_t terms, int64_t count,
                              bool continues, swm_prefetcher *restrict ahead);
typedef void swm_weigh_loop(void *out, const char *const *lines, const void *weights, int64_t terms,
                            int64_t count, bool continues, swm_prefetcher *restrict ahead);

/* Results that each have a few terms and weights of their own. Lines lie end to end, and hold
 * `count` values. Those of `in` are numbered from `first`. */
typedef struct swm_resampling {
    void *out;
    const void *in;
    int64_t first, count, results;
    const swm_range *terms;
    const char *weights;
    int64_t weight_pitch;
} swm_resampling;

typedef void swm_resample_loop(const swm_resampling *lines, swm_prefetcher *restrict ahead);

/* `number` groups, `pitch` bytes apart, each of `terms` lines of `count` values, end to end. */
typedef struct swm_groups {
    const char *data;
    int64_t pitch, number, terms, count;
} swm_groups;
enum { SWM_FEWEST_GROUPS = 4 };

/* Sums the lines of each group, and lays the results end to end. */
typedef void swm_group_loop(void *restrict out, const swm_groups *groups,
                            swm_prefetcher *restrict ahead);

/* A result that takes lines `first` to `stop` - 1 of a few. `weights` begin with the first's. */
typedef struct swm_scatter_target {
    char *out;
    const char *weights;
    int first, stop;
    bool continues;
} swm_scatter_target;
enum { SWM_FEW_LINES = 4 };

/* As swm_weigh_loop for each target, but reads the SWM_FEW_LINES lines only once. */
typedef void swm_scatter_loop(const swm_scatter_target *targets, int64_t target_count,
                              const char *const *lines, int64_t count,
                              swm_prefetcher *restrict ahead);

/* The state of a moving window across lines. Its ring has one line fewer than the window, in two
 * blocks that are written in turn, so that no sum runs over more than half of it. A result joins a
 * suffix of the lines that this block replaces, all of the other block, and the `prefix`. */
typedef struct swm_window {
    char *blocks[2];  /* this one and the other; a full one is transposed into its suffixes */
    int64_t sizes[2]; /* the other's is 0 for a window of two */
    void *prefix;     /* of at most 16 bytes for each value */
    int64_t phase;    /* the lines of this block so far */
    bool is_fresh;    /* both blocks hold lines as they came, the oldest first */
} swm_window;

/* Takes in one line, and gives the result of the window that ends with it. Exact. */
typedef void swm_window_loop(swm_window *window, void *restrict out, const void *restrict line,
                             int64_t count, swm_prefetcher *restrict ahead);

/* A long window's inputs for some results, as lines of `line` values: see long_windows.h. The first
 * window takes all of `start`, which is no shorter than `end`, and the first `item` values of
 * `end`. */
typedef struct swm_window_ends {
    const void *start, *middle, *end;
    int64_t start_count, line, end_count, item;
} swm_window_ends;

enum { SWM_LEAST_LINE_BYTES = 128 }; /* and a line has less than twice that */

/* Gives `end_count` + `line` - `item` values, of which any line's worth makes up one window, and
 * the `total` of the whole lines of `end`. `out` needs room for `start` and one more line. */
typedef void swm_ends_loop(void *restrict out, void *restrict total, const swm_window_ends *ends,
                           swm_prefetcher *restrict ahead);

/* Partial results side by side, in narrower types than accumulators have.
 *   sum, mean: i32 for integers of up to 16 bits, i64 for others, f64 for floats
 *   min, max, argmin, argmax: the value, and for the last two the number of its term
 *   std: the pivot, the mean's offset from it, and the squares, as in swm_spread */
typedef struct swm_lanes {
    void *values;
    i32 *terms;
    f64 *offsets, *squares;
} swm_lanes;

/* Takes in a line as term number `term`. Term 0 starts afresh. */
typedef void swm_lane_loop(const swm_lanes *lanes, const void *restrict line, int64_t count,
                           i32 term);

typedef struct swm_line_loops {
    /* [sum, min or max][input][work]: for equal types, and for sums into the type of their lanes */
    swm_combine_loop *combine[SWM_MAX + 1][SWM_REAL_TYPES][SWM_REAL_TYPES];
    swm_group_loop *sum_groups[SWM_REAL_TYPES][SWM_REAL_TYPES]; /* as combine[SWM_SUM] */
    swm_weigh_loop *weigh[SWM_REAL_TYPES];
    swm_scatter_loop *scatter[SWM_REAL_TYPES];
    swm_resample_loop *resample[SWM_REAL_TYPES];
    /* Moves `low` into `high`, but for what rounding would lose (Kahan). */
    void (*settle[SWM_REAL_TYPES])(void *restrict high, void *restrict low, int64_t count);
    swm_window_loop *window[SWM_MAX + 1][SWM_REAL_TYPES];
    swm_ends_loop *join_ends[SWM_MAX + 1][SWM_REAL_TYPES];
    swm_window_loop *long_sum[SWM_REAL_TYPES];        /* carries floats with extra precision */
    swm_lane_loop *lane[SWM_STD + 1][SWM_REAL_TYPES]; /* arg*, and std of i64 and floats */
} swm_line_loops;

/* ---- Long filters ---- */

/* Pieces of so many terms are summed alone, and then one after another. */
enum { SWM_FILTER_PIECE = 128, SWM_FILTER_LINES = 8 };

/* `lines` of results, each of `bytes`. Line l takes term t from l * `pitch` + t * `term_pitch`. */
typedef struct swm_filtering {
    char *out;
    const char *in;
    const void *weights;
    int64_t out_pitch, pitch, term_pitch;
    int64_t lines, bytes, terms;
    int64_t spacing; /* the terms in a pitch, or 0 if that is no whole number */
    bool continues;
} swm_filtering;

typedef struct swm_filter_loops {
    /* Rounds the lines up to a multiple of SWM_FILTER_LINES. */
    void (*run[SWM_REAL_TYPES])(const swm_filtering *filter, swm_prefetcher *restrict ahead);
} swm_filter_loops;

/* ---- A window's memo. Its lines hold sums of f32 as f64. These loops are exact. ---- */

typedef struct swm_memo_step {
    void *prefix; /* takes in `line`, or begins with it if it `opens` */
    const void *suffix, *line;
    bool opens;
    f64 gain; /* only for a sum of f32 */
} swm_memo_step;

typedef struct swm_memo_join {
    /* Joins a line of records to `from`, unless that is NULL. `out` may be `from`. */
    void (*extend)(void *out, const void *from, const void *line, int64_t count);
    /* Gives the results of the windows that end with the line. */
    void (*step)(void *restrict out, const swm_memo_step *step, int64_t count);
} swm_memo_join;

typedef struct swm_memo_loops {
    swm_memo_join of[SWM_MAX + 1][SWM_REAL_TYPES];
} swm_memo_loops;

/* ---- Along runs: a result comes from neighbouring values ---- */

/* `number` runs of `count` values, `pitch` bytes apart. A value has 1 or 2 `parts`. */
typedef struct swm_runs {
    const char *data;
    int64_t pitch, number, count;
    int parts;
    swm_prefetcher *ahead;
} swm_runs;

/* The sums of runs keep their accuracy, and fit their lanes, up to this many parts. */
enum { SWM_LONGEST_RUN = 16384, SWM_LONGEST_DOT = 512 };
enum { SWM_SHORT_SUM_VECTORS = 7 };

/* Gives a lane for each part of each run, and writes no others. */
typedef void swm_run_loop(const swm_lanes *lanes, const swm_runs *runs);
/* The same for a weighted sum, as f64. There is a weight for each part. */
typedef void swm_dot_loop(f64 *out, const swm_runs *runs, const void *weights);

typedef struct swm_run_loops {
    swm_run_loop *reduce[SWM_STD + 1][SWM_REAL_TYPES]; /* not mean; std as for lanes */
    swm_run_loop *sum_in_fours; /* of f32: quicker, and good enough for a result in f32 */
    swm_dot_loop *dot[SWM_REAL_TYPES];
    /* For i32 and floats: from each value on, the sum of `terms`, which fill fewer than
     * SWM_SHORT_SUM_VECTORS. Also, unless `whole` is NULL, the sum of a vector's worth. */
    void (*short_sums[SWM_REAL_TYPES])(void *out, void *whole, const void *in, int64_t count,
                                       int64_t terms, swm_prefetcher *restrict ahead);
    /* Makes each of `count` values the sum of `terms`, a vector apart, and of its own in `rests`
     * unless that is NULL. */
    void (*spaced_sums[SWM_REAL_TYPES])(void *restrict values, const void *restrict rests,
                                        int64_t count, int64_t terms,
                                        swm_prefetcher *restrict ahead);
    int64_t vector_bytes;
    /* Sets a bit for each value that is at least `level` as an f64, and clears the rest of those
     * words. For f32, `level` is one. Exact. */
    void (*mark[SWM_REAL_TYPES])(u32 *restrict words, const void *restrict values, int64_t count,
                                 f64 level);
} swm_run_loops;

/* ---- Moving and decoding ---- */

/* `lines` lines of `count` values of `size` bytes, with no need of alignment. */
typedef struct swm_move {
    char *to;
    int64_t to_pitch;
    const char *from;
    int64_t from_pitch;
    int64_t lines, count, size;
} swm_move;

typedef struct swm_move_loops {
    /* These four are exact, except that `stream` may read what lies between its lines. */
    void (*copy)(const swm_move *move);
    /* Past the caches. The thread must call `fence` before another may read what it wrote. */
    void (*stream)(const swm_move *move, swm_prefetcher *restrict ahead);
    /* Value i of line j becomes value j of line i. */
    void (*transpose)(const swm_move *move);
    /* Takes `count` values that lie `stride` bytes apart. */
    void (*pick)(char *restrict to, const char *restrict from, int64_t stride, int64_t count,
                 int64_t size);
    void (*fence)(void);
    void (*swap_bytes)(void *restrict out, const void *restrict in, int64_t count, int64_t size);
    void (*widen_cu8)(f32 *restrict out, const u8 *restrict in, int64_t count);
    /* `start` and `stride` count half bytes. Exact. */
    void (*unpack_i12)(i16 *restrict out, const u8 *restrict in, int64_t start, int64_t stride,
                       int64_t count);
} swm_move_loops;

/* ---- Variety, on keys: unsigned integers that are equal where the values are ---- */

enum { SWM_MOST_COMPARED = 25, SWM_KEY_SIZES = 4, SWM_LARGEST_MARCH = 13 };

/* The keys of a window's cells, for a line of results. `blank` marks a cell that is not counted. */
typedef struct swm_neighbours {
    const char *cells[SWM_MOST_COMPARED];
    int count;
    swm_prefetcher *ahead;
    bool has_blank;
    u64 blank;
} swm_neighbours;

/* Each array is by the base-2 logarithm of the key's size. */
typedef struct swm_variety_loops {
    /* A float's key is its bits, with one key for both zeros and `blank` for NaN. */
    void (*float_keys[SWM_KEY_SIZES])(void *restrict out, const void *restrict in, int64_t count,
                                      u64 blank);
    /* Gives each key's distance above `base` as a byte, or 255 for a blank. False if one does not
     * fit, or there are too few to be worth it. Exact. */
    bool (*narrow[SWM_KEY_SIZES])(u8 *restrict out, const void *restrict in, int64_t count,
                                  u64 base, const swm_neighbours *blanks);
    /* With `others`, the first cell's key is not counted. */
    void (*distinct[SWM_KEY_SIZES])(u8 *restrict out, const swm_neighbours *neighbours,
                                    int64_t count, bool others);
    /* The same for all windows of 3 x 3 in `rows` + 2 lines of `pitch` keys. `out` has that pitch.
     */
    void (*squares[SWM_KEY_SIZES])(u8 *restrict out, const void *keys, int64_t pitch, int64_t rows,
                                   const swm_neighbours *blanks, bool others);
    /* Adds 1 where a cell is not blank and differs from the centre. Exact. */
    void (*different[SWM_KEY_SIZES])(u16 *restrict out, const void *cells, const void *centres,
                                     int64_t count, const swm_neighbours *blanks);
    /* As `squares`, for an odd `size` from 5 to SWM_LARGEST_MARCH. */
    void (*large_squares[SWM_KEY_SIZES])(u8 *restrict out, const void *keys, int64_t pitch,
                                         int64_t rows, int size, const swm_neighbours *blanks,
                                         bool others);
} swm_variety_loops;

/* ---- The same and majority, on a dense tile of byte keys, a few classes at a time ---- */

enum { SWM_CLASSES_IN_SET = 8 };

/* `keys` has `rows` + `size` - 1 lines of `pitch`. The others have `rows` such, and each result
 * lies at its window's first cell. */
typedef struct swm_ballot {
    const u8 *keys;
    int64_t pitch, rows, size;
    u8 *votes, *fours; /* room to work in */
    void *most;        /* the votes of the winners so far */
    u8 *winners;
} swm_ballot;

typedef struct swm_class_loops {
    /* Sets bit k where a key is classes[k]. */
    void (*make_sets)(u8 *restrict sets, const u8 *restrict keys, int64_t count,
                      const u8 *restrict classes);
    /* The unions of `terms` > 1 sets, `stride` apart. `out` may be `sets`, and needs as much room.
     */
    void (*unite)(u8 *out, const u8 *sets, int64_t count, int64_t terms, int64_t stride);
    /* Adds the number of bits of `mask` that either set has. */
    void (*count_members)(u16 *restrict counts, const u8 *sets, const u8 *more, int64_t count,
                          u8 mask);
    /* Makes `key` the winner where it has more votes. For `most` of u8, and of u16. */
    void (*elect[2])(const swm_ballot *ballot, u8 key);
} swm_class_loops;

/* ---- Fourier transforms: see operators/fourier.h. They work on a strip of two vectors in each of
 * some lines of complex values, and so on that many transforms at once. ---- */

enum { SWM_LARGEST_RADIX = 8, SWM_WIDEST_STRIP = 128 };

/* Between the rounds of one transform, a line has its real parts first, and then its imaginary
 * ones. */
typedef enum swm_round_kind {
    SWM_ROUND_FIRST,
    SWM_ROUND_FIRST_WEIGHED, /* each part is first multiplied by its own among the twiddles */
    SWM_ROUND_FIRST_TURNED, /* and here each value of line i >= 1, by its own in their line i - 1 */
    SWM_ROUND_MIDDLE,
    SWM_ROUND_LAST,
    SWM_ROUND_KINDS
} swm_round_kind;

typedef struct swm_round {
    char *to;
    const char *from, *twiddles;
    int64_t to_pitch, from_pitch,
        twiddle_pitch;   /* only at a transform's ends; else lines are dense */
    int64_t count, done; /* butterflies, and the product of the earlier radices */
    bool is_inverse;
} swm_round;

typedef void swm_round_loop(const swm_round *round, swm_prefetcher *restrict ahead);

typedef struct swm_fourier_loops {
    int64_t strip_bytes;
    swm_round_loop *rounds[SWM_ROUND_KINDS][SWM_LARGEST_RADIX + 1];
    /* Gives `count` results of a real transform from the `length` of its complex one.  */
    void (*unfold)(void *restrict out, const void *in, int64_t length, const void *factors,
                   int64_t count);
} swm_fourier_loops;

/* ---- Scans ---- */

/* Each step has a word for every line, side by side; for SWM_SCAN_SUM, an f32. The pitches may be
 * negative. */
typedef struct swm_scan_steps {
    const swm_scan *scan;
    char *to;
    const char *from;
    int64_t to_pitch, from_pitch, steps, lines;
    swm_word *states; /* word w of a line is at w * stride + line */
    int64_t stride;
} swm_scan_steps;

typedef struct swm_scan_loops {
    /* Exact. `to` and `from` do not overlap. */
    void (*run)(const swm_scan_steps *steps, swm_prefetcher *restrict ahead);
} swm_scan_loops;

/* ---- Medians, of one float type ---- */

enum { SWM_SLOT_BYTES = 128 }; /* a network's slot holds a value for each of several lanes */

/* Of the values so far: how many lie below a pivot, the greatest of those, and the least of the
 * others. NaN is on neither side. */
typedef struct swm_split {
    int64_t less;
    f64 below, above;
} swm_split;

/* All of these are exact. */
typedef struct swm_median_loops {
    /* Gives a slot of `results` for each window. `spare` has a slot for each term, and one more. */
    void (*run_network)(const swm_network *network, void *slots, void *results, void *spare);
    /* As `split`, with each value on both sides. */
    void (*survey)(swm_split *split, const void *values, int64_t count);
    void (*split)(swm_split *split, const void *values, int64_t count, f64 pivot);
    /* Copies the values from `least` to `most`, and gives their number. `out` has room for all. */
    int64_t (*keep_between)(void *out, const void *in, int64_t count, f64 least, f64 most);
} swm_median_loops;

/* ---- All of them ---- */

typedef struct swm_loops {
    const char *name;
    const swm_pointwise_loops *pointwise;
    const swm_bin_loops *bins;
    const swm_line_loops *lines;
    const swm_filter_loops *filters;
    const swm_memo_loops *memos;
    const swm_run_loops *runs;
    const swm_move_loops *moves;
    const swm_variety_loops *variety;
    const swm_class_loops *classes;
    const swm_fourier_loops *fourier_f32, *fourier_f64;
    const swm_scan_loops *scans;
    const swm_median_loops *medians_f32, *medians_f64;
} swm_loops;

/* The best that this processor has, and that SWEEPMILL_CPU allows. */
const swm_loops *swm_cpu_loops(void);

/* Whether this processor reads several long streams faster when it is told nothing about them. */
bool swm_cpu_fetches_best_alone(void);

#endif
