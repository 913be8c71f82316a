#include "scales.h"

#include "thermocouples.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A scale with no type stands for the DAQmx scaler that has its number. */
typedef enum scale_kind {
    SCALER,
    UNCHANGED,
    LINEAR,
    POLYNOMIAL,
    TABLE,
    ADD,
    SUBTRACT,
    RTD,
    THERMISTOR,
    STRAIN,
    THERMOCOUPLE
} scale_kind;

enum { STORED = -1, MOST_SETTINGS = 9, MOST_TERMS = 64 };

/* DAQmx's codes. */
enum { BY_CURRENT = 10134, BY_VOLTAGE = 10322 };
enum {
    FULL_BRIDGE_1 = 10183,
    FULL_BRIDGE_2,
    FULL_BRIDGE_3,
    HALF_BRIDGE_1 = 10188,
    HALF_BRIDGE_2,
    QUARTER_BRIDGE_1 = 10271,
    QUARTER_BRIDGE_2
};

typedef struct scale {
    scale_kind kind;
    bool is_needed;
    int inputs[2];                  /* earlier scales, or STORED */
    double settings[MOST_SETTINGS]; /* in the order of `kinds` */
    double *terms;                  /* a polynomial's coefficients, or a table's two columns */
    int64_t term_count;
} scale;

struct scaling {
    int count;
    scale scales[];
};

static const struct {
    const char *name, *settings[MOST_SETTINGS];
} kinds[] = {
    [UNCHANGED] = {"AdvancedAPI", {NULL}},
    [LINEAR] = {"Linear", {"Slope", "Y_Intercept"}},
    [POLYNOMIAL] = {"Polynomial", {NULL}},
    [TABLE] = {"Table", {NULL}},
    [ADD] = {"Add", {NULL}},
    [SUBTRACT] = {"Subtract", {NULL}},
    [RTD] = {"RTD",
             {"A", "B", "C", "Resistance_Configuration", "Lead_Wire_Resistance",
              "Current_Excitation", "R0_Nominal_Resistance"}},
    [THERMISTOR] = {"Thermistor",
                    {"A", "B", "C", "Resistance_Configuration", "Lead_Wire_Resistance",
                     "Excitation_Value", "Excitation_Type", "R1_Reference_Resistance",
                     "Temperature_Offset"}},
    [STRAIN] = {"Strain",
                {"Configuration", "Poisson_Ratio", "Gage_Resistance", "Lead_Wire_Resistance",
                 "Initial_Bridge_Voltage", "Gage_Factor",
                 "Bridge_Shunt_Calibration_Gain_Adjustment", "Voltage_Excitation"}},
    [THERMOCOUPLE] = {"Thermocouple", {NULL}},
};

/* ---- Formulas ---- */

static double look_up(const scale *table, double x) {
    const double *from = table->terms, *to = from + table->term_count;
    int64_t low = 0, high = table->term_count - 1;
    if (x <= from[low] || x >= from[high]) return to[x <= from[low] ? low : high];
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(x < from[middle] ? &high : &low) = middle;
    }
    return to[low] + (x - from[low]) * (to[high] - to[low]) / (from[high] - from[low]);
}

/* Two wires add both leads, three add one, and four add none. */
static double without_leads(double resistance, const double *settings, bool by_current) {
    const double wires = settings[3], lead = settings[4];
    return resistance - (wires == 3 ? lead : wires == 2 && by_current ? 2 * lead : 0);
}

/* The Callendar-Van Dusen equation. Below 0 degrees it is a quartic, which Newton's method solves
 * from the root of its quadratic part. */
static double rtd_degrees(const double *settings, double volts) {
    const double a = settings[0], b = settings[1], c = settings[2];
    const double rise = without_leads(volts / settings[5], settings, true) / settings[6] - 1;
    double t = 2 * rise / (a + sqrt(a * a + 4 * b * rise));
    for (int i = 0; i < 6 && rise < 0; i++)
        t -= (t * (a + t * (b + c * t * (t - 100))) - rise) /
             (a + t * (2 * b + c * t * (4 * t - 300)));
    return t;
}

/* The Steinhart-Hart equation. */
static double thermistor_degrees(const double *settings, double volts) {
    const double excitation = settings[5];
    const bool by_current = settings[6] == BY_CURRENT;
    const double ohms =
        by_current ? volts / excitation : settings[7] * volts / (excitation - volts);
    const double ln = log(without_leads(ohms, settings, by_current));
    return 1 / (settings[0] + settings[1] * ln + settings[2] * ln * ln * ln) - settings[8];
}

