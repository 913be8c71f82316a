/* A segment's metadata: for each object its path, an index of its raw data, and its properties. */
#include "file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS = 1 << 18, MOST_NAMES = 1 << 22, LONGEST_PATH = 4096, LONGEST_TEXT = 256 };
enum { STRING = 0x20, TIME = 0x44 };

/* What may stand in place of an index's length. NI writes 0x126a for the documented 0x1369. */
enum { SAME_INDEX = 0, DAQMX_SCALERS = 0x1269, DAQMX_LINES = 0x126a, DOCUMENTED_LINES = 0x1369 };
#define NO_DATA UINT32_MAX
#define DAQMX_RAW UINT32_MAX

typedef struct value_type {
    uint32_t code;
    int bytes;
    const char *name; /* NULL if it is not read as a number */
} value_type;

static const value_type types[] = {
    {0, 0, NULL},      {1, 1, "i8"},     {2, 2, "i16"},        {3, 4, "i32"},
    {4, 8, "i64"},     {5, 1, "u8"},     {6, 2, "u16"},        {7, 4, "u32"},
    {8, 8, "u64"},     {9, 4, "f32"},    {10, 8, "f64"},       {11, 16, NULL},
    {0x19, 4, "f32"},  {0x1a, 8, "f64"}, {0x1b, 16, NULL},     {STRING, 0, NULL},
    {0x21, 1, "bool"}, {TIME, 16, NULL}, {0x8000c, 8, "cf32"}, {0x10000d, 16, "cf64"}};

/* After a failure it gives zeros, so that only the end of a step needs a check. */
typedef struct cursor {
    tdms_file *file;
    int64_t at, end;
    swm_status status;
    swm_error *error;
} cursor;

static void refuse(cursor *self, const char *cause) {
    if (self->status == SWM_OK)
        self->status =
            bad_file(self->error, "the segment at byte %" PRId64 " %s", self->file->segment, cause);
}

/* Passes `bytes`, and shows the first `shown` of them. */
static const char *take(cursor *self, int64_t bytes, int64_t shown) {
    static const char zeros[LONGEST_PATH];
    const char *data = zeros;
    if (bytes > self->end - self->at) refuse(self, "claims more metadata than it holds");
    if (self->status == SWM_OK)
        self->status = view(self->file, self->at, shown, &data, self->error);
    if (self->status != SWM_OK) return zeros;
    self->at += bytes;
    return data;
}

static uint64_t take_number(cursor *self, int bytes) {
    return decode_number(take(self, bytes, bytes), bytes, self->file->block.big_endian);
}

static uint32_t take_word(cursor *self) { return (uint32_t)take_number(self, 4); }

/* Returns whether it fits. */
static bool take_text(cursor *self, char *text, int64_t capacity) {
    const int64_t length = take_word(self), kept = least(length, capacity - 1);
    memcpy(text, take(self, length, kept), (size_t)kept);
    text[kept] = '\0';
    return kept == length;
}

static const value_type *find_value_type(cursor *self, uint32_t code) {
    for (size_t i = 0; i < COUNT(types); i++)
        if (types[i].code == code) return &types[i];
    refuse(self, "has a data type that is unknown");
    return types;
}

static stored_type stored_as(const char *name) {
    stored_type stored = {0};
    swm_error ignored;
    parse_stored_type(name, &stored, &ignored);
    return stored;
}

/* ---- Objects ---- */

/* Reads /'name', in which a quotation mark is doubled. Gives what follows, or NULL. */
static const char *read_name(const char *path, char *name) {
    if (strncmp(path, "/'", 2) != 0) return NULL;
    for (path += 2; *path; path++) {
        *name = '\0';
        if (*path == '\'' && *++path != '\'') return path;
        *name++ = *path;
    }
    return NULL;
}

static swm_status add_object(tdms_file *file, const char *path, const char *name, int64_t group,
                             swm_error *error) {
    if (file->object_count == MOST_OBJECTS)
        return bad_file(error, "it has over %d groups and channels", MOST_OBJECTS);
    if (file->object_count == file->object_capacity) {
        const size_t capacity = 2 * (size_t)file->object_count + 8;
        tdms_object *objects = realloc(file->objects, capacity * sizeof *objects);
        if (objects) file->objects = objects;
        int64_t *listed = objects ? realloc(file->listed, capacity * sizeof *listed) : NULL;
        if (!listed) return no_memory(error);
        file->listed = listed;
        file->object_capacity = (int64_t)capacity;
    }
    named_value *entry;
    TRY(enter_name(&file->names, NO_OWNER, path, &entry, error));
    entry->number = (double)file->object_count;
    tdms_object *made = &file->objects[file->object_count++];
    *made = (tdms_object){.name = strdup(name), .group = group, .list = -1, .block = -1};
    if (!made->name) return no_memory(error);
    make_printable(made->name);
    return SWM_OK;
}

swm_status start_objects(tdms_file *file, swm_error *error) {
    return add_object(file, "/", "", ROOT, error);
}

