// Scans: see math/scans.h, and kernels/scan_arguments.h for lines, segments and items. A thread
// scans one item, a run of steps at a time. The runs lie in shared memory, so the threads that load
// and store them can be others, which take neighbouring addresses. SHARERS threads can also take
// turns at the runs of one item.
#include "cuda/kernels/device.cuh"
#define SWM_OVER_STATE UNROLLED
#include "cuda/kernels/scan_arguments.h"
#include "cuda/kernels/scan_folds.cuh"

constexpr int PARTS = IS_COMPLEX<Value> ? 2 : 1;
constexpr int STATE_WORDS = KIND == SWM_SCAN_FILTER ? 2 * SECTIONS + 1 : 3;

// ---- States ----

struct State {
    swm_word of[PARTS][STATE_WORDS] = {};

    template <class T> static DEVICE swm_word part_of(T x, int part) {
        swm_word word;
        if constexpr (IS_COMPLEX<T>)
            word.real = part ? x.im : x.re;
        else if constexpr (IS_INTEGER<T>)
            word.whole = x;
        else
            word.real = x;
        return word;
    }

    DEVICE void start(const swm_scan &scan, Value first, bool is_steady) {
        EACH (p, PARTS)
            swm_scan_start(&scan, KIND, SECTIONS, of[p], 1, part_of(first, p), is_steady);
    }

    // A filter's step IS_PLAIN if no bad value is in sight.
    template <bool IS_PLAIN = false, class T> DEVICE T step(const swm_scan &scan, T x) {
        swm_word y[PARTS];
        EACH (p, PARTS) {
            if constexpr (IS_PLAIN)
                y[p].real =
                    swm_filter_step(&scan, SECTIONS, HIGH_SECTIONS, of[p], part_of(x, p).real);
            else
                y[p] = swm_scan_step(&scan, KIND, SECTIONS, of[p], part_of(x, p),
                                     sizeof(Real<T>) == 8);
        }
        if constexpr (IS_COMPLEX<T>)
            return T{(Real<T>)y[0].real, (Real<T>)y[1].real};
        else if constexpr (IS_INTEGER<T>)
            return y[0].whole;
        else
            return (T)y[0].real;
    }

    DEVICE bool is_spoiled() const {
        return of[0][2 * SECTIONS].whole > 0 || of[PARTS - 1][2 * SECTIONS].whole > 0;
    }

    // Only for kinds whose summaries do not depend on their length.
    DEVICE State then(const swm_scan &scan, State summary) const {
        EACH (p, PARTS) swm_scan_join(&scan, KIND, SECTIONS, of[p], summary.of[p], 1, RUN);
        return summary;
    }

    DEVICE State of_lane(int other) const {
        State taken;
        EACH (p, PARTS)
            EACH (w, swm_state_words(KIND, SECTIONS)) taken.of[p][w] = taken_from(of[p][w], other);
        return taken;
    }

    // Of a table whose words lie `stride` apart.
    DEVICE void read(const swm_word *from, i64 stride) {
        EACH (p, PARTS)
            EACH (w, swm_state_words(KIND, SECTIONS)) of[p][w] = from[w * stride + p];
    }

    DEVICE void write(swm_word *to, i64 stride) const {
        EACH (p, PARTS)
            EACH (w, swm_state_words(KIND, SECTIONS)) to[w * stride + p] = of[p][w];
    }
};

// ---- Scanning runs ----

// Neighbouring steps overlap where they are unrolled, which hides the latency of f64.
constexpr int TOGETHER = LEAST<RUN, (SECTIONS * PARTS > 4 ? 4 : SECTIONS ? 8 : 16)>;

template <class T> using Steps = Run<T, TOGETHER>;

// Gives step(x) each value from `first` up to `stop`, and with KEEPS replaces it by the result.
// `first` is a multiple of TOGETHER.
template <bool KEEPS, class Step>
DEVICE void each_step(Value *run, int first, int stop, Step step) {
    ROLLED (; first + TOGETHER <= stop; first += TOGETHER) {
        auto x = get<Steps<Value>>(run + first);
        EACH (i, TOGETHER) x[i] = step(x[i]);
        if (KEEPS) put(run + first, x);
    }
    ROLLED (; first < stop; first++) {
        const Value y = step(run[first]);
        if (KEEPS) run[first] = y;
    }
}

