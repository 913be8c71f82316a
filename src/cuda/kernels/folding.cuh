// What the sinks that reduce have in common, with tiles or without: how a tally becomes a result,
// or a part that the merge kernel joins to the others.
#pragma once

#include "cuda/kernels/tallies.cuh"
#include "generated.cuh"

template <class S>
constexpr bool FOLDS = (S::SINKING != SWM_INTO_STORE && S::SINKING != SWM_INTO_BINS);

template <class S> struct Folding {
    typedef typename S::Input T;
    typedef Either<S::HAS_SHORT_TALLY, ShortSumTally<S::REDUCTION, T>,
                   Tally<S::REDUCTION, T, typename S::Output, S::SKIPS_NAN>>
        F;
    typedef Fold<S::REDUCTION, T, S::SKIPS_NAN> Kept;
    typedef typename Kept::Accumulator Accumulator;

    // Skips the checks where all values are live, as they mostly are.
    template <int N, class Value, class IsLive, class IndexOf>
    static DEVICE void add(typename F::Accumulator &accumulator, bool is_full, Value value,
                           IsLive is_live, IndexOf index_of) {
        const auto always = [](int) { return true; };
        accumulator =
            F::merge(accumulator, is_full ? F::template take<N>(value, always, index_of)
                                          : F::template take<N>(value, is_live, index_of));
    }

    // Takes an accumulator that has all of the job's terms.
    static DEVICE void conclude(const swm_sink_arguments &sink, i64 index,
                                Accumulator accumulator) {
        typedef typename S::Output Output;
        if (!sink.fold.opens)
            accumulator = Kept::merge(((const Accumulator *)sink.state)[index], accumulator);
        if (sink.state && sink.fold.part_count > 0)
            ((Accumulator *)sink.state)[index] = accumulator;
        if (sink.result)
            ((Output *)sink.result)[index] =
                Kept::template finish<Output>(accumulator, sink.fold.terms);
    }

    static DEVICE void deliver(const swm_sink_arguments &sink, i64 index, i64 part,
                               const typename F::Accumulator &tally) {
        const Accumulator accumulator = F::kept(tally);
        if (sink.fold.part_count > 1)
            ((Accumulator *)sink.fold.parts)[part * sink.accumulators + index] = accumulator;
        else
            conclude(sink, index, accumulator);
    }

    // One block of the merge kernel: its threads stand merge_lanes accumulators wide, and share the
    // parts.
    static DEVICE void merge(const swm_sink_arguments &sink, u32 block) {
        const u32 lanes = sink.merge_lanes, thread = threadIdx.x;
        const i64 index = (i64)block * lanes + thread % lanes;
        Accumulator accumulator = Kept::empty();
        if (index < sink.accumulators)
            UNROLLED_BY_4 (i64 part = thread / lanes; part < sink.fold.part_count;
                           part += SWM_THREADS / lanes)
                accumulator = Kept::merge(
                    accumulator,
                    ((const Accumulator *)sink.fold.parts)[part * sink.accumulators + index]);
        Accumulator *const area = (Accumulator *)shared_memory();
        ROLLED (u32 half = SWM_THREADS / 2; half >= lanes; half /= 2) {
            if (thread >= half && thread < 2 * half) area[thread] = accumulator;
            sync_block();
            if (thread < half) accumulator = Kept::merge(accumulator, area[thread + half]);
        }
        if (thread < lanes && index < sink.accumulators) conclude(sink, index, accumulator);
    }
};

template <class S> DEVICE void merge_sink(const swm_pass_arguments &arguments, u32 block) {
    if constexpr (FOLDS<S>) Folding<S>::merge(arguments.sinks[S::INDEX], block);
}

#if MERGES
// Joins the parts that a pass left, for all sinks at once. With no parts, it finishes a state.
KERNEL(merge_parts, SWM_THREADS, 1, swm_pass_arguments) {
    follow_earlier_kernel();
    u32 block = blockIdx.x;
#define MERGE(S)                                                                                   \
    if (block < arguments.sinks[S::INDEX].merge_blocks) return merge_sink<S>(arguments, block);    \
    block -= arguments.sinks[S::INDEX].merge_blocks;
    SINKS(MERGE)
}
#endif
