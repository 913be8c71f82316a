#include "rulers.h"

#include <math.h>
#include <string.h>

void set_ruler(reader *in, int axis, swm_unit unit, double start, double step) {
    if (isfinite(start) && isnormal(step) && isnormal(1 / step))
        in->about.rulers[axis] = (swm_ruler){unit, start, step};
}

void set_frame_rulers(reader *in, double start, double step) {
    const int64_t cut = in->options.samples;
    in->about.holds_frames = true;
    in->about.samples_are_separate = !cut;
    if (!(step > 0)) return;
    set_ruler(in, RECORDS, SWM_SECONDS, start, step * (double)greatest(cut, 1));
    if (cut) set_ruler(in, SAMPLES, SWM_SECONDS, 0, step);
}

void set_own_times(reader *in, int axis, double start, double step, int64_t count, double error) {
    metadata *about = &in->about;
    const double first = about->epoch + start, end = first + step * (double)count;
    if (!isfinite(end) || step < 0) return;
    /* A double holds the seconds since 1970 only to a fraction of a microsecond. */
    about->times = (own_times){true, axis, first, end, step, error + 1e-15 * fabs(first)};
}

void set_value_unit(reader *in, const char *unit) {
    char *kept = in->about.value_unit;
    size_t length = strlen(unit);
    while (length > 0 && unit[length - 1] == ' ') length--;
    *kept = '\0';
    if (length < sizeof in->about.value_unit)
        APPEND(in->about.value_unit, "%.*s", (int)length, unit);
    make_printable(kept);
}

void turn_rulers(metadata *about) {
    const swm_ruler ruler = about->rulers[RECORDS];
    char fault[sizeof *about->why_no_ruler];
    about->rulers[RECORDS] = about->rulers[SAMPLES];
    about->rulers[SAMPLES] = ruler;
    memcpy(fault, about->why_no_ruler[RECORDS], sizeof fault);
    memcpy(about->why_no_ruler[RECORDS], about->why_no_ruler[SAMPLES], sizeof fault);
    memcpy(about->why_no_ruler[SAMPLES], fault, sizeof fault);
    about->times.axis = SAMPLES - about->times.axis;
    about->samples_are_separate = false;
}

static void describe_rulers(metadata *about) {
    static const char *const names[] = {"records", "channels", "samples"};
    char date[40];
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        const swm_ruler *ruler = &about->rulers[axis];
        const char *unit = swm_unit_symbol(ruler->unit), *space = *unit ? " " : "";
        if (ruler->step != 0)
            APPEND(about->details, "  %s from %.9g%s%s, in steps of %.9g%s%s\n", names[axis],
                   ruler->start, space, unit, ruler->step, space, unit);
        else if (*about->why_no_ruler[axis])
            APPEND(about->details, "  %s have no step: %s\n", names[axis],
                   about->why_no_ruler[axis]);
    }
    if (about->is_dated)
        APPEND(about->details, "  times count from %s\n", moment_text(about->epoch, date));
    if (*about->value_unit) APPEND(about->details, "  values in %s\n", about->value_unit);
}

void settle_rulers(reader *in) {
    metadata *about = &in->about;
    const read_options *options = &in->options;
    if (about->rulers[SAMPLES].unit == SWM_SECONDS && about->rulers[RECORDS].unit != SWM_SECONDS &&
        in->layout.shape.records != 1 && !options->transpose && options->steps[SAMPLES].step == 0)
        ADD_CLAUSE(about->note,
                   "time runs along its samples; --transpose puts it along the records");
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        swm_ruler given = options->steps[axis];
        if (given.step == 0) continue;
        if (given.start == 0 && given.unit == about->rulers[axis].unit)
            given.start = about->rulers[axis].start;
        about->rulers[axis] = given;
    }
    /* One step gives both those of frames that are cut into records. */
    const swm_ruler *fine = &options->steps[SAMPLES];
    if (about->holds_frames && options->samples && !options->transpose &&
        fine->unit == SWM_SECONDS && options->steps[RECORDS].step == 0)
        set_ruler(in, RECORDS, SWM_SECONDS, about->rulers[RECORDS].start,
                  fine->step * (double)options->samples);
    if (about->rulers[SAMPLES].step != 0) about->samples_are_separate = false;
    const swm_shape shape = in->layout.shape;
    about->titled_axis = options->samples ? CHANNELS : options->transpose ? RECORDS : SAMPLES;
    about->title_count = options->samples     ? shape.channels
                         : options->transpose ? shape.records
                                              : shape.samples;
    if (about->rulers[about->titled_axis].step != 0) about->titles = NULL;
    describe_rulers(about);
}
