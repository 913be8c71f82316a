/* What the two writers of CSV share: that of one result, and that of several side by side. */
#ifndef FORMATS_CSV_WRITE_H
#define FORMATS_CSV_WRITE_H

#include "axes.h"
#include "writer.h"

enum { CSV_BUFFER_BYTES = 1 << 16, LONGEST_CELL = 1024 };

/* Text on its way to a file. */
typedef struct csv_text {
    int fd;
    char separator;
    bool is_in_line;
    int length;
    char bytes[CSV_BUFFER_BYTES + LONGEST_CELL];
} csv_text;

void start_text(csv_text *text, const writer *out);
/* Each adds a cell. Call `make_room` after one or two. */
void put_value(csv_text *text, const swm_output *output, const void *values, int64_t index);
void put_coordinate(csv_text *text, const swm_output *output, int axis, int64_t index);
void put_title(csv_text *text, const char *title);
void put_axis_title(csv_text *text, const result_axis *axis);
void end_line(csv_text *text);
swm_status make_room(csv_text *text, swm_error *error);
swm_status flush_text(csv_text *text, swm_error *error);

/* csv_table.c: for a writer that `is_column`. */
open_writer_function open_column_writer;

#endif
