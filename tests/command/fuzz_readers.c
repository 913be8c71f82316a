#include "fuzz_readers.h"

#include "input.h"

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t fuzz_files_read;

enum { SIGMF_DATA = FUZZ_FORMATS };

static const char *const names[] = {"a.npy",   "a.csv", "a.sigmf-meta", "a.bin",
                                    "a.tdms",  "a.sgy", "a.lvm",        "a.npz",
                                    "a.sigmf", "a.mat", "a.sigmf-data"};
static char folder[] = "/tmp/fuzz-readers-XXXXXX", paths[COUNT(names)][64];

static void save(int file, const void *data, size_t size) {
    unlink(paths[file]); /* truncating would wait for the disk */
    FILE *stream = fopen(paths[file], "wb");
    assert(stream && fwrite(data, 1, size, stream) == size && fclose(stream) == 0);
}

static void remove_files(void) {
    for (size_t i = 0; i < COUNT(names); i++) unlink(paths[i]);
    rmdir(folder);
}

static void prepare_files(void) {
    static const char frames[1001];
    assert(mkdtemp(folder) && atexit(remove_files) == 0);
    for (size_t i = 0; i < COUNT(names); i++) APPEND(paths[i], "%s/%s", folder, names[i]);
    save(SIGMF_DATA, frames, sizeof frames);
}

/* A raw file's first bytes describe it. */
static void describe_raw(const uint8_t *data, read_options *options) {
    static const int64_t sizes[] = {0, 0, 1, 2, 3, 7, 1025, (int64_t)1 << 31, (int64_t)1 << 53};
    options->raw = true;
    static const char *const others[] = {"f16", "u64", "bool", "ci32", "cu16"};
    stored_type stored = {(swm_type)(data[0] % (SWM_I12P + 1)), AS_IT_IS, false};
    if (data[0] >= 192)
        parse_stored_type(others[data[0] % COUNT(others)], &stored, &(swm_error){0});
    options->type = stored.type;
    options->form = stored.form;
    options->samples = greatest(sizes[data[1] % COUNT(sizes)], 1);
    options->offset = sizes[data[2] % COUNT(sizes)];
    options->framing = (swm_framing){.size = sizeof options->framing,
                                     .channels = sizes[data[3] % COUNT(sizes)],
                                     .planar = data[0] & 16,
                                     .big_endian = data[0] & 32,
                                     .header = sizes[data[4] % COUNT(sizes)],
                                     .footer = sizes[data[5] % COUNT(sizes)]};
}

static swm_status read_through(reader *in, swm_error *error) {
    const int64_t stride = in->layout.record_stride, records = in->layout.shape.records;
    assert(stride > 0 && in->layout.shape.samples > 0);
    assert(records == SWM_UNKNOWN || records == in->bytes / stride);
    char piece[1000];
    for (int64_t got; !in->ended;) TRY(reader_read(in, piece, sizeof piece, &got, error));
    assert(in->bytes == SWM_UNKNOWN ? in->position % stride == 0 : in->position == in->bytes);
    fuzz_files_read++;
    return SWM_OK;
}

/* FUZZ_FILE, such as a.csv, keeps a run to one format. */
static int format_of(uint8_t choice) {
    const char *only = getenv("FUZZ_FILE");
    for (int format = 0; only && format < FUZZ_FORMATS; format++)
        if (strcmp(only, names[format]) == 0) return format;
    return choice % FUZZ_FORMATS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const columns[] = {NULL, NULL, "b, 1", "2-3"};
    if (size < 8) return 0;
    if (!*paths[0]) prepare_files();
    const int format = format_of(data[0]);
    read_options options = {.transpose = data[1] & 1, .counted = data[1] & 2};
    if (format == FUZZ_CSV) options.columns = columns[data[1] / 4 % COUNT(columns)];
    if (format == FUZZ_CSV && data[1] / 16 % 4 == 3)
        options.lines = (line_range){2 + data[1] / 128 * 3, data[1] & 64 ? 6 : 0};
    const bool has_channels = format == FUZZ_TDMS || format == FUZZ_LVM;
    if (has_channels) options.columns = columns[data[1] / 16 % COUNT(columns)];
    if (has_channels || format == FUZZ_SIGMF || format == FUZZ_SIGMF_ARCHIVE)
        options.samples = data[1] / 4 % 4;
    if (format == FUZZ_TDMS) options.codes = data[1] & 64;
    if (format == FUZZ_TDMS && data[1] & 128) options.dataset = "h";
    if (format == FUZZ_RAW) describe_raw(data + 2, &options);
    save(format, data + 2, size - 2);
    reader *in;
    swm_error error;
    swm_status status = reader_open(paths[format], &options, &in, &error);
    if (status == SWM_OK) status = read_through(in, &error);
    reader_close(in);
    assert(status == SWM_OK || (error.status == status && strstr(error.message, names[format])));
    return 0;
}
