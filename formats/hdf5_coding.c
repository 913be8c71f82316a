#include "hdf5_coding.h"

#include <math.h>
#include <strings.h>

/* ---- Reading ---- */

typedef struct numbers {
    cell_code values[MOST_CODES];
    int count;
} numbers;

/* A complex code is a real one with no imaginary part, or NaN. */
static bool read_complex(hid_t attribute, hid_t stored, numbers *found) {
    double pairs[MOST_CODES][2];
    if (H5Tget_nmembers(stored) != 2) return false;
    char *real = H5Tget_member_name(stored, 0), *imaginary = H5Tget_member_name(stored, 1);
    const hid_t type = make_memory_type(SWM_CF64, real, imaginary);
    bool is_read = H5Aread(attribute, type, pairs) >= 0;
    for (int i = 0; is_read && i < found->count; i++) {
        found->values[i] = pairs[i][0];
        is_read = pairs[i][1] == 0 || isnan(pairs[i][0]);
    }
    drop_id(type);
    H5free_memory(real);
    H5free_memory(imaginary);
    return is_read;
}

/* An attribute that is absent or empty has none. */
static swm_status read_numbers(hid_t dataset, const char *name, int most, numbers *found,
                               swm_error *error) {
    found->count = 0;
    const htri_t exists = H5Aexists(dataset, name);
    if (exists <= 0) return check_hdf5(exists, error);
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    TRY(check_hdf5(attribute, error));
    const hid_t stored = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    bool is_read = count == 0;
    if (count > 0 && count <= most) {
        found->count = (int)count;
        is_read = H5Tget_class(stored) == H5T_COMPOUND
                      ? read_complex(attribute, stored, found)
                      : H5Aread(attribute, H5T_NATIVE_LDOUBLE, found->values) >= 0;
    }
    drop_id(space);
    drop_id(stored);
    drop_id(attribute);
    if (count > most)
        return bad_file(error, "its %s has more than %d value%s", name, most, plural(most));
    return is_read ? SWM_OK : bad_file(error, "its %s is not a number", name);
}

static swm_status read_codes(hid_t dataset, coding *found, swm_error *error) {
    static const char *const names[] = {"_FillValue", "missing_value"};
    const cell_code span = ldexpl(1, swm_type_bits(found->type));
    for (size_t i = 0; i < COUNT(names); i++) {
        numbers given;
        char name[32] = "its ";
        APPEND(name, "%s", names[i]);
        TRY(read_numbers(dataset, names[i], MOST_CODES, &given, error));
        for (cell_code *code = given.values; code < given.values + given.count; code++) {
            /* It may be given with either sign. */
            if (found->flips_sign && type_kind(found->type) == 'u' && *code < 0 &&
                *code >= -span / 2)
                *code += span;
            if (found->flips_sign && type_kind(found->type) == 'i' && *code >= span / 2 &&
                *code < span)
                *code -= span;
            TRY(add_code(found, *code, name, error));
        }
    }
    return SWM_OK;
}

static swm_status read_sign(hid_t dataset, bool unpacks, coding *found, swm_error *error) {
    const char kind = type_kind(found->type);
    char word[LONGEST_WORDS];
    if ((kind != 'i' && kind != 'u') || H5Aexists(dataset, "_Unsigned") <= 0) return SWM_OK;
    read_words(dataset, "_Unsigned", word);
    const bool is_unsigned = strcasecmp(word, "true ") == 0;
    if (!is_unsigned && strcasecmp(word, "false ") != 0)
        return bad_file(error, "its _Unsigned is neither \"true\" nor \"false\"");
    if (is_unsigned == (kind == 'u')) return SWM_OK;
    if (unpacks && found->type == SWM_I64)
        return bad_file(error, "its _Unsigned asks for u64, which pipelines do not take");
    found->is_packed = found->flips_sign = true;
    if (!unpacks) return SWM_OK;
    return find_type(is_unsigned ? 'u' : 'i', type_bytes(found->type), &found->type, error);
}

static swm_status read_packing(hid_t dataset, bool unpacks, coding *found, swm_error *error) {
    numbers scale, offset;
    TRY(read_numbers(dataset, "scale_factor", 1, &scale, error));
    TRY(read_numbers(dataset, "add_offset", 1, &offset, error));
    found->packing = (packing){scale.count ? (double)scale.values[0] : 1,
                               offset.count ? (double)offset.values[0] : 0};
    TRY(check_scale(found->packing.scale, "its scale_factor", error));
    TRY(check_offset(found->packing.offset, "its add_offset", error));
    TRY(read_sign(dataset, unpacks, found, error));
    found->is_packed |= scale.count || offset.count;
    return SWM_OK;
}

swm_status read_hdf5_coding(reader *in, hid_t dataset, const hdf5_array *values, swm_error *error) {
    coding *found = &in->about.coding;
    found->type = values->type;
    TRY(excuse_packing(in, read_packing(dataset, !in->options.codes, found, error), error));
    TRY(excuse_codes(in, read_codes(dataset, found, error), error));
    return overrule_codes(in, error);
}

/* ---- Writing ---- */

static swm_status attach_value(hid_t dataset, const char *name, hid_t type, const void *value,
                               swm_error *error) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const swm_status status =
        check_hdf5(attribute < 0 ? attribute : H5Awrite(attribute, type, value), error);
    drop_id(attribute);
    drop_id(space);
    return status;
}

swm_status write_hdf5_coding(writer *out, hid_t dataset, hid_t type, swm_error *error) {
    const swm_output *output = out->output;
    if (output->has_nodata) {
        double code[2];
        store_code(output->nodata, output->shape.type, code);
        TRY(attach_value(dataset, "_FillValue", type, code, error));
    }
    const coding *kept = kept_packing(out);
    out->packed = kept && !kept->bands && !(kept->flips_sign && kept->is_decoded);
    if (!out->packed) return SWM_OK;
    const char *is_unsigned = type_kind(kept->type) == 'i' ? "true" : "false";
    if (kept->flips_sign) TRY(attach_text(dataset, "_Unsigned", &is_unsigned, 0, error));
    TRY(attach_value(dataset, "scale_factor", H5T_NATIVE_DOUBLE, &kept->packing.scale, error));
    return attach_value(dataset, "add_offset", H5T_NATIVE_DOUBLE, &kept->packing.offset, error);
}
