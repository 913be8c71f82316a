// Finds peaks along records: see math/burst_search.h. Neighbouring threads take neighbouring bits,
// so one column fills the GPU as many do.
#include "cuda/kernels/peak_bits.cuh"

// A thread would else wait for each value of a burst in turn.
enum { SWM_WALK_STEP = 8 };

DEVICE f64 swm_searched_value(const swm_burst_search *search, i64 index) {
    return (f64)load<Value>((const Value *)search->values + index);
}

#include "math/burst_search.h"

DEVICE i64 thread_in_grid() { return (i64)blockIdx.x * SWM_THREADS + threadIdx.x; }

KERNEL(build_tier, SWM_THREADS, 3, swm_peak_arguments) {
    follow_earlier_kernel();
    const swm_burst_search *search = &arguments.bursts;
    const i64 tail = thread_in_grid();
    const i64 stretch = swm_quotient(tail, search->columns);
    if (tail < swm_tails_in_tier(search, arguments.tier))
        swm_store_tail(search, arguments.tier, stretch, tail - stretch * search->columns);
}

// As swm_falls_in, for the thread's words. Most lie far from the job's ends, and need no tests.
DEVICE Words own_falls(const swm_burst_search *search) {
    const i64 word = first_own_word(), above = word * 32 - search->columns;
    Words falls;
    if (above < 0 || (word + OWN_WORDS) * 32 > search->rows * search->columns) {
        EACH (i, OWN_WORDS) falls[i] = swm_falls_in(search, word + i);
        return falls;
    }
    const auto before = load<Run<u32, OWN_WORDS + 1>, 4>(search->marks + (above >> 5));
    const Words own = load<Words>(search->marks + word);
    EACH (i, OWN_WORDS) falls[i] = funnel_right(before[i], before[i + 1], (u32)above) & ~own[i];
    return falls;
}

KERNEL(find_peaks, SWM_THREADS, 4, swm_peak_arguments) {
    follow_earlier_kernel();
    const swm_burst_search *search = &arguments.bursts;
    const Words falls = own_falls(search);
    note_peaks(arguments, search->level == search->release ? falls : tested(falls, [&](i64 place) {
                   return swm_ends_burst(search, place);
               }));
}

KERNEL(write_peaks, SWM_PEAK_WRITERS, 8, swm_peak_arguments) {
    follow_earlier_kernel();
    each_wanted_peak(arguments,
                     [&](i64 place, f64 *row) { swm_write_burst(&arguments.bursts, place, row); });
}

// A warp has the columns of one word of marks.
KERNEL(carry_tails, SWM_THREADS, 2, swm_peak_arguments) {
    follow_earlier_kernel();
    const swm_burst_search *search = &arguments.bursts;
    const i64 column = thread_in_grid();
    const u32 marks = swm_last_marks(search, column / 32);
    if (marks >> column % 32 & 1) swm_carry_tail(search, column);
    sync_warp();
    if (column % 32 == 0 && column < search->columns) search->carried_marks[column / 32] = marks;
}
