#include "seams.h"

#include "spacing.h"

#include <math.h>
#include <string.h>

static void describe_time(const metadata *about, double time, char text[40]) {
    *text = '\0';
    if (about->is_dated)
        moment_text(time, text);
    else
        append_text(text, 40, "%.12g s", time);
}

swm_status measure_gap(const own_times *before, const char *name, const reader *next,
                       int64_t *records, swm_error *error) {
    const metadata *about = &next->about;
    const own_times *after = &about->times;
    *records = 0;
    if (!before->is_known || !after->is_known || after->axis != RECORDS) return SWM_OK;
    /* Captures that each count from their own trigger say nothing of their order. */
    if (!about->is_dated && after->start == before->start) return SWM_OK;
    const double room = before->step / 2 + fmax(before->error, after->error);
    const double late = after->start - before->end;
    if (late < -room || after->start < before->start) {
        char begins[40], ends[40];
        describe_time(about, after->start, begins);
        describe_time(about, before->end - before->step, ends);
        return bad_file(error,
                        "%s: the times are out of order: it begins at %s, but %s %s %s; --join "
                        "reads them as one run all the same",
                        next->name, begins, name, before->step != 0 ? "runs until" : "begins at",
                        ends);
    }
    if (late <= room || before->step == 0) return SWM_OK;
    const double lost = late / before->step / (double)greatest(next->options.samples, 1);
    if (!(lost < 0x1p53))
        return bad_file(error, "%s: it begins absurdly long after %s; --join reads them as one run",
                        next->name, name);
    *records = greatest(llround(lost), 1);
    return SWM_OK;
}

/* Why the first file's ruler does not fit the next file, or NULL. Times are checked apart. */
static const char *misfit(const swm_ruler *first, const reader *next, int axis) {
    static const double leeway = 1e-3; /* a table's step is known only from its printed digits */
    const swm_ruler *other = &next->about.rulers[axis];
    if (other->step == 0) return "has none";
    if (first->unit != other->unit || fabs(first->step - other->step) > leeway * fabs(first->step))
        return "has another step than the first input";
    if (first->unit == SWM_SECONDS || next->options.steps[axis].step != 0) return NULL;
    const bool starts_alike = fabs(first->start - other->start) < fabs(first->step) / 2;
    if (axis == RECORDS) return starts_alike ? "starts again where the first input did" : NULL;
    return starts_alike ? NULL : "starts elsewhere than the first input";
}

void join_rulers(metadata *whole, const reader *next) {
    const metadata *own = &next->about;
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        const char *cause =
            whole->rulers[axis].step != 0 ? misfit(&whole->rulers[axis], next, axis) : NULL;
        if (!cause) continue;
        whole->rulers[axis] = (swm_ruler){0};
        *whole->why_no_ruler[axis] = '\0';
        APPEND(whole->why_no_ruler[axis], "%s %s", next->name, cause);
    }
    /* Records whose samples start at different times can only each count from their own first. */
    swm_ruler *along = &whole->rulers[SAMPLES];
    if (along->unit == SWM_SECONDS && whole->rulers[RECORDS].unit != SWM_SECONDS &&
        fabs(whole->epoch - own->epoch + along->start - own->rulers[SAMPLES].start) >
            fabs(along->step) / 2) {
        along->start = 0;
        whole->is_dated = false;
    }
    if (strcmp(whole->value_unit, own->value_unit) != 0) *whole->value_unit = '\0';
}
