// A convolution, a small variety or a window along narrow samples does much work on few bytes, so
// too few are in flight. Its block then asks L2 for the tile that will take its place, a wave of
// blocks later.
#pragma once

#include "cuda/kernels/source.cuh"

DEVICE void fetch_later_tile(const Place &place) {
    constexpr int LINE = 128, LINES = (COLUMN_ADVANCE * STORED_BYTES + LINE - 1) / LINE;
    const swm_pass_arguments &arguments = place.arguments;
    const swm_input_arguments &input = arguments.inputs[0];
    ROLLED (u32 i = threadIdx.x; i < TILE_ROWS * LINES; i += SWM_THREADS) {
        const i64 row = place.row + arguments.tiles.later_rows + i / LINES;
        const Sample sample = (Sample)place.sample() + arguments.tiles.later_columns +
                              (int)(i % LINES) * (LINE / STORED_BYTES);
        if (row < arguments.stop_row && is_within(sample, arguments.samples))
            fetch_line(plane_start<Input0>(input, place.batch, place.channel) +
                       (row - input.first_record) * input.record_stride +
                       (i64)sample * STORED_BYTES);
    }
}
