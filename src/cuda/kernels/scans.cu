// Scans: see math/scans.h, and kernels/scan_arguments.h for lines, segments and items. A thread
// scans one item, a run of steps at a time. The runs lie in shared memory, so the threads that load
// and store them can be others, which take neighbouring addresses. SHARERS threads can also take
// turns at the runs of one item.
#include "cuda/kernels/device.cuh"
#define SWM_OVER_STATE UNROLLED
#include "cuda/kernels/operands.cuh"
#include "cuda/kernels/scan_arguments.h"
#include "generated.cuh"

typedef Head::Result Value;
constexpr int PARTS = IS_COMPLEX<Value> ? 2 : 1, RUN = SWM_SCAN_RUN_BYTES / sizeof(Value),
              PITCH = RUN + 1, ITEMS = THREADS / SHARERS;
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

    template <class T> DEVICE T step(const swm_scan &scan, T x) {
        swm_word y[PARTS];
        EACH (p, PARTS)
            y[p] = swm_scan_step(&scan, KIND, SECTIONS, of[p], part_of(x, p), sizeof(Real<T>) == 8);
        if constexpr (IS_COMPLEX<T>)
            return T{(Real<T>)y[0].real, (Real<T>)y[1].real};
        else if constexpr (IS_INTEGER<T>)
            return y[0].whole;
        else
            return (T)y[0].real;
    }

    // Only for kinds whose summaries do not depend on their length.
    DEVICE State then(const swm_scan &scan, State summary) const {
        EACH (p, PARTS) swm_scan_join(&scan, KIND, SECTIONS, of[p], summary.of[p], 1, RUN);
        return summary;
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

// ---- Items ----

DEVICE int lane() { return (int)(threadIdx.x % SWM_WARP); }
DEVICE int sharer() { return (int)(threadIdx.x / ITEMS); }

// It may lie beyond the last place or segment.
struct Item {
    u32 channel;
    i64 place, segment;
    int lead = 0; // its segments begin so many steps early, where its results begin a cache line

    // With TRANSPOSES, the warp's item of that number; else the thread's own.
    DEVICE Item(const swm_scan_arguments &a, int number) {
        const u64 warp = ((u64)blockIdx.x * THREADS + threadIdx.x) / SWM_WARP;
        if (TRANSPOSES && !a.warps_go_along) {
            const u64 rest = warp / a.pass.channels, groups = a.warps_across;
            channel = (u32)(warp - rest * a.pass.channels);
            segment = rest / groups;
            const u64 group = rest - segment * groups, phase = group & (a.row_gap - 1);
            place = (group - phase) * SWM_WARP + phase + number * a.row_gap;
            lead = lead_of(a);
            return;
        }
        const u64 own = TRANSPOSES ? warp : (u64)blockIdx.x * ITEMS + threadIdx.x % ITEMS;
        segment = own / a.lines;
        const u64 line = own - segment * a.lines;
        channel = HAS_CHANNELS ? (u32)(line / a.places) : 0;
        place = line - channel * a.places;
        if (TRANSPOSES) segment = segment * SWM_WARP + number, lead = lead_of(a);
    }

    DEVICE int lead_of(const swm_scan_arguments &a) const {
        return (int)((u64)((place * a.pass.channels + channel) * a.lead_step + a.first_lead) % RUN);
    }

    DEVICE i64 line(const swm_scan_arguments &a) const { return channel * a.places + place; }
    DEVICE i64 first_step(const swm_scan_arguments &a) const {
        return segment * a.segment_steps + a.skipped - lead;
    }
};

DEVICE Spot<SWM_EDGE_VALID> spot_at(const swm_pass_arguments &pass, u32 channel, i64 place,
                                    i64 index, bool is_wanted) {
    return {pass,
            0,
            channel,
            GOES_DOWN ? index : pass.first_row + place,
            GOES_DOWN ? place : index,
            pass.samples,
            is_wanted,
            is_wanted,
            nullptr};
}

template <class E, class T> DEVICE auto evaluated(T x, const Spot<SWM_EDGE_VALID> &k) {
    typename E::template Loads<1> sides;
    sides.start(k);
    return E::of(Run<T, 1>{{x}}, sides, k)[0];
}

DEVICE const char *record_of(const swm_pass_arguments &pass, const Spot<SWM_EDGE_VALID> &k) {
    const swm_input_arguments &input = pass.inputs[0];
    return plane_start<Input0>(input, 0, k.channel) +
           (k.row - input.first_record) * input.record_stride;
}

// ---- Moving runs ----

// The RUN values that a thread moves for each run. They lie evenly spaced, in memory too.
template <int DIRECTION> struct Mover {
    static constexpr int ITEMS_AT_ONCE = SWM_WARP / RUN;
    static constexpr bool READS_BETWEEN = DIRECTION < 0,
                          WRITES_BETWEEN = GOES_BOTH_WAYS && DIRECTION > 0;
    const swm_scan_arguments &a;
    const Item item;
    const int place_gap, step_gap, live;
    Value *const slots;
    Either<READS_BETWEEN, Pending<Value>, NarrowLoad<Input0>> loads[RUN];

    DEVICE explicit Mover(const swm_scan_arguments &given)
        : a(given), item(given, lane() / RUN),
          place_gap(TRANSPOSES && !a.warps_go_along ? ITEMS_AT_ONCE * a.row_gap : 0),
          step_gap(!TRANSPOSES ? 1
                   : place_gap ? 0
                               : ITEMS_AT_ONCE * (int)a.segment_steps),
          live(place_gap ? (int)clamped((a.places - item.place + place_gap - 1) / place_gap, 0, RUN)
                         : RUN),
          slots((Value *)shared_memory() +
                (TRANSPOSES ? (threadIdx.x - lane() + lane() / RUN) * PITCH + lane() % RUN
                            : threadIdx.x * PITCH)) {}

    DEVICE Value &slot(int j) const { return slots[TRANSPOSES ? j * ITEMS_AT_ONCE * PITCH : j]; }

    // The values of the run that begins `offset` steps into its item, as far as they lie in a
    // range.
    struct Values {
        const Mover &mover;
        i64 index;
        int first, stop;

        DEVICE Values(const Mover &given, int offset, swm_step_range range) : mover(given) {
            const i64 step =
                mover.item.first_step(mover.a) + offset + (TRANSPOSES ? lane() % RUN : 0);
            index = mover.a.origin + DIRECTION * step;
            first = (int)clamped(range.first - step, 0, 1 << 30);
            stop = (int)clamped(range.stop - step, first, 1 << 30);
        }

        DEVICE bool has(int j) const {
            return j < mover.live && (u32)(j * mover.step_gap - first) < (u32)(stop - first);
        }

        DEVICE Spot<SWM_EDGE_VALID> spot(int j) const {
            return spot_at(mover.a.pass, mover.item.channel, mover.item.place + j * mover.place_gap,
                           index + DIRECTION * j * mover.step_gap, has(j));
        }
    };

    // From one value to the next, where records and samples have these strides.
    DEVICE i64 gap(i64 record_stride, i64 sample_stride) const {
        return place_gap * (GOES_DOWN ? sample_stride : record_stride) +
               DIRECTION * step_gap * (GOES_DOWN ? record_stride : sample_stride);
    }

    DEVICE i64 gap_between() const { return gap(GOES_DOWN ? a.lines : a.between_pitch, 1); }

    DEVICE Value *between(i64 index) const {
        return (Value *)a.between +
               (GOES_DOWN ? (index - a.between_first) * a.lines + item.line(a)
                          : item.line(a) * a.between_pitch + index - a.between_first);
    }

    DEVICE void request(int offset) {
        const Values values(*this, offset, a.loaded);
        if constexpr (READS_BETWEEN) {
            const Value *from = between(values.index);
            EACH (j, RUN) loads[j].start(from + j * gap_between(), values.has(j));
        } else {
            const swm_input_arguments &input = a.pass.inputs[0];
            const char *record = record_of(a.pass, values.spot(0));
            const i64 bytes = gap(input.record_stride, Input0::IS_PACKED ? 0 : input.sample_stride);
            EACH (j, RUN)
                loads[j].start(input, record + j * bytes, item.channel,
                               values.spot(Input0::IS_PACKED ? j : 0).first, values.has(j));
        }
    }

    DEVICE void receive(int offset) const {
        const Values values(*this, offset, a.loaded);
        EACH (j, RUN) {
            if constexpr (READS_BETWEEN)
                slot(j) = loads[j].value();
            else
                slot(j) = evaluated<Head>(decoded<Input0>(loads[j].finish()), values.spot(j));
        }
    }

    template <class S, class T> DEVICE void store_in(i64 at, T x, bool is_wanted) const {
        const swm_sink_arguments &sink = a.pass.sinks[S::INDEX];
        if (is_wanted) store<LEAST<sizeof(T), S::ALIGNMENT>>((T *)sink.result + at, x);
        if constexpr (S::FEEDS_PEAKS)
            if (is_wanted && sink.store.marks && (f64)x >= sink.store.release)
                atomic_or(sink.store.marks + (at >> 5), 1U << (at & 31));
    }

    DEVICE void give(int offset) const {
        const Values values(*this, offset, a.stored);
        if constexpr (WRITES_BETWEEN) {
            Value *to = between(values.index);
            EACH (j, RUN)
                if (values.has(j))
                    store<WIDEST_UNIT<sizeof(Value)>>(to + j * gap_between(), slot(j));
        } else {
            const swm_pass_arguments &pass = a.pass;
            const i64 pitch = (HAS_CHANNELS ? pass.channels : 1) * pass.samples;
            const i64 at = (values.spot(0).row - pass.first_row) * pitch +
                           item.channel * pass.samples + values.spot(0).first;
            EACH (j, RUN) {
                const auto k = values.spot(j);
                const auto row = evaluated<Tail>(slot(j), k);
#define STORE(S) store_in<S>(at + j * gap(pitch, 1), evaluated<S::Expression>(row, k), k.has_row);
                SINKS(STORE)
            }
        }
    }
};

// ---- Scanning runs ----

// Neighbouring steps overlap where they are unrolled, which hides the latency of f64.
template <class Step> DEVICE void each_step(int first, int stop, Step step) {
    constexpr int TOGETHER = LEAST<RUN, (SECTIONS * PARTS > 4 ? 4 : SECTIONS ? 8 : 16)>;
    ROLLED (; first + TOGETHER <= stop; first += TOGETHER)
        EACH (i, TOGETHER) step(first + i);
    ROLLED (; first < stop; first++) step(first);
}

DEVICE Value value_at(const swm_pass_arguments &pass, const Item &item, i64 index) {
    const auto k = spot_at(pass, item.channel, item.place, index, true);
    NarrowLoad<Input0> load;
    load.start(pass.inputs[0], record_of(pass, k), item.channel, k.first, true);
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

// Each sharer summarises its run, and then joins those before it to the item's state. That gives
// the state before its own run. `left` counts from the first sharer's run.
DEVICE State shared_out(const swm_scan &scan, State &state, bool has_state, const Value *run,
                        i64 left) {
    swm_word *const summaries = (swm_word *)((Value *)shared_memory() + THREADS * PITCH);
    const int count = (int)clamped(left - sharer() * RUN, 0, RUN);
    State own;
    own.start(scan, run[0], false);
    if (!has_state) state = own;
    State before = state;
    each_step(0, count, [&](int i) { own.step(scan, run[i]); });
    sync_block();
    own.write(summaries + threadIdx.x * PARTS, THREADS * PARTS);
    sync_block();
    UNROLLED_BY_4 (int other = 0; other < SHARERS && other * RUN < left; other++) {
        own.read(summaries + (other * ITEMS + threadIdx.x % ITEMS) * PARTS, THREADS * PARTS);
        state = has_state || other > 0 ? state.then(scan, own) : own;
        if (other + 1 == sharer()) before = state;
    }
    return before;
}

template <int DIRECTION> DEVICE void scan_items(const swm_scan_arguments &a) {
    const Item item(a, lane());
    const i64 first = item.first_step(a), stride = a.lines * PARTS, at = item.line(a) * PARTS,
              table = stride * swm_state_words(KIND, SECTIONS);
    const bool is_live = item.place < a.places && item.segment < a.segments;
    const i64 steps = is_live ? least(a.segment_steps - a.skipped, a.steps - first) : 0;
    const int most_steps = (int)least(a.segment_steps - a.skipped, a.steps + item.lead);
    const int own_offset = sharer() * RUN;
    Value *const run = (Value *)shared_memory() + threadIdx.x * PITCH;
    Mover<DIRECTION> mover(a);
    mover.request(own_offset);

    State state;
    const swm_word *known = item.segment == 0 ? a.carry : a.starts;
    if (is_live && known) state.read(known + item.segment * table + at, stride);
    if (is_live && item.segment == 0 && sharer() == 0 && a.carry_copy)
        state.write(a.carry_copy + at, stride);
    bool has_state = known && a.skipped == 0;

    ROLLED (int offset = 0; offset < most_steps; offset += RUN * SHARERS, has_state = true) {
        mover.receive(offset + own_offset);
        if (TRANSPOSES) sync_warp();
        if (offset + RUN * SHARERS < most_steps) mover.request(offset + RUN * SHARERS + own_offset);
        const int count = (int)clamped(steps - offset - own_offset, 0, RUN);
        if constexpr (SHARERS > 1) {
            State own = shared_out(a.scan, state, has_state, run, steps - offset);
            each_step(0, count, [&](int i) { run[i] = own.step(a.scan, run[i]); });
        } else {
            const int begin = (int)clamped(-first - offset, 0, RUN - 1);
            if constexpr (GOES_BOTH_WAYS && DIRECTION > 0)
                pad(a.pass, item, a.origin + first + offset + begin, count - begin, run + begin);
            if (!has_state)
                state.start(a.scan, run[begin],
                            item.segment == 0 && a.skipped == 0 ? a.starts_steady
                                                                : a.segment_steps > a.scan.memory);
            each_step(begin, count, [&](int i) { run[i] = state.step(a.scan, run[i]); });
        }
        if (TRANSPOSES) sync_warp();
        // Warps that write to one sector at different times make memory read it as well.
        if (!TRANSPOSES && SHARERS == 1 && THREADS > SWM_SCAN_THREADS) sync_block();
        if (a.stored.stop > 0) mover.give(offset + own_offset);
    }

    if (!is_live || sharer() > 0) return;
    if (a.ends) state.write(a.ends + item.segment * table + at, stride);
    if (a.last_end && item.segment + 1 == a.segments) state.write(a.last_end + at, stride);
}

constexpr int RESIDENT = (SECTIONS * PARTS > 8 ? 256 : 512) / THREADS;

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