/* A channel's group need not have been mentioned. */
static int64_t find_object(cursor *self, char *path) {
    tdms_file *file = self->file;
    named_value *entry;
    if (self->status == SWM_OK)
        self->status = enter_name(&file->names, NO_OWNER, path, &entry, self->error);
    if (self->status != SWM_OK) return ROOT;
    if (!isnan(entry->number)) return (int64_t)entry->number;
    char name[LONGEST_PATH];
    const char *rest = read_name(path, name), *end = rest && *rest ? read_name(rest, name) : rest;
    if (!end || *end) refuse(self, "has an object whose path is malformed");
    if (self->status != SWM_OK) return ROOT;
    int64_t group = ROOT;
    if (rest != end) {
        path[rest - path] = '\0';
        group = find_object(self, path);
        path[rest - path] = '/';
    }
    if (self->status == SWM_OK) self->status = add_object(file, path, name, group, self->error);
    return self->status == SWM_OK ? file->object_count - 1 : ROOT;
}

/* ---- Indices of raw data ---- */

/* Returns how many there are. */
static int take_scalers(cursor *self, bool has_lines, tdms_source *sources) {
    static const char *const names[] = {"u8",  "i8",  "u16", "i16", "u32",
                                        "i32", "u64", "i64", "f32", "f64"};
    const uint32_t count = take_word(self);
    if (count < 1 || count > MOST_SOURCES)
        refuse(self, "has a DAQmx channel with no scaler, or too many");
    for (uint32_t i = 0; i < count && self->status == SWM_OK; i++) {
        const uint32_t type = take_word(self), buffer = take_word(self), offset = take_word(self);
        take_number(self,
                    has_lines ? 1 : 4); /* a bitmap of the sample format, which says nothing new */
        if (type >= COUNT(names) || buffer >= MOST_BUFFERS) {
            refuse(self, "has a DAQmx scaler of a kind that is not read");
            break;
        }
        sources[i] = (tdms_source){stored_as(names[type]), take_word(self),
                                   has_lines ? (int)(offset % 8) : -1, (int)buffer,
                                   .column = has_lines ? offset / 8 : offset};
    }
    const uint32_t buffers = take_word(self);
    for (uint32_t buffer = 0; buffer < buffers && self->status == SWM_OK; buffer++) {
        const uint32_t width = take_word(self);
        for (uint32_t i = 0; i < count; i++)
            if ((uint32_t)sources[i].buffer == buffer) sources[i].stride = width;
    }
    for (uint32_t i = 0; i < count && self->status == SWM_OK; i++)
        if (sources[i].column + type_bytes(sources[i].stored.type) > sources[i].stride ||
            sources[i].stride > WINDOW_BYTES)
            refuse(self, "has a DAQmx scaler that does not fit its buffer");
    return (int)count;
}

static void keep_sources(cursor *self, tdms_object *channel, const tdms_source *sources,
                         int count) {
    bool is_same = !channel->sources || channel->source_count == count;
    for (int i = 0; channel->sources && is_same && i < count; i++)
        is_same = channel->sources[i].id == sources[i].id &&
                  channel->sources[i].stored.type == sources[i].stored.type &&
                  channel->sources[i].stored.form == sources[i].stored.form;
    if (!is_same) refuse(self, "changes the type of a channel");
    if (self->status != SWM_OK) return;
    if (!channel->sources) channel->sources = malloc((size_t)count * sizeof *sources);
    if (!channel->sources) {
        self->status = no_memory(self->error);
        return;
    }
    memcpy(channel->sources, sources, (size_t)count * sizeof *sources);
    channel->source_count = count;
}

static void take_index(cursor *self, tdms_object *channel, uint32_t kind) {
    tdms_source sources[MOST_SOURCES] = {{.bit = -1}};
    const uint32_t code = take_word(self), dimensions = take_word(self);
    const uint64_t count = take_number(self, 8);
    const bool is_daqmx = kind == DAQMX_SCALERS || kind == DAQMX_LINES || kind == DOCUMENTED_LINES;
    const value_type *type = find_value_type(self, is_daqmx && code == DAQMX_RAW ? 0 : code);
    const uint64_t bytes = code == STRING ? take_number(self, 8) : count * (uint64_t)type->bytes;
    /* A chunk may outgrow a file that is cut short, but no file is as large as this. */
    if (count >> 40 || bytes >> 44) refuse(self, "claims an absurd number of values");
    if (dimensions != 1) refuse(self, "has a channel of several dimensions");
    if (channel->group == ROOT && count) refuse(self, "has values that belong to no channel");
    if (count && !bytes && !is_daqmx) refuse(self, "has values of no size");
    const int source_count = is_daqmx ? take_scalers(self, kind != DAQMX_SCALERS, sources) : 1;
    if (self->status != SWM_OK) return;
    channel->per_chunk = (int64_t)count;
    channel->bytes = (int64_t)bytes;
    if (count == 0) return; /* writers give an empty channel any type */
    if (channel->is_used && (channel->type != code || channel->is_daqmx != is_daqmx))
        refuse(self, "changes the type of a channel");
    if (!is_daqmx && type->name) sources[0].stored = stored_as(type->name);
    keep_sources(self, channel, sources, source_count);
    channel->type = code;
    channel->is_daqmx = is_daqmx;
    channel->is_number = is_daqmx || type->name;
    channel->is_used = true;
}

