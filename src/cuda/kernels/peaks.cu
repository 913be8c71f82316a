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
    const auto reaches_level = [&] {
        return arguments.level == arguments.release ||
               value_at(arguments, index) >= arguments.level;
    };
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

KERNEL(find_peaks, SWM_THREADS, MOST_RESIDENT, swm_peak_arguments) {
    follow_earlier_kernel();
    Words words;
    EACH (i, OWN_WORDS)
        words[i] = marks_in(arguments, (i64)blockIdx.x * SWM_PEAK_WORDS + own_word(i));
    note_peaks(arguments, words, [&](i64 index) { return starts_peak(arguments, index); });
}

// Most fit 32 bits, whose division is several times quicker.
DEVICE i64 quotient(i64 a, i64 b) { return (a | b) >> 32 ? a / b : (u32)a / (u32)b; }

DEVICE void write_peak(const swm_peak_arguments &arguments, i64 index, f64 *row) {
    const i64 line = quotient(index, arguments.samples), start = index - line * arguments.samples;
    f64 height = value_at(arguments, index);
    swm_total area = {}, moment = {};
    i64 position = start, stop = start;
    ROLLED (; stop < arguments.samples && is_marked(arguments, index - start + stop); stop++) {
        const f64 x = value_at(arguments, index - start + stop);
        if (x > height) height = x, position = stop;
        area = swm_total_merge(area, swm_total{x, 0});
        moment = swm_total_merge(moment, swm_total{(f64)stop * x, 0});
    }
    const i64 record = quotient(line, arguments.channels);
    const Run<f64, 8> peak = {{(f64)(arguments.first_record + record),
                               (f64)(line - record * arguments.channels), (f64)start,
                               (f64)(stop - start), (f64)position, height, swm_total_value(area),
                               swm_total_value(moment) / swm_total_value(area)}};
    (u64) row % 16 ? store<8>(row, peak) : store<16>(row, peak);
}

KERNEL(write_peaks, SWM_THREADS, 4, swm_peak_arguments) {
    follow_earlier_kernel();
    each_wanted_peak(arguments, [&](i64 index, f64 *row) { write_peak(arguments, index, row); });
}
