#include "series.h"

#include "decode.h"
#include "input.h"
#include "seams.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void describe_record(const reader *in, char *text, size_t capacity) {
    swm_shape shape = in->layout.shape;
    shape.axes &= ~(unsigned)SWM_AXIS_RECORDS;
    shape.type = in->about.coding.type;
    describe_shape(&shape, text, capacity);
    if (in->about.coding.big_endian) append_text(text, capacity, ", big-endian");
    if (shape.channels > 1 && in->layout.channel_stride < in->layout.sample_stride)
        append_text(text, capacity, ", interleaved");
}

static swm_status check_records(const reader *first, const reader *next, swm_error *error) {
    char expected[128], found[128];
    describe_record(first, expected, sizeof expected);
    describe_record(next, found, sizeof found);
    if (strcmp(expected, found) == 0) return SWM_OK;
    return bad_file(error, "%s: its records (%s) differ from those of %s (%s)", next->name, found,
                    first->name, expected);
}

static swm_status check_identity(const reader *model, const reader *next, swm_error *error) {
    const char *expected = model->identity.lines, *found = next->identity.lines;
    if (!expected || !found || model->format != next->format) return SWM_OK;
    while (*expected && *found) {
        const int length = (int)strcspn(expected, "\n");
        if (strncmp(expected, found, (size_t)length + 1) != 0)
            return bad_file(
                error, "%s: it has %.*s, where %s has %.*s; --join reads them as one all the same",
                next->name, (int)strcspn(found, "\n"), found, model->name, length, expected);
        expected += length + 1;
        found += length + 1;
    }
    return SWM_OK;
}

static swm_status open_member(series *all, int index, swm_error *error) {
    TRY(reader_open(all->paths[index], &all->options, &all->readers[index], error));
    const reader *in = all->readers[index];
    TRY(check_records(all->readers[0], in, error));
    if (!all->readers[all->model]->identity.lines && in->identity.lines) all->model = index;
    return all->options.join ? SWM_OK : check_identity(all->readers[all->model], in, error);
}

static bool has_own_coding(const series *all, int index) {
    const coding *first = &all->readers[0]->about.coding, *own = &all->readers[index]->about.coding;
    return own->is_decoded != first->is_decoded || !same_codes(first, own) ||
           (!all->options.codes && !same_packing(first, own));
}

static swm_status decode_member(series *all, int index, swm_error *error) {
    return blame(input_name(all->paths[index]), decode_reader(&all->readers[index], error), error);
}

/* Goes back over the files before `count`, which were taken to be read as they are stored. */
static swm_status start_decoding(series *all, int count, swm_error *error) {
    const swm_type type = all->readers[0]->layout.shape.type;
    const int64_t growth = type_bytes(working_type(type)) / type_bytes(type);
    all->decodes = true;
    if (all->bytes != SWM_UNKNOWN && __builtin_mul_overflow(all->bytes, growth, &all->bytes))
        return bad_file(error, "the inputs claim a size beyond 2^63 bytes");
    for (int i = 0; i < count; i++) {
        if (all->readers[i]) TRY(decode_member(all, i, error));
        if (all->sizes[i] != SWM_UNKNOWN &&
            __builtin_mul_overflow(all->sizes[i], growth, &all->sizes[i]))
            return bad_file(error, "the inputs claim a size beyond 2^63 bytes");
    }
    return SWM_OK;
}

static swm_status join_coding(series *all, int index, swm_error *error) {
    const reader *in = all->readers[index];
    const coding *own = &in->about.coding;
    all->has_missing |= own->code_count > 0;
    all->differs |= strcmp(in->about.applied, all->readers[0]->about.applied) != 0;
    if (all->options.codes && !same_packing(&all->readers[0]->about.coding, own))
        all->readers[0]->about.packings_differ = true;
    if (!all->decodes && (own->is_decoded || has_own_coding(all, index)))
        TRY(start_decoding(all, index, error));
    return all->decodes ? decode_member(all, index, error) : SWM_OK;
}

void series_coding(const series *all, swm_options *options) {
    const coding *first = &all->readers[0]->about.coding;
    const metadata *about = &all->readers[0]->about;
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        options->rulers[axis] = about->rulers[axis];
        options->why_no_ruler[axis] = *about->why_no_ruler[axis] ? about->why_no_ruler[axis] : NULL;
    }
    options->samples_are_separate = about->samples_are_separate;
    options->has_nodata = all->has_missing;
    options->nodata = !all->has_missing ? 0 : all->decodes ? NAN : (double)first->codes[0];
    options->has_classes = first->has_classes;
    options->is_packed = first->is_packed && !all->options.codes;
    if (!options->is_packed) return;
    options->scale = first->packing.scale;
    options->offset = first->packing.offset;
}

static void put_aside(series *all, int index) {
    if (index == 0 || index == all->model || all->readers[index]->live) return;
    reader_close(all->readers[index]);
    all->readers[index] = NULL;
}

