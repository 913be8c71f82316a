/* Reads the channels of one group of a TDMS file as frames. */
#include "catalogue.h"
#include "channels.h"
#include "frames.h"
#include "rulers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct tdms_reader {
    tdms_frames frames;
    int64_t group;
    int64_t *members; /* the group's channels */
    const char **titles;
    scaling **scales; /* for each object, if it has some and they are needed */
    int64_t scale_count;
    tdms_file file;
} tdms_reader;

static bool has_numbers(const tdms_object *channel) {
    return channel->is_number && channel->is_used;
}

/* ---- The group ---- */

typedef struct group_shape {
    int64_t lengths[2]; /* its longest channel, and how many it has */
    const tdms_object *first;
} group_shape;

static swm_status list_groups(const tdms_file *file, group_shape *groups, catalogue *found,
                              swm_error *error) {
    for (const tdms_object *each = file->objects; each < file->objects + file->object_count;
         each++) {
        group_shape *group = &groups[each->group];
        if (!has_numbers(each)) continue;
        group->lengths[0] = greatest(group->lengths[0], each->total);
        if (group->lengths[1]++ == 0) group->first = each;
    }
    for (int64_t i = 1; i < file->object_count; i++) {
        catalogue_entry entry = {.place = i};
        if (!groups[i].first) continue;
        describe_entry(&entry, stored_name(groups[i].first->sources->stored), 2, groups[i].lengths);
        count_long_axes(&entry, groups[i].lengths);
        TRY(add_entry(found, file->objects[i].name, entry, error));
    }
    return SWM_OK;
}

/* Leaves it ROOT when the choice is the user's and the reader only browses. */
static swm_status choose_group(reader *in, tdms_reader *self, swm_error *error) {
    catalogue found = {.noun = "group", .lead = ""};
    const catalogue_entry *chosen = NULL;
    group_shape *groups = calloc((size_t)self->file.object_count, sizeof *groups);
    swm_status status = groups ? list_groups(&self->file, groups, &found, error) : no_memory(error);
    if (status == SWM_OK) status = choose_entry(in, &found, &chosen, error);
    if (status != SWM_OK && !found.count && self->file.cut_at >= 0)
        APPEND(error->message, "; it is cut short");
    if (status == SWM_OK && chosen) self->group = chosen->place;
    free_catalogue(&found);
    free(groups);
    return status;
}

/* ---- Its channels ---- */

static const tdms_object *channel_of(const tdms_reader *self, int64_t column) {
    return &self->file.objects[self->frames.columns[column].object];
}

static swm_status take_columns(reader *in, tdms_reader *self, const channel_choice *chosen,
                               swm_error *error) {
    tdms_frames *frames = &self->frames;
    char left_out[200] = "";
    frames->columns = calloc((size_t)chosen->count + 1, sizeof *frames->columns);
    if (!frames->columns) return no_memory(error);
    for (int64_t i = 0; i < chosen->count; i++) {
        const int64_t object = self->members[chosen->indices[i]];
        const tdms_object *channel = &self->file.objects[object];
        if (!has_numbers(channel) && in->options.columns)
            return bad_call(error, "its channel \"%s\" holds no numbers", channel->name);
        if (!has_numbers(channel)) {
            APPEND(left_out, "%s\"%s\"", *left_out ? ", " : "", channel->name);
            continue;
        }
        self->titles[frames->column_count] = channel->name;
        frames->columns[frames->column_count++].object = object;
        TRY(identify(in, error, "the channel \"%s\"", channel->name));
    }
    if (*left_out) ADD_CLAUSE(in->about.note, "left out %s, as text, dates or empty", left_out);
    in->about.titles = self->titles;
    return SWM_OK;
}

static swm_status choose_columns(reader *in, tdms_reader *self, swm_error *error) {
    const tdms_file *file = &self->file;
    int64_t count = 0;
    self->members = calloc((size_t)file->object_count, sizeof *self->members);
    self->titles = (const char **)calloc((size_t)file->object_count, sizeof *self->titles);
    if (!self->members || !self->titles) return no_memory(error);
    char names[400] = "";
    for (int64_t i = 0; i < file->object_count; i++) {
        if (file->objects[i].group != self->group) continue;
        APPEND(names, "%s\"%s\"", count ? ", " : "", file->objects[i].name);
        self->titles[count] = file->objects[i].name;
        self->members[count++] = i;
    }
    APPEND(in->about.details, "  channels %s\n", names);
    channel_choice chosen;
    swm_status status = choose_channels(in->options.columns, self->titles, count, &chosen, error);
    if (status == SWM_OK) status = take_columns(in, self, &chosen, error);
    free(chosen.indices);
    return status;
}