// Looking out for bad values at every step would take as long as a section does. So plain steps
// are taken for as long as they can be; values of f32 cannot overflow the state.
template <class T>
DEVICE void scan_run(const swm_scan &scan, State &state, T *run, int first, int stop) {
    ROLLED (; first % TOGETHER && first < stop; first++) run[first] = state.step(scan, run[first]);
    if constexpr (KIND == SWM_SCAN_FILTER && sizeof(Real<T>) == 4) {
        const bool is_spoiled = state.is_spoiled();
        constexpr int N = SECTIONS <= 6 ? 16 : TOGETHER;
        ROLLED (; first + N <= stop; first += N) {
            auto x = get<Run<T, N>>(run + first);
            const T sum = tree<SWM_SUM, N>([&](int i) { return x[i]; });
            if (is_spoiled || !is_finite(sum)) break;
            EACH (i, N) x[i] = state.step<true>(scan, x[i]);
            put(run + first, x);
        }
    }
    each_step<true>(run, first, stop, [&](T x) { return state.step(scan, x); });
}

DEVICE Value value_at(const swm_pass_arguments &pass, const Item &item, i64 index) {
    const auto k = spot_at(pass, item.channel, item.place, index, true);
    NarrowLoad<Input0> load;
    load.start(pass.inputs[0], record_of(k), item.channel, k.first, true);
    return evaluated<Head>(decoded<Input0>(load.finish()), k);
}

// Beyond an end of the axis lies the line, turned about that end.
template <class T>
DEVICE void pad(const swm_pass_arguments &pass, const Item &item, i64 first, int count, T *run) {
    const i64 length = GOES_DOWN ? pass.records : pass.samples;
    ROLLED (int i = 0; i < count && (first < 0 || first + count > length); i++) {
        const i64 index = first + i, end = clamped(index, 0, length - 1);
        if (index != end)
            run[i] = plus(scaled(value_at(pass, item, end), 2),
                          scaled(value_at(pass, item, 2 * end - index), -1));
    }
}

// Each sharer summarises its run, and then joins those before it to the item's state: within a warp
// by doubling, and then one warp after another. That gives the state before its own run. `left`
// counts from the first sharer's run.
DEVICE State shared_out(const swm_scan &scan, State &state, bool has_state, Value *run, i64 left) {
    const int live = (int)clamped((left + RUN - 1) / RUN, 0, SHARERS),
              rank = sharer() % SHARERS_IN_WARP;
    State own;
    own.start(scan, run[0], false);
    if (!has_state) state = own;
    each_step<false>(run, 0, (int)clamped(left - sharer() * RUN, 0, RUN),
                     [&](Value x) { return own.step(scan, x); });
    UNROLLED (int back = 1; back < SHARERS_IN_WARP; back *= 2) {
        const State earlier = own.of_lane(lane() - (rank >= back) * back * SHARER_GAP);
        if (rank >= back) own = earlier.then(scan, own);
    }
    State before = state;
    if constexpr (SHARING_WARPS == 1) {
        const State all = own.of_lane(most(live - 1, 0));
        if (live > 0) state = has_state ? state.then(scan, all) : all;
    } else {
        swm_word *const summaries = (swm_word *)((Value *)shared_memory() + THREADS * PITCH);
        sync_block();
        own.write(summaries + threadIdx.x * PARTS, THREADS * PARTS);
        sync_block();
        UNROLLED_BY_4 (int warp = 0; warp < SHARING_WARPS && warp * SHARERS_IN_WARP < live;
                       warp++) {
            const int last = least((warp + 1) * SHARERS_IN_WARP, live) - 1;
            State all;
            all.read(summaries + (last * SHARER_GAP + threadIdx.x % SHARER_GAP) * PARTS,
                     THREADS * PARTS);
            state = has_state || warp > 0 ? state.then(scan, all) : all;
            if (warp + 1 == sharer() / SHARERS_IN_WARP) before = state;
        }
    }
    if constexpr (SHARERS_IN_WARP > 1) {
        const State earlier = own.of_lane(lane() - (rank > 0) * SHARER_GAP);
        if (rank > 0)
            before =
                has_state || sharer() >= SHARERS_IN_WARP ? before.then(scan, earlier) : earlier;
    }
    return before;
}

