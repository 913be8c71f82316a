/* The commands that only print: explain, info, stages and devices. */
#include "commands.h"
#include "input.h"
#include "job.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 80 };

static void print_lines(const char *text) {
    const size_t length = strlen(text);
    printf("%s%s", text, length && text[length - 1] != '\n' ? "\n" : "");
}

swm_status explain_command(const arguments *call, swm_error *error) {
    job work;
    const swm_status status = open_job(&work, call, error);
    if (status == SWM_OK) print_lines(swm_plan_explain(work.plan));
    close_job(&work);
    return status;
}

static swm_status describe_file(const char *path, read_options options, swm_error *error) {
    reader *in;
    char shape[128], size[16];
    options.counted = !is_standard_stream(path);
    options.browsing = true;
    TRY(reader_open(path, &options, &in, error));
    printf("%s: %s", in->name, in->format->name);
    if (in->layout.size) {
        describe_shape(&in->layout.shape, shape, sizeof shape);
        printf(", %s%s", shape, in->layout.big_endian ? ", big-endian" : "");
        if (in->bytes != SWM_UNKNOWN) printf(", %s", size_text((double)in->bytes, size));
    }
    putchar('\n');
    print_lines(in->about.details);
    if (*in->about.applied) printf("  %s\n", in->about.applied);
    if (*in->about.note) printf("  %s\n", in->about.note);
    if (*in->about.warning) printf("  warning: %s\n", in->about.warning);
    if (in->bytes > 0 && in->bytes % in->layout.record_stride)
        printf("  a last record is cut short, at %" PRId64 " of %" PRId64 " bytes\n",
               in->bytes % in->layout.record_stride, in->layout.record_stride);
    reader_close(in);
    return SWM_OK;
}

/* A file that fails does not hide the ones after it. */
swm_status info_command(const arguments *call, swm_error *error) {
    if (call->operands.count == 0) return bad_call(error, "info needs an input");
    swm_status status = SWM_OK;
    path_list files = {0};
    for (int i = 0; i < call->operands.count && status == SWM_OK; i++)
        status = list_inputs(&files, call->operands.words[i], true, error);
    for (int i = 0; i < files.count; i++) {
        swm_error failure;
        if (describe_file(files.paths[i], call->reading, &failure) == SWM_OK) continue;
        if (status != SWM_OK) say("%s", error->message);
        *error = failure;
        status = failure.status;
    }
    free_paths(&files);
    return status;
}

static void print_wrapped(const char *text) {
    for (int column = 0; *text; text += strspn(text, " \n")) {
        const int length = (int)strcspn(text, " \n");
        if (column > 0) putchar(column + 1 + length > LINE_WIDTH ? '\n' : ' ');
        column = column == 0 || column + 1 + length > LINE_WIDTH ? length : column + 1 + length;
        printf("%.*s", length, text);
        text += length;
    }
    putchar('\n');
}

static swm_status describe_stage(const char *name, swm_error *error) {
    for (int i = 0; swm_stage(i); i++) {
        const swm_stage_info *stage = swm_stage(i);
        if (strcmp(stage->name, name) != 0) continue;
        printf("%s\n\n%s\n\n", stage->usage, stage->summary);
        print_wrapped(stage->help);
        return SWM_OK;
    }
    return bad_call(error, "there is no stage '%s'; sweepmill stages lists them", name);
}

swm_status stages_command(const arguments *call, swm_error *error) {
    if (call->operands.count > 1) return bad_call(error, "stages takes one name at most");
    if (call->operands.count == 1) return describe_stage(call->operands.words[0], error);
    for (int i = 0; swm_stage(i); i++)
        printf("%s\n    %s\n", swm_stage(i)->usage, swm_stage(i)->summary);
    return SWM_OK;
}

swm_status devices_command(const arguments *call, swm_error *error) {
    char text[16384];
    if (call->operands.count > 0) return bad_call(error, "devices takes no arguments");
    swm_describe_devices(text, sizeof text);
    print_lines(text);
    return SWM_OK;
}
