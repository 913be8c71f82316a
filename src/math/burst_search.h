/* Finds bursts by their ends, which lie in the table's order among a job's dense values. A burst
 * can end only where a value is unmarked and the one a row before is marked. From there a walk goes
 * back up the column: over values, then over the pyramid's tails, and last to the carried tail.
 *
 * The back end first defines swm_searched_value(search, index), and SWM_WALK_STEP, the values that
 * a walk loads at once. */
#ifndef SWM_MATH_BURST_SEARCH_H
#define SWM_MATH_BURST_SEARCH_H

#include "math/bursts.h"
#include "math/indexing.h"

/* ---- Marks ---- */

SWM_FORMULA bool swm_has_bit(const u32 *words, i64 index) {
    return words[index >> 5] >> (index & 31) & 1;
}

SWM_FORMULA u32 swm_bits_below(i64 count) {
    return count >= 32 ? ~0U : count <= 0 ? 0 : (1U << count) - 1;
}

SWM_FORMULA u64 swm_nearest_word(const u32 *words, i64 word, i64 last) {
    word = word < last ? word : last;
    return words[word > 0 ? word : 0];
}

/* 32 of `count` bits, from `first` on. Those outside are 0. No load hangs on a branch. */
SWM_FORMULA u32 swm_bits_from(const u32 *words, i64 first, i64 count) {
    const i64 word = first >> 5, last = (count - 1) >> 5;
    const u64 both = swm_nearest_word(words, word, last) | swm_nearest_word(words, word + 1, last)
                                                               << 32;
    return (u32)(both >> (first & 31)) & swm_bits_below(count - first) & ~swm_bits_below(-first);
}

/* Of the 32 places from 32 * word on, those that follow a marked value and have none themselves. */
SWM_FORMULA u32 swm_falls_in(const swm_burst_search *search, i64 word) {
    const i64 first = word * 32, values = search->rows * search->columns;
    u32 before = swm_bits_from(search->marks, first - search->columns, values);
    const u32 own = swm_bits_from(search->marks, first, values);
    if (first < search->columns && !search->opens) before |= search->carried_marks[word];
    return before & ~own & swm_bits_below(search->places - first);
}

/* The marks of the last row, for 32 columns from 32 * word on. */
SWM_FORMULA u32 swm_last_marks(const swm_burst_search *search, i64 word) {
    const i64 values = search->rows * search->columns;
    return swm_bits_from(search->marks, values - search->columns + word * 32, values);
}

/* ---- Walks ---- */

/* Each caller needs a copy of its own, which keeps the tail in registers and drops what it does not
 * use. */
#ifdef __CUDACC_RTC__
#define SWM_WALK SWM_FORMULA
#else
#define SWM_WALK SWM_FORMULA __attribute__((always_inline))
#endif

/* Extends a tail by the marked values before it: at least one, and at most `most`. */
SWM_WALK swm_tail swm_step_back(const swm_burst_search *search, i64 last, i64 most, swm_tail tail) {
    int count = 1;
    for (int i = 1; i < SWM_WALK_STEP; i++)
        count += (count == i) & (i < most) &
                 swm_has_bit(search->marks, last - (i < most ? i : 0) * search->columns);
    f64 values[SWM_WALK_STEP];
    for (int i = 0; i < SWM_WALK_STEP; i++)
        values[i] = swm_searched_value(search, last - (i < count ? i : 0) * search->columns);
    for (int i = 0; i < SWM_WALK_STEP; i++) {
        if (i >= count) continue;
        tail.held = swm_extent_join(swm_extent_of(values[i], tail.held.start - 1), tail.held);
        if (values[i] >= search->level) tail.burst = tail.held;
    }
    return tail;
}

/* Of the greatest stretch in the lowest `tiers` that ends before that row. */
SWM_FORMULA swm_tail swm_stored_tail(const swm_burst_search *search, i64 column, i64 row,
                                     int tiers) {
    int tier = 0;
    while (tier + 1 < tiers && (row & (((i64)1 << swm_tier_bits(tier + 1)) - 1)) == 0) tier++;
    return search->tiers[tier][((row >> swm_tier_bits(tier)) - 1) * search->columns + column];
}

/* The tail of rows [first, stop), with the help of the lowest `tiers`. A brief walk only learns
 * whether it has a burst. */
SWM_WALK swm_tail swm_tail_of(const swm_burst_search *search, i64 column, i64 first, i64 stop,
                              int tiers, bool is_brief) {
    swm_tail tail = swm_empty_tail(search->first_record + stop);
    for (i64 row = stop; row > first; row = tail.held.start - search->first_record) {
        const i64 last = (row - 1) * search->columns + column;
        const i64 in_stretch = (row - 1) % (1 << SWM_FIRST_TIER_BITS) + 1;
        if ((is_brief && swm_has_burst(&tail)) || !swm_has_bit(search->marks, last)) break;
        if (tiers > 0 && in_stretch == 1 << SWM_FIRST_TIER_BITS)
            tail = swm_tail_join(swm_stored_tail(search, column, row, tiers), tail);
        else
            tail = swm_step_back(search, last, in_stretch, tail);
    }
    return tail;
}

/* The tail of all records before a row. */
SWM_WALK swm_tail swm_tail_before(const swm_burst_search *search, i64 column, i64 row,
                                  bool is_brief) {
    const swm_tail tail = swm_tail_of(search, column, 0, row, search->tier_count, is_brief);
    const bool goes_on = tail.held.start == search->first_record && !search->opens &&
                         swm_has_bit(search->carried_marks, column);
    return goes_on ? swm_tail_join(search->carried[column], tail) : tail;
}

/* ---- The steps of a search, in their order ---- */

/* The lower tiers are complete. */
SWM_FORMULA void swm_store_tail(const swm_burst_search *search, int tier, i64 stretch, i64 column) {
    const i64 first = stretch << swm_tier_bits(tier), stop = (stretch + 1) << swm_tier_bits(tier);
    if (swm_has_bit(search->marks, (stop - 1) * search->columns + column))
        search->tiers[tier][stretch * search->columns + column] =
            swm_tail_of(search, column, first, stop, tier, false);
}

/* For a place that swm_falls_in gave. */
SWM_FORMULA bool swm_ends_burst(const swm_burst_search *search, i64 place) {
    if (search->level == search->release) return true;
    const swm_tail tail =
        swm_tail_before(search, place % search->columns, place / search->columns, true);
    return swm_has_burst(&tail);
}

SWM_FORMULA void swm_write_burst(const swm_burst_search *search, i64 place, f64 *row) {
    const i64 stop = swm_quotient(place, search->columns), column = place - stop * search->columns;
    const i64 channel = swm_quotient(column, search->samples);
    const swm_extent burst = swm_tail_before(search, column, stop, false).burst;
    row[0] = (f64)(column - channel * search->samples);
    row[1] = (f64)channel;
    row[2] = (f64)burst.start;
    row[3] = (f64)(search->first_record + stop - burst.start);
    row[4] = (f64)burst.position;
    row[5] = burst.height;
    row[6] = swm_total_value(burst.area);
    row[7] = swm_total_value(burst.moment) / swm_total_value(burst.area);
}

/* For a column that swm_last_marks gave. Its carried mark has yet to be replaced. */
SWM_FORMULA void swm_carry_tail(const swm_burst_search *search, i64 column) {
    search->carried[column] = swm_tail_before(search, column, search->rows, false);
}

#endif
