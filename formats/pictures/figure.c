#include "figure.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Puts frequencies in rising order, if one turn of the axis does that; else they go by index. */
static void unwrap(const swm_output *output, figure_axis *axis) {
    const int index = axis->about.index;
    const double step = axis->step;
    int64_t drops = axis->length == SWM_UNKNOWN ? 2 : 0, lowest = 0;
    double before = axis->first;
    for (int64_t i = 1; i < axis->length && drops < 2; i++) {
        const double here = swm_output_coordinate(output, index, i);
        if (fabs((here - before) / step - 1) > 0.5) drops++, lowest = i;
        before = here;
    }
    if (drops == 0) return;
    if (drops == 1 && fabs((axis->first - before) / step - 1) < 1e-3) {
        axis->first = swm_output_coordinate(output, index, lowest);
        axis->turn = axis->length - lowest;
        return;
    }
    axis->about.name = "frequency bin";
    axis->about.unit = "";
    axis->first = 0;
    axis->step = 1;
    axis->counts = true;
}

static figure_axis make_axis(const swm_output *output, const quantity *values, result_axis about) {
    figure_axis axis = {.about = about, .length = about.length, .counts = about.ruler.step == 0};
    axis.first = swm_output_coordinate(output, about.index, 0);
    axis.step = !axis.counts ? about.ruler.step : about.grid.source ? about.grid.step : 1;
    if (about.is_periodic && !axis.counts) unwrap(output, &axis);
    const char *counted = values->counted[about.index == SAMPLES];
    if (about.is_binned && *counted) {
        APPEND(axis.name, "%s", counted);
    } else {
        const char *name = about.is_binned ? "value" : axis.about.name;
        APPEND(axis.name, "%c%s", toupper((unsigned char)*name), name + 1);
    }
    return axis;
}

void name_index(const figure_axis *axis, int64_t index, char *text, size_t capacity) {
    const char *title = axis->about.titles ? axis->about.titles[index] : NULL;
    const int64_t place = axis->turn ? (index + axis->turn) % axis->length : index;
    const double coordinate = axis->first + (double)place * axis->step;
    *text = '\0';
    if (title && *title)
        append_text(text, capacity, "%s", title);
    else if (*axis->about.unit)
        append_text(text, capacity, "%.8g %s", coordinate, axis->about.unit);
    else
        append_text(text, capacity, "%s %.10g", axis->name, coordinate);
}

static bool is_few(const figure_axis *axis, int64_t most) {
    return axis->length != SWM_UNKNOWN && axis->length <= most;
}

/* Too many channels for a panel each lie side by side in one. */
static void merge_panels(figure *made) {
    const int64_t samples = made->columns.length;
    figure_axis *columns = &made->columns;
    *columns = made->panels;
    columns->about.titles = NULL;
    columns->length *= samples;
    columns->step /= (double)samples;
    columns->first += (columns->step - made->panels.step) / 2;
    columns->turn *= samples;
    made->panels.length = 1;
}

static figure_kind choose_kind(const figure *made) {
    if (made->cell_shape > 0 || made->palette || made->rows_run_across) return COLOUR_MAP;
    const bool has_few_rows = is_few(&made->rows, MOST_LINES);
    const bool has_few_probes = made->columns.about.titles && made->columns.length <= MOST_LINES;
    if (has_few_rows && made->columns.length > made->rows.length && !has_few_probes)
        return LINE_OF_EACH_ROW;
    return made->columns.length <= MOST_LINES ? LINE_OF_EACH_COLUMN : COLOUR_MAP;
}

swm_status describe_figure(const writer *out, figure *made, swm_error *error) {
    const swm_output stored = stored_output(out);
    const figure_axis none = {
        .about.unit = "", .name = "Index", .length = 1, .step = 1, .counts = true};
    const char *slash = strrchr(out->input_name, '/');
    *made = (figure){.rows = none, .panels = none, .columns = none};
    made->values = quantity_of(out);
    *made->values.name = (char)toupper((unsigned char)*made->values.name);
    made->options = out->options;
    APPEND(made->source, "%s", slash && slash[1] ? slash + 1 : out->input_name);
    if (*stored.name) APPEND(made->source, ": %s", stored.name);

    figure_axis axes[3];
    int rank = 0;
    for (int index = RECORDS; index <= SAMPLES; index++) {
        const result_axis about = axis_of(&stored, out->source, index);
        if (about.length != 1) axes[rank++] = make_axis(&stored, &made->values, about);
    }
    if (rank > 0) made->rows = axes[0];
    if (rank > 1) made->columns = axes[rank - 1];
    if (rank > 2) made->panels = axes[1];
    if (made->panels.length > MOST_PANELS) merge_panels(made);
    made->rows_run_across = rank == 2 && axes[0].about.is_binned && axes[1].about.is_binned;
    if (rank > 1) TRY(describe_raster(out, made, error));
    made->kind = rank == 3 ? COLOUR_MAP : choose_kind(made);
    return SWM_OK;
}