/* A channel with no scales of its own takes its group's, or the file's. */
static swm_status find_scales(tdms_reader *self, tdms_column *column, bool *is_scaled, bool applies,
                              swm_error *error) {
    const int64_t owners[] = {column->object, self->group, ROOT};
    for (size_t i = 0; i < COUNT(owners); i++) {
        scaling **scales = &self->scales[owners[i]];
        if (!*scales && !has_scales(&self->file, owners[i])) continue;
        *is_scaled = true;
        if (!applies) return SWM_OK;
        if (!*scales) TRY(read_scales(&self->file, owners[i], scales, error));
        column->scales = *scales;
        return check_sources(*scales, &self->file.objects[column->object], error);
    }
    return SWM_OK;
}

static swm_status choose_type(reader *in, tdms_reader *self, bool *is_scaled, swm_error *error) {
    tdms_frames *frames = &self->frames;
    self->scales = (scaling **)calloc((size_t)self->file.object_count, sizeof(scaling *));
    if (!self->scales) return no_memory(error);
    self->scale_count = self->file.object_count;
    for (int64_t i = 0; i < frames->column_count; i++) {
        tdms_column *column = &frames->columns[i];
        const tdms_object *channel = channel_of(self, i);
        const swm_status status = find_scales(self, column, is_scaled, !in->options.codes, error);
        if (status == SWM_ERROR_DATA)
            APPEND(error->message, "; --codes reads the values as they are stored");
        TRY(blame(channel->name, status, error));
        if (!column->scales && channel->source_count > 1)
            return bad_file(error,
                            "%s: it has several DAQmx scalers, which only its scales can join",
                            channel->name);
        const swm_type type = column->scales ? SWM_F64 : channel->sources->stored.type;
        frames->type = i == 0 || type == frames->type                 ? type
                       : is_complex(type) || is_complex(frames->type) ? SWM_CF64
                                                                      : SWM_F64;
    }
    if (*is_scaled && !in->options.codes)
        ADD_CLAUSE(in->about.note, "scaled as its properties say (--codes reads what is stored)");
    return SWM_OK;
}

static swm_status count_frames(reader *in, tdms_reader *self, swm_error *error) {
    const tdms_object *shortest = channel_of(self, 0), *longest = shortest;
    const int64_t cut_at = self->file.cut_at;
    for (int64_t i = 1; i < self->frames.column_count; i++) {
        if (channel_of(self, i)->total < shortest->total) shortest = channel_of(self, i);
        if (channel_of(self, i)->total > longest->total) longest = channel_of(self, i);
    }
    self->frames.left = shortest->total;
    if (shortest->total == 0 || (shortest->total < longest->total && cut_at < 0))
        return bad_file(error,
                        "%sits channel \"%s\" has %" PRId64 " values, and \"%s\" has %" PRId64
                        "; choose channels of one length with --columns",
                        cut_at < 0 ? "" : "it is cut short: ", shortest->name, shortest->total,
                        longest->name, longest->total);
    if (cut_at >= 0)
        ADD_CLAUSE(in->about.warning,
                   "it is cut short in the segment at byte %" PRId64 " of %" PRId64 "; its %" PRId64
                   " whole frames are read",
                   cut_at, self->file.bytes, shortest->total);
    if (shortest->total < longest->total)
        APPEND(in->about.warning, ", though \"%s\" has %" PRId64 " values", longest->name,
               longest->total);
    /* Channels could all point at the same few bytes. Digital lines share a byte between eight. */
    if (shortest->total / 8 > self->file.bytes / self->frames.column_count)
        return bad_file(error, "it claims more values than it can hold");
    return SWM_OK;
}

/* ---- Its axes ---- */

static double property(const tdms_reader *self, int64_t column, const char *name) {
    return number_named(&self->file.names, self->frames.columns[column].object, name);
}

static const char *text_property(const tdms_reader *self, int64_t column, const char *name) {
    return text_named(&self->file.names, self->frames.columns[column].object, name);
}

/* Silixa's sensors describe the fibre in the file's own properties. Its channels are places. */
static void follow_fibre(reader *in, const tdms_reader *self) {
    const name_table *names = &self->file.names;
    const double stretch = number_named(names, ROOT, "Fibre Length Multiplier");
    const double start = number_named(names, ROOT, "Start Distance (m)");
    const double step =
        number_named(names, ROOT, "SpatialResolution[m]") * (isnan(stretch) ? 1 : stretch);
    const tdms_column *columns = self->frames.columns;
    const int64_t count = self->frames.column_count,
                  apart = count > 1 ? columns[1].object - columns[0].object : 1;
    for (int64_t i = 1; i < count; i++)
        if (columns[i].object - columns[i - 1].object != apart) return;
    set_ruler(in, in->options.samples ? CHANNELS : SAMPLES, SWM_METRES,
              (isnan(start) ? 0 : start) + step * (double)(columns->object - self->members[0]),
              step * (double)apart);
}

