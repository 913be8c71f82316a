#include "bench.h"

#include "arguments.h"
#include "arrays.h"
#include "bench_timing.h"
#include "bench_trial.h"
#include "report.h"
#include "system/threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage:\n"
    "  sweepmill bench [WORKLOAD...] [--device D] [--threads N] [--memory SIZE]\n"
    "  sweepmill bench [WORKLOAD...] [--device D] --list\n"
    "  sweepmill bench --pipeline TEXT --type T --records N --samples N [--device D]\n"
    "                  [--channels C] [--planar] [--offset B] [--header B] [--footer B]\n"
    "                  [--array NAME=FILE] [--nodata VALUE]\n"
    "\n"
    "Checks each case's result on random data, and then times it. A rate counts input\n"
    "and output bytes, and its share is of a large plain copy on the same device.\n"
    "The device is the first GPU if there is one. `spectra`, `recurrences`, `floors`,\n"
    "`missing`, `sweep` and `length` run only when named, and the last three take\n"
    "--pipeline. --list prints the cases and their targets, with tabs between the fields,\n"
    "and runs nothing.\n"
    "\n"
    "With --nodata, a tenth of the values are missing. Unless --array binds them, @h and\n"
    "@w are complex weights for a record, @dark real ones, @k rising positions in it, and\n"
    "@taps 1,024 real taps; @taps64 and @taps255 have fewer.\n"
    "\n"
    "A GPU is checked against the CPU. The CPU is checked against its unfused plan, and\n"
    "against plain loops if they know the pipeline, as they know those of the workloads.\n"
    "\n"
    "The workloads are";

typedef struct request {
    arguments common;
    const char *pipeline, *records;
    bool only_lists;
} request;

typedef struct table {
    bench shared;
    trial *trials;
    int count;
    double yardsticks[OF_ANCHOR + 1];
    int failed, weakly_checked, targets, met;
} table;

/* Takes an option that only this command has out of `words`, and gives its value. */
static const char *take_option(char **words, const char *name) {
    const size_t length = strlen(name);
    for (char **word = words; *word; word++) {
        if (strncmp(*word, name, length) != 0) continue;
        const bool is_joined = (*word)[length] == '=';
        if (!is_joined && (*word)[length]) continue;
        const char *value = is_joined ? *word + length + 1 : word[1] ? word[1] : "";
        const int taken = is_joined || !word[1] ? 1 : 2;
        while ((word[0] = word[taken])) word++;
        return value;
    }
    return NULL;
}

static bool take_flag(char **words, const char *name) {
    while (*words && strcmp(*words, name) != 0) words++;
    if (!*words) return false;
    while ((words[0] = words[1])) words++;
    return true;
}

static swm_status add_own_case(case_list *list, const request *call, swm_error *error) {
    const read_options *reading = &call->common.reading;
    char *end = NULL;
    const int64_t records = call->records ? strtoll(call->records, &end, 10) : 0;
    if (!call->pipeline || !reading->raw || records < 1 || *end)
        return bad_call(error, "a case of your own needs --pipeline, --type, --samples and "
                               "--records, a whole number from 1 up");
    if (reading->form) return bad_call(error, "bench takes only the types that pipelines have");
    const nodata_option *nodata = &reading->nodata;
    const bench_case own = {"own",
                            call->pipeline,
                            reading->type,
                            records,
                            .samples = reading->samples,
                            .has_nodata = nodata->is_given && !nodata->is_none,
                            .nodata = (double)nodata->code};
    return add_case(list, own, error);
}

static swm_status list_cases(case_list *list, const request *call, bool on_gpu, swm_error *error) {
    const word_list *names = &call->common.operands;
    if (call->records || call->common.reading.raw || (call->pipeline && !names->count))
        TRY(add_own_case(list, call, error));
    else if (names->count < 1)
        return add_workload(list, NULL, NULL, on_gpu, error);
    for (int i = 0; i < names->count; i++)
        TRY(add_workload(list, names->words[i], call->pipeline, on_gpu, error));
    return SWM_OK;
}

static bench share_resources(const arguments *call) {
    swm_options options = call->planning;
    if (options.device == SWM_DEVICE_AUTO) options.device = swm_gpu_count() ? 0 : SWM_DEVICE_CPU;
    if (!options.threads) options.threads = swm_core_count();
    return (bench){.options = options,
                   .framing = call->reading.framing,
                   .offset = call->reading.offset,
                   .expected = {.device = SWM_DEVICE_CPU, .place = SWM_HOST},
                   .host_results = {.device = SWM_DEVICE_CPU, .place = SWM_HOST},
                   .gpu_results = {.device = options.device, .place = SWM_ON_GPU},
                   .pinned_input = {.device = options.device, .place = SWM_PINNED}};
}

static void plan_one(void *context, int64_t index) {
    table *all = context;
    all->trials[index].error.status = plan_trial(&all->shared, &all->trials[index]);
}

/* Plans side by side, since on a GPU each may have to compile. */
static swm_status plan_all(table *all, const case_list *list, swm_error *error) {
    all->trials = calloc((size_t)list->count + 1, sizeof *all->trials);
    if (!all->trials) return no_memory(error);
    for (; all->count < list->count; all->count++)
        all->trials[all->count].what = list->cases[all->count];
    run_in_parallel(all->shared.options.threads, all->count, plan_one, all);
    bool is_any_planned = false;
    for (const trial *each = all->trials; each < all->trials + all->count; each++) {
        int64_t *wanted = &all->shared.supplies[supply_kind(&each->what)].wanted_bytes;
        *wanted = greatest(*wanted, each->pitch * each->copies);
        is_any_planned |= each->plan != NULL;
    }
    if (is_any_planned) return SWM_OK;
    *error = all->trials[0].error;
    return error->status;
}

