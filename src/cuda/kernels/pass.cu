// The kernels of one pass. generated.cuh gives its types, its expressions and the shape of its
// tiles.
#include "cuda/kernels/fetching.cuh"
#include "cuda/kernels/long_windows.cuh"
#include "cuda/kernels/phase_fir.cuh"
#include "cuda/kernels/resize.cuh"
#include "cuda/kernels/row_folds.cuh"
#include "cuda/kernels/short_fir.cuh"
#include "cuda/kernels/sinks.cuh"
#include "cuda/kernels/staged_fir.cuh"
#include "cuda/kernels/strip_fir.cuh"
#include "cuda/kernels/transforms.cuh"
#ifdef HAS_NEIGHBOURHOOD
#include "cuda/kernels/classes.cuh"
#include "cuda/kernels/variety.cuh"
#endif
#ifdef HAS_MEDIAN
#include "cuda/kernels/medians.cuh"
#endif

// What a block keeps in registers from one tile to the next, besides its sinks' accumulators.
struct Nothing {};
typedef Either<(OPEN_ROWS > 0), MarchingResize<AlongRecords>, Either<READS_AHEAD, Ahead, Nothing>>
    Carried;

template <class C> DEVICE Tile<Headed> marched_records(Source &source, C &carried) {
    if constexpr (READS_AHEAD)
        if (source.place.inside.down)
            return source.read_ahead(source.place.record() + row_position(0), carried);
    return window_records(source);
}

template <class S = AlongRecords, class C>
DEVICE Tile<typename S::Result> along_records(Source &source, C &carried, int step) {
    if constexpr (S::WALK == SWM_WALK_NONE)
        return source.read_rows();
    else if constexpr (S::WALK == SWM_WALK_GROUP)
        return grouped<S>(source);
    else if constexpr (S::WALK == SWM_WALK_WINDOW)
        return window_along_records<S>(marched_records(source, carried), step);
    else if constexpr (S::WALK == SWM_WALK_LONG_WINDOW)
        return LongWindowAlongRecords<S>{source.place}.results(source);
    else if constexpr (S::STAGED_STEP > 0)
        return StagedFir<S>{source}.results();
    else if constexpr (S::PHASE_TAPS > 0)
        return PhaseFir<S>{source}.results();
    else if constexpr (S::STRIP_STEP > 0)
        return StripFir<S>{source}.results();
    else if constexpr (OPEN_ROWS > 0)
        return carried.next_row(source, step);
    else if constexpr (S::FEW_TERMS > 0)
        return resized_gently_down<S>(source);
    else
        return filtered_along_records<S>(source);
}

#ifdef HAS_MEDIAN
DEVICE auto slid(const Place &place, Carried &, int) { return medians<Median>(place); }
#elif defined HAS_NEIGHBOURHOOD
template <class V = Variety> DEVICE auto slid(const Place &place, Carried &, int) {
    const Source source(place);
    Tile<typename V::Output> y;
    if constexpr (V::FITS_REGISTERS)
        y = Neighbourhood<V>{source}.counts();
    else
        y = Classes<V>{{{source}}}.results();
    if constexpr (V::BLANKS_EDGE) blank_edges<V::SIZE / 2>(place, y);
    return y;
}
#else
template <class S = AlongSamples, class P = Transform0>
DEVICE auto slid(const Place &place, Carried &carried, int step) {
    Source source(place);
    if constexpr (S::WALK == SWM_WALK_CONVOLUTION) {
        if constexpr (ACROSS <= SWM_WARP) sync_block();
        return RowTransform<P>{place.arguments.transforms[0]}.convolved(source, source.read_rows());
    } else if constexpr (P::LENGTH > 0 || HAS_FRAMES) {
        return blocks_of<P>(source);
    } else if constexpr (S::PHASE_TAPS > 0) {
        return PhaseFir<S>{source}.results();
    } else if constexpr (S::STAGED_STEP > 0) {
        return StagedFir<S>{source}.results();
    } else if constexpr (S::WALK >= SWM_WALK_FIR && !RESIZES_BOTH_WAYS) {
        return filtered_along_samples<S>(source);
    } else if constexpr (S::WALK == SWM_WALK_LONG_WINDOW) {
        return LongWindowAlongSamples<S>{place}.results(source);
    } else {
        const auto x = evaluated<Middle>(along_records(source, carried, step), [&](int r, int g) {
            return source.spot(place.row + row_position(r), source.sample + column_position(g, 0),
                               place.has_row(r), source.own_live.has(g, 0));
        });
        if constexpr (S::WALK == SWM_WALK_WINDOW)
            return window_along_samples<S>(source, x);
        else if constexpr (S::WALK == SWM_WALK_SHORT_FIR)
            return short_fir<S>(source, x);
        else if constexpr (S::FEW_TERMS > 0 && WIDTH == 1)
            return resized_gently<S>(source, x);
        else if constexpr (RESIZES_BOTH_WAYS)
            return resized_along_samples<S>(source, x);
        else
            return x;
    }
}
#endif

