/* Where many channels alternate but are worked on one by one, each would take a single value from
 * every cache line. So the rows of a panel are parted for a group of channels at once. */
#include "cpu/worker.h"

enum { GROUP_BYTES = 256 << 10, LEAST_GROUP = 4 };

/* The channels must take turns at the same records. */
int64_t swm_channel_group_bytes(const swm_pass *pass) {
    if (pass->channels <= SWM_FEW_CHANNELS || pass->samples == 1 || !pass->reads_main ||
        pass->inputs[0].encoding == SWM_I12P || swm_operator_along(pass, SWM_RECORDS)->axes ||
        swm_operator_along(pass, SWM_CHANNELS)->axes || swm_pass_reshapes(pass))
        return 0;
    return swm_padded(GROUP_BYTES);
}

int64_t swm_channels_in_group(const swm_work *work) {
    const swm_pass *pass = work->kernel->pass;
    const swm_tiling *tiling = work->tiling;
    const int64_t size = swm_size_of(pass->inputs[0].encoding);
    if (!swm_channel_group_bytes(pass) || tiling->channels == 1 || tiling->panel > tiling->rows ||
        work->job->inputs[0].channel_stride != size)
        return 0;
    const int64_t rows = swm_min(tiling->rows, work->job->count);
    const int64_t most = swm_min(GROUP_BYTES / swm_times(rows * size, pass->samples),
                                 INT64_C(4) * SWM_CACHE_LINE / size);
    return most < LEAST_GROUP ? 0 : swm_round_to_block(most);
}

/* As the two sides of a formula often do. */
static bool reads_as_main(const swm_worker *worker, int input) {
    const swm_view *own = &worker->job->inputs[input], *first = &worker->job->inputs[0];
    const swm_input *inputs = worker->pass->inputs;
    return own->data == first->data && own->first == first->first &&
           own->batch_stride == first->batch_stride && own->record_stride == first->record_stride &&
           own->channel_stride == first->channel_stride &&
           own->sample_stride == first->sample_stride &&
           inputs[input].encoding == inputs[0].encoding &&
           swm_input_length(worker, input, SWM_SAMPLES) <= worker->pass->samples;
}

static void part_group(swm_worker *worker, swm_area area, const swm_tile *source) {
    swm_channel_group *group = &worker->group;
    const int64_t samples = worker->pass->samples, size = swm_size_of(source->type);
    const int64_t stride = worker->work->column_strides[0];
    const int64_t channels =
        swm_min(worker->work->grouped, worker->channels.stop - worker->channel);
    group->channels = (swm_range){worker->channel, worker->channel + channels};
    group->records = (swm_range){area.row, area.row + area.rows};
    group->batch = worker->batch;
    const int64_t together = source->pitch == samples * stride ? area.rows : 1;
    for (int64_t row = 0; row < area.rows; row += together)
        worker->loops->moves->transpose(
            &(swm_move){group->data + row * samples * size, area.rows * samples * size,
                        source->data + row * source->pitch - area.column * stride, stride,
                        together * samples, channels, size});
}

bool swm_read_from_group(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    const swm_channel_group *group = &worker->group;
    if (!reads_as_main(worker, input)) return false;
    if (group->batch != worker->batch || worker->channel < group->channels.first ||
        worker->channel >= group->channels.stop || area.row < group->records.first ||
        area.row + area.rows > group->records.stop) {
        if (input > 0 || area.rows > swm_min(worker->tiling->rows, worker->job->count))
            return false;
        part_group(worker, area, tile);
    }
    const int64_t size = swm_size_of(tile->type);
    const int64_t row =
        (worker->channel - group->channels.first) * swm_range_length(group->records) + area.row -
        group->records.first;
    tile->pitch = worker->pass->samples * size;
    tile->data = group->data + row * tile->pitch + area.column * size;
    return true;
}
