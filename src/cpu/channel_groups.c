/* Where many channels alternate but are worked on one by one, each would take a single value from
 * every cache line. So the rows of a panel are parted for a group of channels at once. */
#include "cpu/worker.h"

enum {
    GROUP_BYTES = 256 << 10,
    LEAST_GROUP = 4,
    MOST_GROUP_BYTES = 4 * SWM_CACHE_LINE, /* of one sample */
    FEWEST_RECORDS = 4096,
    MOST_RECORDS = 32768
};

/* ---- Frames along records make each sample a channel. A group is a cache line of those. ---- */

int64_t swm_grouped_frames(const swm_pass *pass) {
    const swm_operator *op = &pass->operators[0];
    if (!swm_pass_reshapes(pass) || !op->frames.cuts_records ||
        op->frames.step > op->frame_samples || pass->channels < LEAST_GROUP || !pass->reads_main ||
        pass->inputs[0].encoding == SWM_I12P || op->frame_samples > MOST_RECORDS)
        return 0;
    const int64_t records = swm_clamp(16 * op->frame_samples, FEWEST_RECORDS, MOST_RECORDS);
    return (records - op->frame_samples) / op->frames.step + 1;
}

static int64_t records_in(const swm_pass *pass, int64_t frames) {
    return (frames - 1) * pass->operators[0].frames.step + pass->operators[0].frame_samples;
}

static int64_t channels_in_line(const swm_pass *pass) {
    return swm_min(SWM_CACHE_LINE / swm_size_of(pass->inputs[0].encoding), pass->channels);
}

/* ---- Groups ---- */

/* The channels must take turns at the same records. */
int64_t swm_channel_group_bytes(const swm_pass *pass) {
    if (swm_grouped_frames(pass))
        return swm_padded(channels_in_line(pass) * (records_in(pass, swm_grouped_frames(pass)) *
                                                        swm_size_of(pass->inputs[0].encoding) +
                                                    SWM_CACHE_LINE));
    const bool has_many = pass->samples > 1 ? pass->channels > SWM_FEW_CHANNELS
                                            : pass->channels >= LEAST_GROUP && !swm_can_join(pass);
    if (!has_many || !pass->reads_main || pass->inputs[0].encoding == SWM_I12P ||
        swm_operator_along(pass, SWM_RECORDS)->axes ||
        swm_operator_along(pass, SWM_CHANNELS)->axes || swm_pass_reshapes(pass))
        return 0;
    return swm_padded(GROUP_BYTES + (pass->samples > 1 ? 0 : MOST_GROUP_BYTES * SWM_CACHE_LINE));
}

int64_t swm_channels_in_group(const swm_work *work) {
    const swm_pass *pass = work->kernel->pass;
    const swm_tiling *tiling = work->tiling;
    const int64_t size = swm_size_of(pass->inputs[0].encoding);
    if (!swm_channel_group_bytes(pass) || tiling->channels == 1 ||
        work->job->inputs[0].channel_stride != size)
        return 0;
    if (swm_pass_reshapes(pass))
        return tiling->panel <= swm_grouped_frames(pass) ? channels_in_line(pass) : 0;
    if (tiling->panel > tiling->rows) return 0;
    const int64_t rows = swm_min(tiling->rows, work->job->count);
    const int64_t most =
        swm_min(GROUP_BYTES / swm_times(rows * size, pass->samples), MOST_GROUP_BYTES / size);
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

/* `source` is a tile of `area`, which the group's `records` take in. */
static void part_group(swm_worker *worker, swm_range records, swm_area area,
                       const swm_tile *source) {
    swm_channel_group *group = &worker->group;
    const int64_t samples = worker->pass->samples, size = swm_size_of(source->type);
    const int64_t stride = samples > 1 ? worker->work->column_strides[0] : source->pitch;
    const int64_t channels =
        swm_min(worker->work->grouped, worker->channels.stop - worker->channel);
    const int64_t rows = swm_range_length(records);
    const char *from =
        source->data + (records.first - area.row) * source->pitch - area.column * stride;
    group->channels = (swm_range){worker->channel, worker->channel + channels};
    group->records = records;
    group->batch = worker->batch;
    /* Columns are often a power of two long, and would then share a set of the cache. */
    group->pitch = rows * samples * size + (samples > 1 ? 0 : SWM_CACHE_LINE);
    const int64_t together = source->pitch == samples * stride ? rows : 1;
    for (int64_t row = 0; row < rows; row += together)
        worker->loops->moves->transpose(&(swm_move){group->data + row * samples * size,
                                                    group->pitch, from + row * source->pitch,
                                                    stride, together * samples, channels, size});
}

static swm_range records_of_panel(const swm_worker *worker) {
    const int64_t first = worker->strip.row * worker->pass->operators[0].frames.step;
    return (swm_range){first, first + records_in(worker->pass, worker->strip.rows)};
}

bool swm_read_from_group(swm_worker *worker, int input, swm_area area, swm_tile *tile) {
    const swm_channel_group *group = &worker->group;
    if (input > 0 && !reads_as_main(worker, input)) return false;
    if (group->batch != worker->batch || worker->channel < group->channels.first ||
        worker->channel >= group->channels.stop || area.row < group->records.first ||
        area.row + area.rows > group->records.stop) {
        const bool has_frames = swm_pass_reshapes(worker->pass);
        if (input > 0 ||
            (!has_frames && area.rows > swm_min(worker->tiling->rows, worker->job->count)))
            return false;
        part_group(worker,
                   has_frames ? records_of_panel(worker)
                              : (swm_range){area.row, area.row + area.rows},
                   area, tile);
    }
    const int64_t size = swm_size_of(tile->type);
    tile->pitch = worker->pass->samples * size;
    tile->data = group->data + (worker->channel - group->channels.first) * group->pitch +
                 (area.row - group->records.first) * tile->pitch + area.column * size;
    return true;
}
