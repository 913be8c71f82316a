#include "plan/footprint.h"

static const swm_footprint *footprint_of(const swm_pass *pass, int level) {
    const swm_operator *op = &pass->operators[level];
    return &(swm_has_axis(op->axes, SWM_RECORDS) ? op : &swm_no_operator)->footprint;
}

swm_arrival swm_input_arrival(const swm_input *input, swm_arrival source) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    const int64_t stop = swm_min(source.records - down->trim, down->repeats ? 1 : down->stop);
    return (swm_arrival){swm_max(stop - down->first, 0),
                         source.has_ended || stop == (down->repeats ? 1 : down->stop)};
}

swm_readiness swm_pass_readiness(const swm_pass *pass, const swm_arrival *inputs) {
    swm_readiness ready = {.rows = SWM_ENDLESS, .has_ended = true};
    bool rows_are_records = true;
    for (int level = 0; level <= pass->operator_count; level++) {
        for (int i = 0; i < pass->input_count; i++) {
            const swm_axis_view *down = &pass->inputs[i].along[SWM_RECORDS];
            if (pass->inputs[i].level != level) continue;
            int64_t usable = inputs[i].has_ended ? inputs[i].records
                                                 : swm_max(inputs[i].records - down->after, 0);
            if (down->repeats) usable = inputs[i].records ? ready.rows : 0;
            /* A group operator goes by records, so those must wait for what its results meet. */
            if (down->repeats && !inputs[i].records) ready.records = 0;
            ready.is_uneven |= ready.rows != SWM_ENDLESS && usable != ready.rows;
            ready.rows = swm_min(ready.rows, usable);
            ready.has_ended &= inputs[i].has_ended;
            if (down->repeats && inputs[i].records == 0) ready.records = 0;
        }
        if (level == 0) ready.total = ready.has_ended ? ready.rows : SWM_ENDLESS;
        /* Groups must also wait for sides that come in after an operator along samples. */
        if (rows_are_records) ready.records = ready.rows;
        if (level == pass->operator_count) break;
        rows_are_records &= !swm_has_axis(pass->operators[level].axes, SWM_RECORDS);
        ready.rows = swm_footprint_results(footprint_of(pass, level), ready.rows, ready.has_ended);
    }
    if (!swm_operator_along(pass, SWM_RECORDS)->axes) ready.records = ready.rows;
    ready.is_uneven &= ready.has_ended;
    return ready;
}

/* The records that reach a level. */
static int64_t records_on(const swm_pass *pass, int level, int64_t records) {
    for (int i = 0; i < level && records != SWM_ENDLESS; i++)
        records = swm_footprint_results(footprint_of(pass, i), records, true);
    return records;
}

swm_range swm_input_reach(const swm_pass *pass, const swm_input *input, swm_range rows,
                          int64_t records, int64_t own) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    if (down->repeats) return (swm_range){0, 1};
    for (int level = pass->operator_count - 1; level >= input->level; level--)
        rows =
            swm_footprint_reach(footprint_of(pass, level), rows, records_on(pass, level, records));
    return (swm_range){swm_max(rows.first - down->before, 0),
                       swm_min(rows.stop + down->after, own)};
}

int64_t swm_input_span(const swm_pass *pass, const swm_input *input, int64_t rows) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    if (down->repeats) return 1;
    int64_t span = swm_max(rows, 1);
    for (int level = pass->operator_count - 1; level >= input->level; level--)
        span = swm_footprint_span(footprint_of(pass, level), span);
    span = swm_plus(span, down->before + down->after);
    return input->level > 0 || pass->records == SWM_UNKNOWN ? span
                                                            : swm_clamp(pass->records, 1, span);
}

int64_t swm_pass_advance(const swm_pass *pass, int64_t records) {
    for (int level = 0; level < pass->operator_count; level++)
        records = swm_footprint_advance(footprint_of(pass, level), records);
    return records;
}

const swm_operator *swm_sliding_operator(const swm_pass *pass) {
    const swm_operator *down = swm_operator_along(pass, SWM_RECORDS);
    return down->axes && !down->footprint.is_group ? down : NULL;
}

bool swm_pass_keeps_records(const swm_pass *pass) {
    for (int i = 0; i < pass->input_count; i++)
        if (pass->inputs[i].lag) return true;
    return swm_sliding_operator(pass);
}

bool swm_pass_skips_gaps(const swm_pass *pass) {
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++) {
        const swm_axis_view *down = &input->along[SWM_RECORDS],
                            *main = &pass->inputs[0].along[SWM_RECORDS];
        if (input->pace != pass->inputs[0].pace || input->level > 0 || input->is_transposed ||
            down->repeats || swm_is_shifted(down) || down->trim || down->first != main->first)
            return false;
    }
    return swm_operator_along(pass, SWM_RECORDS)->footprint.skips_gaps;
}

int64_t swm_first_row_from(const swm_pass *pass, int64_t record) {
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    return swm_divide_up(record, down->step) * down->per;
}

int64_t swm_pass_left_over(const swm_pass *pass, int64_t records) {
    const int64_t period = swm_pass_period(pass);
    if (period) return swm_pass_keeps_tail(pass) ? 0 : records % period;
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    const int64_t rows = records_on(pass, pass->operator_count, records);
    if (rows == 0) return records;
    return down->skips_gaps
               ? records - swm_footprint_reach(down, (swm_range){rows - 1, rows}, records).stop
               : 0;
}
