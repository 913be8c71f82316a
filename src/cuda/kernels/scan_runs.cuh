// Where a scan's items lie, and how their runs move between global and shared memory.
#pragma once

#include "cuda/kernels/scan_arguments.h"
#include "cuda/kernels/single_values.cuh"

typedef Head::Result Value;
constexpr int RUN = SWM_SCAN_RUN_BYTES / sizeof(Value),
              PITCH = KEPT_RUNS * RUN + SWM_SCAN_PADDING_BYTES / sizeof(Value);
constexpr u32 ALL_OF_RUN = ~0U >> (32 - RUN);
// Where among a thread's kept runs the one lies that begins so many steps into its item.
DEVICE int kept_at(int offset) { return (int)((u32)offset % (KEPT_RUNS * RUN)) & -RUN; }
// Neighbouring sharers of an item lie so many threads apart.
constexpr int SHARER_GAP = TRANSPOSES ? 1 : THREADS / SHARERS;
constexpr int SHARERS_IN_WARP = SHARER_GAP < SWM_WARP ? SWM_WARP / SHARER_GAP : 1,
              SHARING_WARPS = SHARERS / SHARERS_IN_WARP;
constexpr bool TRANSPOSES_MANY = TRANSPOSES && SHARERS == 1;
static_assert(!TRANSPOSES || SHARERS == 1 || SHARERS == SWM_WARP, "a warp moves its own runs");

// ---- Items ----

DEVICE int lane() { return (int)(threadIdx.x % SWM_WARP); }
DEVICE int sharer() { return (int)(threadIdx.x / SHARER_GAP % SHARERS); }

// It may lie beyond the last place or segment.
struct Item {
    u32 channel;
    i64 place, segment;
    int lead = 0; // its segments begin so many steps early, where its results begin a cache line

    // Where a warp transposes many items, the one of that number; else the thread's own.
    DEVICE Item(const swm_scan_arguments &a, int number) {
        const u64 warp = ((u64)blockIdx.x * THREADS + threadIdx.x) / SWM_WARP;
        if (TRANSPOSES_MANY && !a.warps_go_along) {
            const u64 rest = warp / a.pass.channels, groups = a.warps_across;
            channel = (u32)(warp - rest * a.pass.channels);
            segment = rest / groups;
            const u64 group = rest - segment * groups, phase = group & (a.row_gap - 1);
            place = (group - phase) * SWM_WARP + phase + number * a.row_gap;
            lead = lead_of(a);
            return;
        }
        const u64 own = TRANSPOSES ? warp : (u64)blockIdx.x * SHARER_GAP + threadIdx.x % SHARER_GAP;
        segment = own / a.lines;
        find_line(a, own - segment * a.lines);
        if (TRANSPOSES_MANY) segment = segment * SWM_WARP + number, lead = lead_of(a);
    }

    // Channels that alternate in memory have to be read at the same time, so they take turns after
    // a few places.
    DEVICE void find_line(const swm_scan_arguments &a, u64 nth) {
        constexpr u32 TURN = TRANSPOSES ? 1 : 8;
        if constexpr (HAS_CHANNELS && !ADJOIN_IN<Input0>) {
            const u64 round = TURN * a.pass.channels, first = nth / round * TURN;
            const u32 places = (u32)least<u64>(a.places - first, TURN),
                      in_round = (u32)(nth % round);
            channel = in_round / places;
            place = first + in_round % places;
        } else {
            channel = HAS_CHANNELS ? (u32)(nth / a.places) : 0;
            place = nth - channel * a.places;
        }
    }

    DEVICE int lead_of(const swm_scan_arguments &a) const {
        return (int)((u64)((place * a.pass.channels + channel) * a.lead_step + a.first_lead) % RUN);
    }

    DEVICE bool is_live(const swm_scan_arguments &a) const {
        return place < a.places && segment < a.segments;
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
            (Sample)(GOES_DOWN ? place : index),
            (Sample)pass.samples,
            is_wanted,
            is_wanted,
            nullptr};
}

// ---- Moving runs ----

