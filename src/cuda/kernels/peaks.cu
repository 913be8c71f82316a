// Finds peaks along samples. It notes where each starts, counts them, and then writes any range
// of them. Only marked values are read, since the others need not have been stored.
#include "cuda/kernels/peak_bits.cuh"

DEVICE f64 value_at(const swm_peak_arguments &arguments, i64 index) {
    return (f64)load<Value>((const Value *)arguments.values + index);
}

DEVICE bool is_marked(const swm_peak_arguments &arguments, i64 index) {
    return load<u32>(arguments.marks + (index >> 5)) >> (index & 31) & 1;
}

// Whether a marked value reaches the level outside every earlier peak. Only values between the two
// levels lead further back, so no stretch is walked twice.
DEVICE bool starts_peak(const swm_peak_arguments &arguments, i64 index) {
    const auto reaches_level = [&] { return value_at(arguments, index) >= arguments.level; };
    if (!reaches_level()) return false;
    if (index == 0 || !is_marked(arguments, index - 1)) return true;
    ROLLED (i64 before = index % arguments.samples; before > 0 && is_marked(arguments, --index);
            before--)
        if (reaches_level()) return false;
    return true;
}

// Of the 32 values from 32 * word on.
DEVICE u32 marks_in(const swm_peak_arguments &arguments, i64 word) {
    const i64 left = arguments.count - word * 32;
    const u32 marks = load_or(arguments.marks + word, left > 0, 0U);
    return left > 0 && left < 32 ? marks & ((1U << left) - 1) : marks;
}

// Of the same values, those that begin a record.
DEVICE u32 record_starts_in(const swm_peak_arguments &arguments, i64 word) {
    u32 starts = 0;
    ROLLED (i64 bit = swm_quotient(word * 32 + arguments.samples - 1, arguments.samples) *
                          arguments.samples -
                      word * 32;
            bit < 32; bit += arguments.samples)
        starts |= 1U << bit;
    return starts;
}

// With one level, a peak begins wherever marks do.
DEVICE Words beginnings_of(const swm_peak_arguments &arguments, const Words &marks) {
    const i64 word = first_own_word();
    u32 earlier = load_or(arguments.marks + word - 1, word > 0 && marks[0] & 1, 0U);
    Words beginnings;
    EACH (i, OWN_WORDS) {
        u32 following = marks[i] & funnel_right(earlier, marks[i], 31);
        if (following) following &= ~record_starts_in(arguments, word + i);
        beginnings[i] = marks[i] & ~following;
        earlier = marks[i];
    }
    return beginnings;
}

KERNEL(find_peaks, SWM_THREADS, MOST_RESIDENT, swm_peak_arguments) {
    follow_earlier_kernel();
    const i64 word = first_own_word();
    Words marks;
    if ((word + OWN_WORDS) * 32 <= arguments.count)
        marks = load<Words>(arguments.marks + word);
    else
        EACH (i, OWN_WORDS) marks[i] = marks_in(arguments, word + i);
    note_peaks(arguments,
               arguments.level == arguments.release
                   ? beginnings_of(arguments, marks)
                   : tested(marks, [&](i64 index) { return starts_peak(arguments, index); }));
}

DEVICE void write_peak(const swm_peak_arguments &arguments, i64 index, f64 *row) {
    const i64 line = swm_quotient(index, arguments.samples),
              start = index - line * arguments.samples;
    f64 height = value_at(arguments, index);
    swm_total area = {}, moment = {};
    i64 position = start, stop = start;
    ROLLED (; stop < arguments.samples && is_marked(arguments, index - start + stop); stop++) {
        const f64 x = value_at(arguments, index - start + stop);
        if (x > height) height = x, position = stop;
        area = swm_total_merge(area, swm_total{x, 0});
        moment = swm_total_merge(moment, swm_total{(f64)stop * x, 0});
    }
    const i64 record = swm_quotient(line, arguments.channels);
    const Run<f64, 8> peak = {{(f64)(arguments.first_record + record),
                               (f64)(line - record * arguments.channels), (f64)start,
                               (f64)(stop - start), (f64)position, height, swm_total_value(area),
                               swm_total_value(moment) / swm_total_value(area)}};
    (u64) row % 16 ? store<8>(row, peak) : store<16>(row, peak);
}

KERNEL(write_peaks, SWM_PEAK_WRITERS, 16, swm_peak_arguments) {
    follow_earlier_kernel();
    each_wanted_peak(arguments, [&](i64 index, f64 *row) { write_peak(arguments, index, row); });
}