/* NaN for a bridge that is unknown. */
static double bridge_strain(const double *settings, double volts) {
    const double bridge = settings[0], poisson = settings[1], leads = 1 + settings[3] / settings[2];
    const double ratio = (volts - settings[4]) / settings[7],
                 base = -ratio * settings[6] / settings[5];
    if (bridge == FULL_BRIDGE_1) return base;
    if (bridge == FULL_BRIDGE_2) return 2 * base / (1 + poisson);
    if (bridge == FULL_BRIDGE_3) return 2 * base / (1 + poisson + ratio * (1 - poisson));
    if (bridge == HALF_BRIDGE_1)
        return 4 * base * leads / (1 + poisson + 2 * ratio * (1 - poisson));
    if (bridge == HALF_BRIDGE_2) return 2 * base * leads;
    return bridge == QUARTER_BRIDGE_1 || bridge == QUARTER_BRIDGE_2
               ? 4 * base * leads / (1 + 2 * ratio)
               : NAN;
}

static void apply(const scale *one, const double *x, const double *other, int64_t count,
                  double *y) {
    const double *settings = one->settings;
#define EACH(formula)                                                                              \
    for (int64_t i = 0; i < count; i++) y[i] = formula
    switch (one->kind) {
    case SCALER:
    case UNCHANGED:
        EACH (x[i])
            ;
        break;
    case LINEAR:
        EACH (x[i] * settings[0] + settings[1])
            ;
        break;
    case POLYNOMIAL:
        EACH (polynomial_at(one->terms, one->term_count, x[i]))
            ;
        break;
    case TABLE:
        EACH (look_up(one, x[i]))
            ;
        break;
    case ADD:
        EACH (x[i] + other[i])
            ;
        break;
    case SUBTRACT:
        EACH (other[i] - x[i])
            ;
        break; /* DAQmx takes the left from the right */
    case RTD:
        EACH (rtd_degrees(settings, x[i]))
            ;
        break;
    case THERMISTOR:
        EACH (thermistor_degrees(settings, x[i]))
            ;
        break;
    case STRAIN:
        EACH (bridge_strain(settings, x[i]))
            ;
        break;
    case THERMOCOUPLE: /* in microvolts */
        EACH (settings[1] == 1 ? 1000 * thermocouple_millivolts(settings[0], x[i])
                               : thermocouple_degrees(settings[0], x[i] / 1000))
            ;
        break;
    }
#undef EACH
}

/* -1 if the channel has no such scaler. */
static int find_source(const tdms_object *channel, int id) {
    for (int i = 0; channel->is_daqmx && i < channel->source_count; i++)
        if (channel->sources[i].id == (uint32_t)id) return i;
    return -1;
}

void apply_scales(const scaling *scales, const tdms_object *channel,
                  double (*stored)[SCALED_AT_ONCE], int64_t count, double *to) {
    double results[MOST_SCALES][SCALED_AT_ONCE];
    for (int i = 0; i < scales->count; i++) {
        const scale *one = &scales->scales[i];
        if (!one->is_needed) continue;
        const double *inputs[2];
        for (int side = 0; side < 2; side++)
            inputs[side] = one->inputs[side] == STORED ? stored[0] : results[one->inputs[side]];
        if (one->kind == SCALER) inputs[0] = stored[find_source(channel, i)];
        apply(one, inputs[0], inputs[1], count, i + 1 == scales->count ? to : results[i]);
    }
}

swm_status check_sources(const scaling *scales, const tdms_object *channel, swm_error *error) {
    for (int i = 0; i < scales->count; i++)
        if (scales->scales[i].is_needed && scales->scales[i].kind == SCALER &&
            find_source(channel, i) < 0)
            return bad_file(error, "its scale %d has no type", i);
    return is_complex(channel->sources->stored.type)
               ? bad_file(error, "it has a scale, but is complex")
               : SWM_OK;
}

/* ---- Properties ---- */

typedef struct lookup {
    const tdms_file *file;
    int64_t owner;
    int index;
    const char *kind;
} lookup;

static PRINTF_LIKE(2, 3) double setting(const lookup *self, const char *format, ...) {
    char name[160];
    const int length = snprintf(name, sizeof name, "NI_Scale[%d]_%s_", self->index, self->kind);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + length, sizeof name - (size_t)length, format, arguments);
    va_end(arguments);
    return number_named(&self->file->names, self->owner, name);
}

static double or_else(double value, double usual) { return isnan(value) ? usual : value; }

static const char *kind_of(const tdms_file *file, int64_t owner, int index) {
    char name[48];
    snprintf(name, sizeof name, "NI_Scale[%d]_Scale_Type", index);
    return text_named(&file->names, owner, name);
}

static double count_scales(const tdms_file *file, int64_t owner) {
    double count = number_named(&file->names, owner, "NI_Number_Of_Scales");
    for (int i = MOST_SCALES; i >= 0 && isnan(count); i--)
        if (*kind_of(file, owner, i)) count = i + 1;
    return count;
}

bool has_scales(const tdms_file *file, int64_t owner) {
    return strcmp(text_named(&file->names, owner, "NI_Scaling_Status"), "scaled") != 0 &&
           count_scales(file, owner) >= 1;
}

static swm_status refuse_scale(const lookup *self, const char *cause, swm_error *error) {
    return bad_file(error, "its scale %d (%s) %s", self->index, self->kind, cause);
}

