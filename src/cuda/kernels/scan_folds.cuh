// Reduces a scan's results along its own axis, so that they need not be stored. Each thread takes
// the runs that it has scanned, and each segment of a line gives one part.
#pragma once

#include "cuda/kernels/folding.cuh"
#include "cuda/kernels/scan_runs.cuh"

constexpr int FOLDED_AT_ONCE = LEAST<RUN, 16>;

// Neighbouring results of one line, in the order of their indices.
struct Stretch {
    const swm_pass_arguments &pass;
    const Item &item;
    i64 index;
    Span wanted;

    template <class E, class T>
    DEVICE Run<typename E::Result, FOLDED_AT_ONCE> through(const Run<T, FOLDED_AT_ONCE> &x) const {
        const auto spot = [&](int i) {
            return spot_at(pass, item.channel, item.place, index + i, wanted.has(i));
        };
        typename E::template Loads<1> sides[FOLDED_AT_ONCE];
        Run<typename E::Result, FOLDED_AT_ONCE> y;
        EACH (i, FOLDED_AT_ONCE) sides[i].start(spot(i));
        EACH (i, FOLDED_AT_ONCE) y[i] = E::of(Run<T, 1>{{x[i]}}, sides[i], spot(i))[0];
        return y;
    }
};

template <class S> struct LineFold {
    typedef typename Folding<S>::F F;
    typename F::Accumulator tally = F::empty();

    DEVICE void take(const Stretch &stretch, const Run<Tail::Result, FOLDED_AT_ONCE> &rows) {
        const auto x = stretch.through<typename S::Expression>(rows);
        Folding<S>::template add<FOLDED_AT_ONCE>(
            tally, stretch.wanted.has(0) && stretch.wanted.has(FOLDED_AT_ONCE - 1),
            [&](int i) { return x[i]; }, [&](int i) { return stretch.wanted.has(i); },
            [&](int i) { return stretch.index + i; });
    }

    // The runs are done with, so their shared memory is free.
    DEVICE void join_sharers() {
        if constexpr (SHARERS > 1) tally = merged_in_warp<F, SHARER_GAP, SWM_WARP>(tally);
        if constexpr (SHARING_WARPS > 1) {
            auto *const tallies = (typename F::Accumulator *)shared_memory() + threadIdx.x;
            sync_block();
            *tallies = tally;
            sync_block();
            ROLLED (int warp = 1; warp < SHARING_WARPS && sharer() == 0; warp++)
                tally = F::merge(tally, tallies[warp * SHARERS_IN_WARP * SHARER_GAP]);
        }
    }

    DEVICE void end(const swm_scan_arguments &a, const Item &item) {
        join_sharers();
        const i64 index = GOES_DOWN ? item.line(a) : item.place * a.pass.channels + item.channel;
        if (item.is_live(a) && sharer() == 0)
            Folding<S>::deliver(a.pass.sinks[S::INDEX], index, item.segment, tally);
    }
};

struct NoFold {
    template <class Rows> DEVICE void take(const Stretch &, const Rows &) {}
    DEVICE void end(const swm_scan_arguments &, const Item &) {}
};

struct LineFolds {
#define KEEP(S) Either<FOLDS<S>, LineFold<S>, NoFold> of_##S;
    SINKS(KEEP)

    // For a run that begins at that step of its line.
    template <int DIRECTION>
    DEVICE void take(const swm_scan_arguments &a, const Item &item, i64 step, const Value *run) {
        const int first = (int)clamped(a.stored.first - step, 0, RUN),
                  stop = (int)clamped(a.stored.stop - step, 0, RUN);
        ROLLED (int done = 0; done < stop && item.is_live(a); done += FOLDED_AT_ONCE) {
            const int last = done + FOLDED_AT_ONCE - 1;
            const Stretch stretch =
                DIRECTION > 0
                    ? Stretch{a.pass, item, a.origin + step + done, {first - done, stop - done}}
                    : Stretch{a.pass,
                              item,
                              a.origin - step - last,
                              {last + 1 - stop, last + 1 - first}};
            Run<Value, FOLDED_AT_ONCE> x;
            EACH (i, FOLDED_AT_ONCE) x[i] = run[DIRECTION > 0 ? done + i : last - i];
            const auto rows = stretch.through<Tail>(x);
#define TAKE(S) of_##S.take(stretch, rows);
            SINKS(TAKE)
        }
    }

    DEVICE void end(const swm_scan_arguments &a, const Item &item) {
#define END(S) of_##S.end(a, item);
        SINKS(END)
    }
};
