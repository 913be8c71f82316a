#include "plan/bursts.h"

/* Of the state of 32 columns. */
enum { WORD_BYTES = 32 * sizeof(swm_tail) + sizeof(u32) };

static int64_t columns_of(const swm_pass *pass) { return pass->channels * pass->samples; }
static int64_t words_of(const swm_pass *pass) { return swm_divide_up(columns_of(pass), 32); }

static u32 *marks_after(const swm_tail *tails, int64_t words) {
    return (u32 *)(tails + 32 * words);
}

int64_t swm_burst_state_bytes(const swm_pass *pass) {
    return swm_times(words_of(pass), WORD_BYTES);
}

int64_t swm_burst_pyramid_bytes(const swm_pass *pass, int64_t rows) {
    int64_t stretches = 0;
    for (int tier = 0; tier < SWM_TAIL_TIERS; tier++) stretches += rows >> swm_tier_bits(tier);
    return swm_times(swm_times(stretches, columns_of(pass)), sizeof(swm_tail));
}

swm_burst_search swm_burst_search_of(const swm_pass *pass, const swm_job *job, u32 *marks,
                                     void *pyramid) {
    const swm_target *target = &job->targets[0];
    swm_burst_search search = {
        .values = job->inputs[0].data,
        .marks = marks,
        .rows = job->count,
        .columns = columns_of(pass),
        .samples = pass->samples,
        .first_record = job->first,
        .level = pass->sinks[0].peaks.level,
        .release = pass->sinks[0].peaks.release,
        .places = (job->count + !swm_leaves_bursts_open(pass, job)) * columns_of(pass),
        .opens = target->opens,
        .carried = target->state,
        .carried_marks = target->state ? marks_after(target->state, words_of(pass)) : NULL};
    swm_tail *next = pyramid;
    for (int tier = 0; tier < SWM_TAIL_TIERS && swm_tails_in_tier(&search, tier) > 0; tier++) {
        search.tiers[search.tier_count++] = next;
        next += swm_tails_in_tier(&search, tier);
    }
    return search;
}

void swm_join_burst_states(void *earlier, const void *later, int64_t bytes, int64_t records) {
    const int64_t words = bytes / WORD_BYTES;
    swm_tail *tails = earlier;
    const swm_tail *next = later;
    u32 *marks = marks_after(tails, words);
    const u32 *next_marks = marks_after(next, words);
    for (int64_t word = 0; word < words; word++) {
        for (u32 left = next_marks[word]; left; left &= left - 1) {
            const int bit = __builtin_ctz(left);
            const int64_t column = 32 * word + bit;
            const bool goes_on = marks[word] >> bit & 1 && next[column].held.start == records;
            tails[column] = goes_on ? swm_tail_join(tails[column], next[column]) : next[column];
        }
        marks[word] = next_marks[word];
    }
}