static swm_status read_terms(const lookup *self, const char *name, scale *one, double *to,
                             swm_error *error) {
    for (int i = 0; i < one->term_count; i++)
        if (isnan(to[i] = setting(self, "%s[%d]", name, i)))
            return refuse_scale(self, "lacks a value", error);
    return SWM_OK;
}

static swm_status make_terms(const lookup *self, double count, double most, scale *one,
                             swm_error *error) {
    if (!(count >= (one->kind == TABLE) && count <= most))
        return refuse_scale(self, "has an absurd size", error);
    one->term_count = (int64_t)count;
    one->terms = calloc(2 * (size_t)count + 1, sizeof *one->terms);
    return one->terms ? SWM_OK : no_memory(error);
}

static swm_status read_table(const lookup *self, scale *one, swm_error *error) {
    TRY(make_terms(self, setting(self, "Pre_Scaled_Values_Size"), (double)self->file->names.count,
                   one, error));
    const int64_t count = one->term_count;
    double *from = one->terms, *to = from + count;
    TRY(read_terms(self, "Pre_Scaled_Values", one, from, error));
    TRY(read_terms(self, "Scaled_Values", one, to, error));
    const bool falls = from[0] > from[count - 1];
    for (int64_t i = 0; falls && i < count / 2; i++)
        for (double *column = from; column <= to; column += count) {
            const double kept = column[i];
            column[i] = column[count - 1 - i];
            column[count - 1 - i] = kept;
        }
    for (int64_t i = 1; i < count; i++)
        if (!(from[i] > from[i - 1])) return refuse_scale(self, "neither rises nor falls", error);
    return SWM_OK;
}

static swm_status read_settings(const lookup *self, scale *one, swm_error *error) {
    enum { TYPE_J = 10072 };
    double *settings = one->settings;
    for (int i = 0; i < MOST_SETTINGS && kinds[one->kind].settings[i]; i++)
        if (isnan(settings[i] = setting(self, "%s", kinds[one->kind].settings[i])))
            return refuse_scale(self, "lacks a setting", error);
    bool is_known = true;
    switch (one->kind) {
    case TABLE: return read_table(self, one, error);
    case POLYNOMIAL:
        TRY(make_terms(self, or_else(setting(self, "Coefficients_Size"), 4), MOST_TERMS, one,
                       error));
        return read_terms(self, "Coefficients", one, one->terms, error);
    case THERMOCOUPLE:
        settings[0] = or_else(setting(self, "Thermocouple_Type"), TYPE_J);
        settings[1] = setting(self, "Scaling_Direction");
        is_known = !isnan(thermocouple_degrees(settings[0], 1));
        break;
    case THERMISTOR: is_known = settings[6] == BY_CURRENT || settings[6] == BY_VOLTAGE; break;
    case STRAIN: is_known = !isnan(bridge_strain(settings, 0)); break;
    default: break;
    }
    return is_known ? SWM_OK : refuse_scale(self, "is for a kind of sensor that is unknown", error);
}

static swm_status read_scale(lookup *self, scaling *all, swm_error *error) {
    scale *one = &all->scales[self->index];
    self->kind = kind_of(self->file, self->owner, self->index);
    one->inputs[0] = one->inputs[1] = STORED;
    if (!*self->kind) return SWM_OK;
    for (one->kind = THERMOCOUPLE;
         one->kind != SCALER && strcmp(kinds[one->kind].name, self->kind) != 0;)
        one->kind--;
    if (one->kind == SCALER) return refuse_scale(self, "is of a kind that is not read", error);
    const bool has_two = one->kind == ADD || one->kind == SUBTRACT;
    for (int side = 0; side <= has_two; side++) {
        const double input = setting(self, "%sInput_Source",
                                     !has_two ? ""
                                     : side   ? "Right_Operand_"
                                              : "Left_Operand_");
        if (isnan(input) || input == UINT32_MAX || input == -1) continue;
        if (input < 0 || input >= self->index)
            return refuse_scale(self, "does not follow the one that it takes", error);
        one->inputs[side] = (int)input;
        all->scales[(int)input].is_needed = true;
    }
    return read_settings(self, one, error);
}

swm_status read_scales(const tdms_file *file, int64_t owner, scaling **made, swm_error *error) {
    const double count = count_scales(file, owner);
    if (count > MOST_SCALES) return bad_file(error, "it has over %d scales", MOST_SCALES);
    scaling *all = *made = calloc(1, sizeof *all + (size_t)count * sizeof *all->scales);
    if (!all) return no_memory(error);
    all->count = (int)count;
    all->scales[all->count - 1].is_needed = true;
    for (int i = all->count - 1; i >= 0; i--)
        if (all->scales[i].is_needed) TRY(read_scale(&(lookup){file, owner, i, ""}, all, error));
    return SWM_OK;
}

void free_scales(scaling *scales) {
    for (int i = 0; scales && i < scales->count; i++) free(scales->scales[i].terms);
    free(scales);
}