// The RUN values that a thread moves for each run. They lie evenly spaced, in memory too.
template <int DIRECTION> struct Mover {
    static constexpr int ITEMS_AT_ONCE = SWM_WARP / RUN;
    static constexpr bool READS_BETWEEN = DIRECTION < 0,
                          WRITES_BETWEEN = GOES_BOTH_WAYS && DIRECTION > 0;
    // Where a warp has one line, the compiler knows the gaps.
    typedef Walker<TRANSPOSES && (SHARERS > 1)> Addresses;
    const swm_scan_arguments &a;
    const Item item;
    const int place_gap, step_gap, live;
    Value *const slots;
    Either<READS_BETWEEN, Pending<Value>, NarrowLoad<Input0>> loads[RUN];

    DEVICE explicit Mover(const swm_scan_arguments &given)
        : a(given), item(given, lane() / RUN),
          place_gap(TRANSPOSES_MANY && !a.warps_go_along ? ITEMS_AT_ONCE * a.row_gap : 0),
          step_gap(!TRANSPOSES   ? 1
                   : SHARERS > 1 ? SWM_WARP
                   : place_gap   ? 0
                                 : ITEMS_AT_ONCE * (int)a.segment_steps),
          live(place_gap ? (int)clamped((a.places - item.place + place_gap - 1) / place_gap, 0, RUN)
                         : RUN),
          slots((Value *)shared_memory() +
                (TRANSPOSES ? (threadIdx.x - lane() + lane() / RUN) * PITCH + lane() % RUN
                            : threadIdx.x * PITCH)) {}

    DEVICE Value &slot(int offset, int j) const {
        return slots[kept_at(offset) + (TRANSPOSES ? j * ITEMS_AT_ONCE * PITCH : j)];
    }

    // The values of the runs that begin `offset` steps into their item. Bit j of `wanted` says
    // whether value j lies in a range of steps.
    struct Values {
        const Mover &mover;
        i64 index;
        u32 wanted;

        DEVICE Values(const Mover &given, int offset, swm_step_range range) : mover(given) {
            const int own = TRANSPOSES_MANY ? lane() % RUN : TRANSPOSES ? lane() : sharer() * RUN;
            const i64 step = mover.item.first_step(mover.a) + offset + own;
            index = mover.a.origin + DIRECTION * step;
            wanted = nearer_than(range.stop - step) & ~nearer_than(range.first - step) &
                     low_bits(mover.live);
        }

        // Those that lie fewer than so many steps after the first.
        DEVICE u32 nearer_than(i64 steps) const {
            if (steps <= 0) return 0;
            if (steps > (RUN - 1) * mover.step_gap) return ~0U;
            return low_bits(((u32)steps - 1) / (u32)mover.step_gap + 1);
        }

        DEVICE u32 has(int j) const { return wanted & 1U << j; }

        DEVICE Spot<SWM_EDGE_VALID> spot(int j, bool is_whole = false) const {
            return spot_at(mover.a.pass, mover.item.channel, mover.item.place + j * mover.place_gap,
                           index + DIRECTION * j * mover.step_gap, is_whole || has(j));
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

    DEVICE Addresses inputs_of(const Values &values) const {
        if constexpr (READS_BETWEEN)
            return {between(values.index), gap_between() * (i64)sizeof(Value)};
        const swm_input_arguments &input = a.pass.inputs[0];
        const i64 stride = Input0::IS_PACKED ? 0 : sample_stride<Input0>(input);
        return {record_of(values.spot(0)) + values.spot(0).first * stride,
                gap(input.record_stride, stride)};
    }

    DEVICE void request(int offset) {
        const Values values(*this, offset, a.loaded);
        Addresses from = inputs_of(values);
        const auto start = [&](int j, u32 is_wanted) {
            if constexpr (READS_BETWEEN)
                loads[j].start(from.next(), is_wanted);
            else
                loads[j].start(a.pass.inputs[0], from.next(), item.channel,
                               Input0::IS_PACKED ? values.spot(j).first : 0, is_wanted);
        };
        // Most runs are whole, and then need no tests.
        if (values.wanted == ALL_OF_RUN)
            EACH (j, RUN) start(j, true);
        else
            EACH (j, RUN) start(j, values.has(j));
    }

    DEVICE void receive(int offset) const {
        const Values values(*this, offset, a.loaded);
        Run<Value, RUN> x;
        EACH (j, RUN) {
            if constexpr (READS_BETWEEN)
                x[j] = loads[j].value();
            else
                x[j] = evaluated<Head>(decoded<Input0>(loads[j].finish()), values.spot(j));
            if (TRANSPOSES) slot(offset, j) = x[j];
        }
        if (!TRANSPOSES) put(slots, x);
    }

    // Of a sink's results.
    DEVICE i64 pitch() const { return (HAS_CHANNELS ? a.pass.channels : 1) * a.pass.samples; }

    template <class S> DEVICE Addresses results_of(i64 at) const {
        constexpr i64 BYTES = sizeof(typename S::Input);
        return {a.pass.sinks[S::INDEX].result + at * BYTES, gap(pitch(), 1) * BYTES};
    }

    template <class S, class T>
    DEVICE void store(Addresses &to, T row, const Spot<SWM_EDGE_VALID> &k) const {
        if constexpr (S::SINKING == SWM_INTO_STORE)
            store_value<S>(a.pass, to.next(), evaluated<typename S::Expression>(row, k), k.has_row);
    }

    // Calls give(x, spot) for the values in their order.
    template <class Give>
    DEVICE void each_result(const Values &values, int offset, Give give) const {
        if (values.wanted == ALL_OF_RUN) {
            Run<Value, RUN> own;
            if (!TRANSPOSES) own = get<Run<Value, RUN>>(slots);
            EACH (j, RUN) give(TRANSPOSES ? slot(offset, j) : own[j], values.spot(j, true));
        } else {
            UNROLLED_BY_4 (int j = 0; j < bit_length((u64)values.wanted); j++)
                give(slot(offset, j), values.spot(j));
        }
    }

    DEVICE void give(int offset) const {
        const Values values(*this, offset, a.stored);
        if constexpr (WRITES_BETWEEN) {
            Addresses to = {between(values.index), gap_between() * (i64)sizeof(Value)};
            each_result(values, offset, [&](Value x, const Spot<SWM_EDGE_VALID> &k) {
                store_if<WIDEST_UNIT<sizeof(Value)>>(k.has_row, to.next(), x);
            });
        } else if constexpr (STORES) {
            const i64 at = (values.spot(0).row - a.pass.first_row) * pitch() +
                           item.channel * a.pass.samples + values.spot(0).first;
#define BEGIN(S) Addresses to_##S = results_of<S>(at);
#define STORE(S) store<S>(to_##S, row, k);
            SINKS(BEGIN)
            each_result(values, offset, [&](Value x, const Spot<SWM_EDGE_VALID> &k) {
                const auto row = evaluated<Tail>(x, k);
                SINKS(STORE)
            });
        }
    }
};