struct Sinks {
#define KEEP(S) Sink<S> into_##S;
    SINKS(KEEP)
};

DEVICE void work_on_tile(const Place &place, Carried &carried, int step, Sinks &sinks) {
#define FOLD(INDEX)                                                                                \
    {                                                                                              \
        const auto results = folded_rows<RowFold##INDEX>(                                          \
            place, evaluated_results<RowFold##INDEX::Expression>(place, rows, folded));            \
        EACH_ROW (r) folded[r].of_##INDEX = results[r];                                            \
    }
#define TAKE(S) sinks.into_##S.take(place, evaluated_results<S::Expression>(place, rows, folded));
    Folded folded[ROWS];
    const Tile<Row> rows = evaluated_results<Tail>(place, slid(place, carried, step), folded);
    ROW_FOLDS(FOLD)
    SINKS(TAKE)
}

DEVICE void work_through_tiles(Place &place) {
    Carried carried;
    Sinks sinks;
#define BEGIN(S) sinks.into_##S.begin(place);
#define END_ROWS(S) sinks.into_##S.end_rows(place);
#define END(S) sinks.into_##S.end(place);
    SINKS(BEGIN)
    if (!STEPS_ACROSS) place.move_across_to(0);
    ROLLED (int down = 0; (STEPS_DOWN || down == 0) && place.move_down_to(down); down++) {
        ROLLED (int across = 0; STEPS_ACROSS ? place.move_across_to(across) : across == 0;
                across++) {
            if constexpr (FETCHES_LATER_TILE) fetch_later_tile(place);
            if (INNER_AXES != SWM_INNER_NOWHERE && place.is_inner())
                work_on_tile(place.as_inner(), carried, down, sinks);
            else
                work_on_tile(place, carried, down, sinks);
        }
        SINKS(END_ROWS)
    }
    SINKS(END)
}

KERNEL(run_pass, BLOCK_THREADS, RESIDENT, swm_pass_arguments) {
    follow_earlier_kernel();
    Place place(arguments);
    if (!place.is_spare()) work_through_tiles(place);
    if constexpr (MAY_MERGE_LAST) {
        if (!arguments.merges_last || !block_comes_last()) return;
#define MERGE_ALONE(S)                                                                             \
    if (arguments.sinks[S::INDEX].merge_blocks) merge_sink<S>(arguments, 0);                       \
    sync_block();
        SINKS(MERGE_ALONE)
    }
}

#if RESIZES
KERNEL(tabulate, SWM_THREADS, 1, swm_pass_arguments) {
    follow_earlier_kernel();
    // A pass that resizes both ways has the same kind of weights for each.
    tabulate_resize<Either<AlongRecords::WALK == SWM_WALK_RESIZE, AlongRecords, AlongSamples>>(
        arguments.tabulates_records ? arguments.along_records : arguments.along_samples,
        OPEN_ROWS > 0 && arguments.tabulates_records);
}
#endif

#if HAS_LONG_WINDOW
constexpr bool IS_ALONG_RECORDS = AlongRecords::WALK == SWM_WALK_LONG_WINDOW;
typedef Either<IS_ALONG_RECORDS, AlongRecords, AlongSamples> LongSlide;
typedef Either<IS_ALONG_RECORDS, LongWindowAlongRecords<LongSlide>,
               LongWindowAlongSamples<LongSlide>>
    LongWindow;

// A tile for each block.
KERNEL(total_chunks, SWM_THREADS, 2, swm_pass_arguments) {
    follow_earlier_kernel();
    Place place(arguments);
    if (place.is_spare()) return;
    place.move_down_to(0);
    place.move_across_to(0);
    Source source(place);
    LongWindow{place}.store_totals(source);
}

KERNEL(build_level, SWM_THREADS, 1, swm_pass_arguments) {
    follow_earlier_kernel();
    Pyramid<LongSlide>{arguments.pyramid}.build_entry((i64)blockIdx.x * SWM_THREADS + threadIdx.x);
}
#endif