static swm_status print_heading(table *all, swm_error *error) {
    const swm_options *options = &all->shared.options;
    bool needs_link = false;
    for (int i = 0; i < all->count; i++) needs_link |= all->trials[i].what.yardstick == OF_LINK;
    TRY(measure_copy(options->device, options->threads, &all->yardsticks[OF_COPY], error));
    if (needs_link) TRY(measure_link(options->device, &all->yardsticks[OF_LINK], error));
    if (options->device == SWM_DEVICE_CPU)
        printf("cpu, %d thread%s", options->threads, plural(options->threads));
    else
        printf("cuda:%d", options->device);
    printf(": copy %.1f GB/s", all->yardsticks[OF_COPY] / 1e9);
    if (needs_link) printf(", link %.1f GB/s", all->yardsticks[OF_LINK] / 1e9);
    printf("\n\n| Workload | Pipeline | Input | ms | GB/s | Share | Target |\n"
           "|---|---|---|--:|--:|--:|--:|\n");
    return SWM_OK;
}

static void print_case(const bench_case *what) {
    static const char *const routes[] = {"", ", pinned", ", pageable", ", cpu", ", auto"};
    printf("| %s | `", what->workload);
    for (const char *c = what->pipeline; *c; c++) {
        if (*c == '|') putchar('\\');
        putchar(*c == '\n' ? ' ' : *c);
    }
    printf("` | %s %" PRId64, swm_type_name(what->type), what->records);
    if (what->channels) printf(" x %" PRId64, what->channels);
    printf(" x %" PRId64 "%s", what->samples, routes[what->route]);
    if (what->has_nodata) printf(", a tenth missing");
    if (what->threads) printf(", %d thread%s", what->threads, plural(what->threads));
    if (what->memory) printf(", in %" PRId64 "M", what->memory / MEBIBYTE);
}

static void print_result(table *all, const trial *done) {
    static const char *const yardsticks[] = {"", " of link", " of the plain row"};
    const bench_case *what = &done->what;
    const double rate = done->moved_bytes / done->seconds;
    const double share = 100 * rate / all->yardsticks[what->yardstick];
    printf(" | %.4g | %.1f | ", done->seconds * 1e3, rate / 1e9);
    if (what->target > 0 || what->route == RESIDENT)
        printf("%.1f%%%s", share, yardsticks[what->yardstick]);
    if (what->target == 0) {
        all->yardsticks[OF_ANCHOR] = rate;
        printf(" | |\n");
        return;
    }
    all->targets++;
    all->met += share >= what->target;
    printf(" | %g%%%s |\n", what->target, share >= what->target ? "" : " missed");
}

static void run_row(table *all, trial *each) {
    swm_status status = each->error.status;
    if (each->what.is_swept && status == SWM_ERROR_PIPELINE) return;
    if (status == SWM_OK) status = run_trial(&all->shared, each);
    print_case(&each->what);
    if (status == SWM_OK)
        print_result(all, each);
    else
        printf(" | failed | | | |\n");
    fflush(stdout);
    if (status != SWM_OK) say("%s", each->error.message);
    all->failed += status != SWM_OK;
    all->weakly_checked += status == SWM_OK && each->lacks_reference;
}

static swm_status run_table(table *all, const case_list *list, swm_error *error) {
    TRY(plan_all(all, list, error));
    TRY(print_heading(all, error));
    for (trial *each = all->trials; each < all->trials + all->count; each++) {
        run_row(all, each);
        swm_plan_destroy(each->plan);
        each->plan = NULL;
    }
    if (all->targets)
        printf("\n%d of %d target%s met.\n", all->met, all->targets, plural(all->targets));
    if (all->weakly_checked)
        say("%d case%s checked only against the unfused plan, which may use the same kernels",
            all->weakly_checked, all->weakly_checked == 1 ? " was" : "s were");
    if (all->failed) return bad_file(error, "%d case%s failed", all->failed, plural(all->failed));
    return SWM_OK;
}

static void free_table(table *all) {
    for (int i = 0; i < all->count; i++) swm_plan_destroy(all->trials[i].plan);
    free(all->trials);
    for (int i = 0; i < SUPPLY_KINDS; i++) free_supply(&all->shared.supplies[i]);
    free_room(&all->shared.expected);
    free_room(&all->shared.host_results);
    free_room(&all->shared.gpu_results);
    free_room(&all->shared.pinned_input);
}

static swm_status serve(const request *call, swm_error *error) {
    if (call->common.help) {
        printf("%s\n  %s\n", usage, workload_names);
        return SWM_OK;
    }
    table all = {.shared = share_resources(&call->common)};
    case_list list = {0};
    swm_status status = load_arrays(&call->common.arrays, &all.shared.options, error);
    if (status == SWM_OK)
        status = list_cases(&list, call, all.shared.options.device != SWM_DEVICE_CPU, error);
    if (status == SWM_OK && call->only_lists) print_cases(&list);
    if (status == SWM_OK && !call->only_lists) status = run_table(&all, &list, error);
    free(list.cases);
    free_table(&all);
    free_arrays(&all.shared.options);
    return status;
}

int bench_command(int argc, char **argv) {
    request call;
    call.pipeline = take_option(argv + 1, "--pipeline");
    call.records = take_option(argv + 1, "--records");
    call.only_lists = take_flag(argv + 1, "--list");
    swm_error error;
    swm_status status = parse_arguments(argc - 1, argv + 1, false, &call.common, &error);
    if (status == SWM_OK) status = serve(&call, &error);
    free_arguments(&call.common);
    if (status == SWM_OK) return 0;
    say("%s", error.message);
    return status == SWM_ERROR_ARGUMENT || status == SWM_ERROR_PIPELINE ? 2 : 1;
}