/* A file that ends within a record was either split there or cut off. If it was cut off, joining
 * it to the next would make samples of every later header. */
static swm_status check_seam(const series *all, int index, int64_t position, swm_error *error) {
    const swm_framing *framing = &all->options.framing;
    const int64_t part = position % all->layout.record_stride;
    if (!part || index + 1 == all->count || all->options.join ||
        !(framing->header || framing->footer))
        return SWM_OK;
    return bad_file(error,
                    "%s: it ends %" PRId64
                    " bytes into a record; give --join if that goes on in %s, "
                    "or else remove those bytes",
                    input_name(all->paths[index]), part, input_name(all->paths[index + 1]));
}

static swm_status add_bytes(series *all, int index, swm_error *error) {
    const reader *in = all->readers[index];
    all->sizes[index] = in->bytes;
    if (in->bytes == SWM_UNKNOWN) all->bytes = SWM_UNKNOWN;
    if (all->bytes == SWM_UNKNOWN) return SWM_OK;
    if (__builtin_add_overflow(all->bytes, in->bytes, &all->bytes))
        return bad_file(error, "%s: the inputs claim a size beyond 2^63 bytes", in->name);
    return check_seam(all, index, all->bytes, error);
}

static swm_status join_times(series *all, int index, swm_error *error) {
    const reader *in = all->readers[index];
    if (index > 0) join_rulers(&all->readers[0]->about, in);
    if (index > 0 && !all->options.join)
        TRY(measure_gap(&all->times, input_name(all->paths[index - 1]), in, &all->gaps[index],
                        error));
    all->has_gaps |= all->gaps[index] > 0 || in->loss_count > 0;
    all->times = in->about.times;
    return SWM_OK;
}

void pass_on_warning(note_function *note, const char *name, const char *warning) {
    char text[1024] = "warning: ";
    APPEND(text, "%s", warning);
    if (*warning) note(name, text);
}

static void give_notes(const series *all, int index) {
    const reader *in = all->readers[index], *first = all->readers[0];
    if (*in->about.note && (index == 0 || strcmp(in->about.note, first->about.note) != 0))
        all->note(in->name, in->about.note);
    pass_on_warning(all->note, in->name, in->about.warning);
    if (index == 1 && first->about.placed && !first->about.stacked)
        all->note(in->name,
                  "its rows follow those of the first input, wherever it lies on the map");
    char gap[1024] = "";
    if (all->gaps[index]) {
        APPEND(gap, "by its times, there is a gap of %" PRId64 " record%s between %s and it",
               all->gaps[index], plural(all->gaps[index]), all->paths[index - 1]);
        all->note(in->name, gap);
    }
    const int64_t part = all->bytes == SWM_UNKNOWN ? 0 : all->bytes % in->layout.record_stride;
    if (!part || index + 1 == all->count || in->about.times.is_known) return;
    char seam[1024] = "";
    APPEND(seam, "it ends %" PRId64 " bytes into a record, which goes on in %s", part,
           all->paths[index + 1]);
    all->note(in->name, seam);
}

/* One note for them all, since each of a thousand files may have a scale of its own. */
static void note_coding(const series *all) {
    const reader *first = all->readers[0];
    char text[1024] = "";
    APPEND(text, "%s", first->about.applied);
    if (all->differs)
        ADD_CLAUSE(text,
                   "the inputs differ in their missing values or packing, so each is read by its "
                   "own as %s",
                   swm_type_name(all->layout.shape.type));
    if (*text) all->note(first->name, text);
}

static swm_status add_inputs(series *all, const char *path, bool again, swm_error *error) {
    path_list *files = &all->files;
    const int first = files->count;
    files->left_out = 0;
    TRY(list_inputs(files, path, false, error));
    if (again || strcmp(files->paths[first], path) == 0) return SWM_OK;
    char text[1024] = "";
    const int count = files->count - first;
    APPEND(text, "read %d file%s, from %s to %s", count, plural(count),
           file_name_of(files->paths[first]), file_name_of(files->paths[files->count - 1]));
    if (files->left_out)
        APPEND(text, "; passed over %d that hold no data of their own", files->left_out);
    make_printable(text);
    all->note(path, text);
    return SWM_OK;
}

