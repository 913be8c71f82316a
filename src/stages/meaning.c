/* How stages change what an axis stands for. */
#include "stages/stage.h"

const swm_meaning swm_no_meaning = {.grid = {0, 0, 1}};

void swm_set_meaning(swm_call *call, int axis, swm_meaning meaning) {
    if (!isnormal(meaning.ruler.step) || !isfinite(meaning.ruler.start)) {
        meaning.ruler = swm_no_meaning.ruler;
        meaning.period = 0;
    }
    const swm_meaning *kept = swm_script_copy(call->nodes->script, &meaning, sizeof meaning, 0);
    if (kept) call->data.meanings[axis] = kept;
}

void swm_move_grid(swm_call *call, int axis, double first, double step) {
    swm_meaning moved = *call->data.meanings[axis];
    moved.grid.origin += first * moved.grid.step;
    moved.grid.step *= step;
    if (moved.ruler.step != 0) moved.ruler.start = swm_ruler_at(moved.ruler, first);
    moved.ruler.step *= step;
    moved.period /= step;
    swm_set_meaning(call, axis, moved);
}

void swm_drop_grid(swm_call *call, int axis) { call->data.meanings[axis] = &swm_no_meaning; }

swm_meaning swm_new_meaning(const char *name) {
    swm_meaning meaning = swm_no_meaning;
    meaning.name = name;
    return meaning;
}

swm_meaning swm_offsets_along(const swm_meaning *old, const char *name) {
    swm_meaning offsets = swm_new_meaning(name);
    offsets.ruler = (swm_ruler){old->ruler.unit, 0, old->ruler.step};
    offsets.fault = old->fault;
    offsets.made_of = old->made_of;
    return offsets;
}

/* The spacing of a transform's results, whichever way it goes. */
static swm_meaning transformed(const swm_meaning *old, int64_t length) {
    swm_meaning result = swm_offsets_along(old, NULL);
    result.ruler.unit = swm_inverse_unit(old->ruler.unit);
    result.ruler.step = 1 / ((double)length * (old->ruler.step != 0 ? fabs(old->ruler.step) : 1));
    result.is_spectral = swm_is_frequency(result.ruler.unit);
    return result;
}

void swm_label_spectrum(swm_call *call, int axis, int64_t length, swm_spectrum_order order) {
    swm_meaning spectrum = transformed(call->data.meanings[axis], length);
    const int64_t half = length / 2;
    spectrum.is_spectral |= spectrum.ruler.unit == SWM_NO_UNIT;
    if (spectrum.is_spectral)
        spectrum.name = spectrum.ruler.unit == SWM_PER_METRE ? "wavenumber" : "frequency";
    spectrum.period = (double)(order == SWM_ONE_SIDED ? half + 1 : length);
    if (order != SWM_ONE_SIDED) spectrum.lowest = (double)-half * spectrum.ruler.step;
    if (order == SWM_CENTRED) spectrum.ruler.start = spectrum.lowest;
    swm_set_meaning(call, axis, spectrum);
}

void swm_label_inverse(swm_call *call, int axis, int64_t length) {
    swm_meaning signal = transformed(call->data.meanings[axis], length);
    if (signal.ruler.unit == SWM_NO_UNIT) signal.ruler.step = 0;
    /* Groups of a signal follow each other, but those of a spectrum repeat. */
    if (signal.is_spectral) signal.period = (double)length;
    swm_set_meaning(call, axis, signal);
}

void swm_settle_meanings(swm_call *call) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        swm_meaning m = *call->data.meanings[axis];
        const int64_t length = swm_length(call, axis);
        if (m.period == 0 || length == SWM_UNKNOWN) continue;
        const double last = (double)swm_max(length - 1, 0);
        const double before = swm_whole_periods(m.ruler, m.period, m.lowest, 0);
        if (before != swm_whole_periods(m.ruler, m.period, m.lowest, last)) continue;
        m.ruler.start = swm_ruler_at(m.ruler, -before);
        m.period = m.lowest = 0;
        swm_set_meaning(call, axis, m);
    }
}
