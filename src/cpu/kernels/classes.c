/* Loops for variety and majority that take a tile of byte keys a few classes at a time. A tile is
 * one sequence, so the cell below lies `pitch` further on. */
#include "cpu/kernels/vectors.h"

typedef u8 bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1)));

#define AT(array, i) (*(bytes *)((array) + (i)))
#define READ(array, i) (*(const bytes *)((array) + (i)))
#define EACH_VECTOR(i, count) for (int64_t i = 0; i < (count); i += VECTOR_BYTES)

/* ---- Variety ---- */

static void make_sets(u8 *restrict sets, const u8 *restrict keys, int64_t count,
                      const u8 *restrict classes) {
    EACH_VECTOR (i, count) {
        bytes set = {0};
#pragma GCC unroll 8
        for (int bit = 0; bit < SWM_CLASSES_IN_SET; bit++)
            set = set + set - (bytes)(READ(keys, i) == classes[SWM_CLASSES_IN_SET - 1 - bit]);
        AT(sets, i) = set;
    }
}

/* Overlap does a union no harm, so each round takes three times as many terms as the last. */
static void unite(u8 *out, const u8 *sets, int64_t count, int64_t terms, int64_t stride) {
    for (int64_t done = 1; done < terms; sets = out) {
        const int64_t last = swm_min(2 * done, terms - done), second = swm_min(done, last);
        done += last;
        EACH_VECTOR (i, count + (terms - done) * stride)
            AT(out, i) =
                READ(sets, i) | READ(sets, i + second * stride) | READ(sets, i + last * stride);
    }
}

static void count_members(u16 *restrict counts, const u8 *sets, const u8 *more, int64_t count,
                          u8 mask) {
    EACH (i, (count + VECTOR_BYTES - 1) & -VECTOR_BYTES) {
        const u8 set = (sets[i] | more[i]) & mask;
        const u8 pairs = (u8)(set - (set >> 1 & 0x55));
        const u8 fours = (u8)((pairs & 0x33) + (pairs >> 2 & 0x33));
        counts[i] = (u16)(counts[i] + (u8)((u8)(fours + (fours >> 4)) & 15));
    }
}

/* ---- Majority ---- */

/* What a row writes past its end, the next writes over. A match is -1. */
static void count_down(u8 *votes, const swm_ballot *ballot, u8 key) {
    const int64_t pitch = ballot->pitch, rows = ballot->rows, size = ballot->size;
    const u8 *keys = ballot->keys;
    EACH_VECTOR (i, pitch) {
        bytes sum = {0};
        for (int64_t row = 0; row < size; row++) sum -= (bytes)(READ(keys, row * pitch + i) == key);
        AT(votes, i) = sum;
    }
    for (int64_t at = 0; at < (rows - 1) * pitch; at += pitch)
        EACH_VECTOR (i, pitch)
            AT(votes, at + pitch + i) = READ(votes, at + i) + (bytes)(READ(keys, at + i) == key) -
                                        (bytes)(READ(keys, at + size * pitch + i) == key);
}

/* The votes of four columns still fit a byte. */
#define ELECT(T)                                                                                   \
    static void elect_##T(const swm_ballot *ballot, u8 key) {                                      \
        const int64_t size = ballot->size, count = ballot->rows * ballot->pitch;                   \
        const int64_t grouped = size > 7 ? size & -4 : 0;                                          \
        u8 *votes = ballot->votes, *fours = ballot->fours, *winners = ballot->winners;             \
        T *most = ballot->most;                                                                    \
        count_down(votes, ballot, key);                                                            \
        EACH_VECTOR (i, grouped ? count : 0)                                                       \
            AT(fours, i) =                                                                         \
                READ(votes, i) + READ(votes, i + 1) + READ(votes, i + 2) + READ(votes, i + 3);     \
        PARTIALS(T);                                                                               \
        for (int64_t at = 0; at < count; at += BLOCK) {                                            \
            WITH_PARTIALS(T, partial[i] = votes[at + size - 1 + i]);                               \
            for (int64_t k = 0; k < grouped; k += 4)                                               \
                WITH_PARTIALS(T, partial[i] = (T)(partial[i] + fours[at + k + i]));                \
            for (int64_t k = grouped; k < size - 1; k++)                                           \
                WITH_PARTIALS(T, partial[i] = (T)(partial[i] + votes[at + k + i]));                \
            WITH_PARTIALS(T, {                                                                     \
                const T before = most[at + i];                                                     \
                const u8 winner = winners[at + i];                                                 \
                winners[at + i] = (u8)(winner ^ ((winner ^ key) & -(partial[i] > before)));        \
                most[at + i] = max_##T(before, partial[i]);                                        \
            });                                                                                    \
        }                                                                                          \
    }
ELECT(u8)
ELECT(u16)

const swm_class_loops TABLE(classes) = {make_sets, unite, count_members, {elect_u8, elect_u16}};