swm_status series_open(series *all, const char *const *paths, int count,
                       const read_options *options, note_function *note, bool again,
                       swm_error *error) {
    *all = (series){.options = *options, .note = note};
    for (int i = 0; i < count; i++) TRY(add_inputs(all, paths[i], again, error));
    all->paths = (const char *const *)all->files.paths;
    count = all->count = all->files.count;
    all->readers = calloc((size_t)count, sizeof(reader *));
    all->sizes = calloc((size_t)count, sizeof *all->sizes);
    all->gaps = calloc((size_t)count, sizeof *all->gaps);
    if (!all->readers || !all->sizes || !all->gaps) return no_memory(error);
    for (int i = 0; i < count; i++) {
        TRY(open_member(all, i, error));
        TRY(join_coding(all, i, error));
        all->layout = all->readers[0]->layout;
        all->live |= all->readers[i]->live;
        TRY(add_bytes(all, i, error));
        TRY(join_times(all, i, error));
        if (!again) give_notes(all, i);
        if (!again && i + 1 == count) note_coding(all);
        put_aside(all, i);
    }
    all->layout.shape.records = SWM_UNKNOWN;
    if (count > 1) all->layout.shape.axes |= SWM_AXIS_RECORDS;
    if (all->has_gaps) all->bytes = SWM_UNKNOWN; /* as in any stream that loses records */
    if (all->bytes != SWM_UNKNOWN) {
        all->layout.shape.records = all->bytes / all->layout.record_stride;
        all->cut_bytes = all->bytes % all->layout.record_stride;
        all->bytes -= all->cut_bytes;
    }
    return SWM_OK;
}

/* The job was planned for the sizes that the files had at first, so each gives just that much. */
static swm_status reopen(series *all, int index, swm_error *error) {
    TRY(open_member(all, index, error));
    if (all->decodes) TRY(decode_member(all, index, error));
    if (!all->decodes && has_own_coding(all, index))
        return bad_file(error, "%s: its missing values or packing changed during the run",
                        all->readers[index]->name);
    reader *in = all->readers[index];
    const int64_t planned = all->sizes[index];
    if (planned == SWM_UNKNOWN || in->bytes == planned) return SWM_OK;
    if (in->bytes < planned)
        return bad_file(error, "%s: it became shorter during the run", in->name);
    char warning[128] = "";
    APPEND(warning, "it grew during the run; the %" PRId64 " new bytes are left out",
           in->bytes - planned);
    pass_on_warning(all->note, in->name, warning);
    in->bytes = planned;
    return SWM_OK;
}

static swm_status current_reader(series *all, reader **in, swm_error *error) {
    if (!all->readers[all->current]) TRY(reopen(all, all->current, error));
    *in = all->readers[all->current];
    return SWM_OK;
}

static void warn_of_times(const series *all, const reader *in) {
    char warning[256] = "";
    APPEND(warning,
           "its times are uneven by line %" PRId64
           ", so the step of its first rows no longer holds",
           in->uneven_line);
    pass_on_warning(all->note, in->name, warning);
}

static int64_t bytes_before_loss(const series *all, const reader *in) {
    if (all->losses_passed == in->loss_count) return INT64_MAX;
    return in->losses[all->losses_passed].before * in->layout.record_stride - in->position;
}

static swm_status advance(series *all, const reader *in, swm_error *error) {
    if (in->uneven_line && !all->has_warned) warn_of_times(all, in);
    all->has_warned |= in->uneven_line > 0;
    if (in->ended) {
        TRY(check_seam(all, all->current, all->position, error));
        put_aside(all, all->current++);
        all->losses_passed = 0;
        if (all->current < all->count) all->gap = all->gaps[all->current];
    } else if (bytes_before_loss(all, in) == 0) {
        all->gap = in->losses[all->losses_passed++].count;
    }
    /* The gap takes with it a record that has come only in part. */
    if (all->gap && all->position % all->layout.record_stride) {
        all->position -= all->position % all->layout.record_stride;
        all->gap++;
    }
    all->ended = all->current == all->count || all->position == all->bytes;
    return SWM_OK;
}

swm_status series_read(series *all, char *to, int64_t capacity, int64_t *got, swm_error *error) {
    if (all->bytes != SWM_UNKNOWN) capacity = least(capacity, all->bytes - all->position);
    *got = 0;
    for (bool goes_on = true; goes_on && !all->ended && !all->gap;) {
        reader *in;
        int64_t bytes;
        TRY(current_reader(all, &in, error));
        const int64_t wanted = least(capacity - *got, bytes_before_loss(all, in));
        const swm_status status = reader_read(in, to + *got, wanted, &bytes, error);
        *got += bytes;
        all->position += bytes;
        TRY(status);
        goes_on = in->ended;
        TRY(advance(all, in, error));
    }
    return SWM_OK;
}

swm_status series_map(series *all, int64_t capacity, int64_t unit, bool is_shared, mapping *window,
                      swm_error *error) {
    const int64_t bytes = capacity - (all->position + capacity) % unit;
    reader *in;
    *window = (mapping){0};
    if (bytes <= 0 || all->gap) return SWM_OK;
    TRY(current_reader(all, &in, error));
    if (bytes > bytes_before_loss(all, in)) return SWM_OK;
    *window = reader_map(in, bytes, is_shared);
    all->position += window->bytes;
    return window->data ? advance(all, in, error) : SWM_OK;
}

void series_close(series *all) {
    for (int i = 0; all->readers && i < all->count; i++) reader_close(all->readers[i]);
    free((void *)all->readers);
    free(all->sizes);
    free(all->gaps);
    free_paths(&all->files);
    all->readers = NULL;
    all->sizes = all->gaps = NULL;
}