static swm_status read_axes(reader *in, const tdms_reader *self, swm_error *error) {
    const name_table *names = &self->file.names;
    double step = property(self, 0, "wf_increment"), start = property(self, 0, "wf_start_offset");
    double epoch = property(self, 0, "wf_start_time"), factor = 1;
    for (int64_t i = 0; i < self->frames.column_count; i++) {
        if (!channel_of(self, i)->changes_rate) continue;
        set_frame_rulers(in, 0, NAN);
        APPEND(in->about.why_no_ruler[RECORDS], "its wf_increment changes between segments");
        return SWM_OK;
    }
    for (int64_t i = 1; i < self->frames.column_count; i++) {
        const double own = property(self, i, "wf_increment");
        if (isnan(step)) step = own;
        if (fabs(own - step) > 1e-9 * fabs(step))
            return bad_file(error,
                            "its channel \"%s\" has another rate than those before it; choose some "
                            "with --columns",
                            self->titles[i]);
    }
    if (isnan(step)) {
        step = 1 / number_named(names, ROOT, "SamplingFrequency[Hz]");
        epoch = number_named(names, ROOT, "GPSTimeStamp");
    }
    swm_unit unit = SWM_SECONDS;
    const char *unit_name = text_property(self, 0, "wf_xunit_string");
    if (*unit_name && !read_unit(unit_name, &unit, &factor)) unit = SWM_NO_UNIT;
    start = isnan(start) ? 0 : start * factor;
    step *= factor;
    set_frame_rulers(in, start, step);
    if (in->about.rulers[RECORDS].step == 0) {
        APPEND(in->about.why_no_ruler[RECORDS], "its channels have no wf_increment");
        return SWM_OK;
    }
    in->about.rulers[RECORDS].unit = unit;
    if (in->options.samples) in->about.rulers[SAMPLES].unit = unit;
    follow_fibre(in, self);
    in->about.is_dated = unit == SWM_SECONDS && epoch > 0; /* with no clock, LabVIEW gives 1904 */
    if (in->about.is_dated) {
        in->about.epoch = epoch;
        set_own_times(in, RECORDS, start, step, self->frames.left, 1e-6);
    }
    return identify(in, error, "%.9g frames a second", 1 / step);
}

static void read_value_unit(reader *in, const tdms_reader *self) {
    const char *unit = text_property(self, 0, "unit_string");
    for (int64_t i = 1; i < self->frames.column_count; i++)
        if (strcmp(text_property(self, i, "unit_string"), unit) != 0) return;
    set_value_unit(in, unit);
}

static swm_status refill(reader *in, swm_error *error) {
    return refill_frames(&((tdms_reader *)in->state)->frames, in, error);
}

static void release(void *state) {
    tdms_reader *self = state;
    for (int64_t i = 0; i < self->scale_count; i++) free_scales(self->scales[i]);
    free((void *)self->scales);
    free((void *)self->titles);
    free(self->members);
    close_frames(&self->frames);
    close_tdms(&self->file);
}

static swm_status open_group(reader *in, tdms_reader *self, swm_error *error) {
    tdms_frames *frames = &self->frames;
    bool is_scaled = false;
    TRY(choose_columns(in, self, error));
    TRY(choose_type(in, self, &is_scaled, error));
    TRY(count_frames(in, self, error));
    TRY(read_axes(in, self, error));
    if (!is_scaled || !in->options.codes) read_value_unit(in, self);
    TRY(set_frame_layout(in, frames->type, false, frames->column_count, frames->left, error));
    in->refill = refill;
    return begin_frames(frames, in, error);
}

swm_status open_tdms_reader(reader *in, swm_error *error) {
    tdms_reader *self = attach_state(in, sizeof *self, release);
    if (!self) return no_memory(error);
    self->frames.file = &self->file;
    self->file.fd = in->fd;
    self->file.bytes = in->file_bytes;
    TRY(survey_tdms(&self->file, error));
    TRY(choose_group(in, self, error));
    if (self->group == ROOT) return SWM_OK;
    const swm_status status = open_group(in, self, error);
    /* `info` still lists the channels, from which the user has to choose. */
    if (status != SWM_ERROR_DATA || !in->options.browsing || in->layout.size) return status;
    ADD_CLAUSE(in->about.warning, "%s", error->message);
    return SWM_OK;
}