/* ---- Properties ---- */

/* Those of scales, of waveforms, and of Silixa's fibre sensors. */
static bool is_wanted(const char *name) {
    static const char *const beginnings[] = {"NI_Scal",
                                             "NI_Number_Of_Scales",
                                             "wf_",
                                             "unit_string",
                                             "SamplingFrequency[Hz]",
                                             "SpatialResolution[m]",
                                             "Fibre Length Multiplier",
                                             "Start Distance (m)",
                                             "GPSTimeStamp"};
    for (size_t i = 0; i < COUNT(beginnings); i++)
        if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0) return true;
    return false;
}

/* A time is whole seconds since 1904 and 2^-64ths of one, together a number of 128 bits. */
static double take_time(cursor *self) {
    const uint64_t first = take_number(self, 8), second = take_number(self, 8);
    const bool big_endian = self->file->block.big_endian;
    return (double)(int64_t)(big_endian ? first : second) - 2082844800.0 +
           (double)(big_endian ? second : first) * 0x1p-64;
}

static double take_value(cursor *self, const value_type *type) {
    if (type->code == TIME) return take_time(self);
    double value[2];
    memcpy(value, take(self, type->bytes, type->bytes), (size_t)type->bytes);
    if (!type->name || *type->name == 'c') return NAN;
    if (self->file->block.big_endian) swap_bytes((char *)value, type->bytes, type->bytes);
    return value_at(value, stored_as(type->name).type, 0);
}

static void take_property(cursor *self, int64_t owner) {
    tdms_file *file = self->file;
    char name[LONGEST_TEXT], text[LONGEST_TEXT] = "";
    take_text(self, name, sizeof name);
    const value_type *type = find_value_type(self, take_word(self));
    if (type->code == STRING) take_text(self, text, sizeof text);
    const double number = take_value(self, type);
    if (file->names.count >= MOST_NAMES) refuse(self, "has an absurd number of properties");
    if (self->status != SWM_OK || file->is_surveyed || !is_wanted(name)) return;
    named_value *entry;
    self->status = enter_name(&file->names, owner, name, &entry, self->error);
    if (self->status != SWM_OK) return;
    const bool is_repeated = !isnan(entry->number);
    /* Some programs give each segment its own start, and the channel begins with the first. */
    if (is_repeated && strncmp(name, "wf_start_", 9) == 0 && file->objects[owner].total > 0) return;
    if (is_repeated && strcmp(name, "wf_increment") == 0 && file->objects[owner].total > 0)
        file->objects[owner].changes_rate |= fabs(number - entry->number) > 1e-9 * fabs(number);
    make_printable(text);
    free(entry->text);
    entry->number = number;
    entry->text = *text ? strdup(text) : NULL;
    if (*text && !entry->text) self->status = no_memory(self->error);
}

static void take_object(cursor *self) {
    tdms_file *file = self->file;
    char path[LONGEST_PATH];
    if (!take_text(self, path, sizeof path))
        refuse(self, "has an object with an absurdly long path");
    const int64_t index = find_object(self, path);
    const uint32_t kind = take_word(self);
    if (self->status != SWM_OK) return;
    tdms_object *object = &file->objects[index];
    if (kind == SAME_INDEX && object->list < 0)
        refuse(self, "refers to an earlier index that there is not");
    if (object->list != file->list) file->listed[file->listed_count++] = index;
    object->list = file->list;
    if (kind != NO_DATA && kind != SAME_INDEX) take_index(self, object, kind);
    object->has_data = kind != NO_DATA && object->per_chunk > 0;
    for (uint32_t left = take_word(self); left > 0 && self->status == SWM_OK; left--)
        take_property(self, index);
    if (file->names.probes / 8 > file->bytes + MEBIBYTE)
        refuse(self, "has names that are absurdly alike");
}

swm_status read_metadata(tdms_file *file, int64_t start, int64_t end, bool has_new_list,
                         swm_error *error) {
    cursor self = {file, start, end, SWM_OK, error};
    if (has_new_list) {
        file->list++;
        file->listed_count = 0;
    }
    for (uint32_t left = take_word(&self); left > 0 && self.status == SWM_OK; left--)
        take_object(&self);
    return self.status;
}

void close_tdms(tdms_file *file) {
    for (int64_t i = 0; i < file->object_count; i++) {
        free(file->objects[i].name);
        free(file->objects[i].sources);
    }
    free(file->objects);
    free(file->listed);
    free_names(&file->names);
}