template <int DIRECTION> DEVICE void scan_items(const swm_scan_arguments &a) {
    const Item item(a, lane());
    const i64 first = item.first_step(a), stride = a.lines * PARTS, at = item.line(a) * PARTS,
              table = stride * swm_state_words(KIND, SECTIONS);
    const bool is_live = item.is_live(a);
    const i64 steps = is_live ? least(a.segment_steps - a.skipped, a.steps - first) : 0;
    const int most_steps = (int)least(a.segment_steps - a.skipped, a.steps + item.lead);
    const int own_offset = sharer() * RUN;

    Mover<DIRECTION> mover(a);
    mover.request(0);

    constexpr bool MAY_FOLD = MERGES && !Mover<DIRECTION>::WRITES_BETWEEN;
    const bool gives = a.stored.stop > 0;
    LineFolds folds;
    State state;
    const swm_word *known = item.segment == 0 ? a.carry : a.starts;
    if (is_live && known) state.read(known + item.segment * table + at, stride);
    if (is_live && item.segment == 0 && sharer() == 0 && a.carry_copy)
        state.write(a.carry_copy + at, stride);
    bool has_state = known && a.skipped == 0;

    ROLLED (int offset = 0; offset < most_steps; offset += RUN * SHARERS, has_state = true) {
        Value *const run = (Value *)shared_memory() + threadIdx.x * PITCH + kept_at(offset);
        mover.receive(offset);
        // Warps that write to one sector at different times make memory read it as well.
        if (GOES_DOWN && SHARERS == 1 && THREADS > SWM_SCAN_THREADS) sync_block();
        if (TRANSPOSES) sync_warp();
        if (offset + RUN * SHARERS < most_steps) mover.request(offset + RUN * SHARERS);
        const int count = (int)clamped(steps - offset - own_offset, 0, RUN);
        if constexpr (SHARERS > 1) {
            State own = shared_out(a.scan, state, has_state, run, steps - offset);
            if (gives) scan_run(a.scan, own, run, 0, count);
        } else {
            const int begin = (int)clamped(-first - offset, 0, RUN - 1);
            if constexpr (GOES_BOTH_WAYS && DIRECTION > 0)
                pad(a.pass, item, a.origin + first + offset + begin, count - begin, run + begin);
            if (!has_state)
                state.start(a.scan, run[begin],
                            item.segment == 0 && a.skipped == 0 ? a.starts_steady
                                                                : a.segment_steps > a.scan.memory);
            scan_run(a.scan, state, run, begin, count);
        }
        if (MAY_FOLD && gives) folds.take<DIRECTION>(a, item, first + offset + own_offset, run);
        if (TRANSPOSES) sync_warp();
        if (gives && (kept_at(offset + RUN) == 0 || offset + RUN >= most_steps))
            ROLLED (int back = kept_at(offset); back >= 0; back -= RUN) mover.give(offset - back);
    }
    if (MAY_FOLD && gives) folds.end(a, item);

    if (!is_live || sharer() > 0) return;
    if (a.ends) state.write(a.ends + item.segment * table + at, stride);
    if (a.last_end && item.segment + 1 == a.segments) state.write(a.last_end + at, stride);
}

KERNEL(scan_forwards, THREADS, RESIDENT, swm_scan_arguments) {
    follow_earlier_kernel();
    scan_items<1>(arguments);
}

#if GOES_BOTH_WAYS
KERNEL(scan_backwards, THREADS, RESIDENT, swm_scan_arguments) {
    follow_earlier_kernel();
    scan_items<-1>(arguments);
}
#endif

// Going up, a thread joins a group of a level's summaries one to the next, and the last of each
// group belongs to the level above. Coming down, each of the others is joined to the group before
// its own.
KERNEL(chain_summaries, SWM_SCAN_THREADS, 1, swm_scan_arguments) {
    follow_earlier_kernel();
    const swm_scan_arguments &a = arguments;
    const i64 stride = a.lines * PARTS, thread = (i64)blockIdx.x * SWM_SCAN_THREADS + threadIdx.x,
              number = thread / stride, count = a.segments / a.chain_stride;
    const auto join = [&](i64 earlier, i64 later) {
        const auto summary = [&](i64 i) {
            return a.ends +
                   ((i + 1) * a.chain_stride - 1) * stride * swm_state_words(KIND, SECTIONS) +
                   thread % stride;
        };
        swm_scan_join(&a.scan, KIND, SECTIONS, summary(earlier), summary(later), stride,
                      (later - earlier) * a.chain_stride * a.segment_steps);
    };
    if (!a.chains_down) {
        const i64 first = number * SWM_CHAIN_RADIX;
        ROLLED (i64 i = first + 1; i < least(first + SWM_CHAIN_RADIX, count); i++) join(i - 1, i);
    } else if (number >= SWM_CHAIN_RADIX && number < count && (number + 1) % SWM_CHAIN_RADIX) {
        join(number - number % SWM_CHAIN_RADIX - 1, number);
    }
}
