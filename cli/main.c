#include "bench.h"
#include "commands.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_WRONG_CALL };

static const char usage[] =
    "Sweepmill reduces records of samples at memory speed, on NVIDIA GPUs and on CPUs.\n"
    "\n"
    "Usage:\n"
    "  sweepmill run PIPELINE INPUT... [-o [NAME=]FILE]... [options]\n"
    "  sweepmill explain PIPELINE INPUT... [options]   shapes, passes, device, memory\n"
    "  sweepmill info INPUT... [options]               what a file holds\n"
    "  sweepmill stages [NAME]                         what pipelines are made of\n"
    "  sweepmill devices                               the CPU and the GPUs\n"
    "  sweepmill bench [WORKLOAD...]                   speed on this machine\n"
    "  sweepmill --version\n";

static const char examples[] =
    "\n"
    "A pipeline is a chain of stages and formulas, joined by |. A formula has + - * /,\n"
    "comparisons, numbers, vectors, stages, and x, which is the data at that place.\n"
    "\n"
    "Several inputs are one stream, and - is standard input or output. With no -o,\n"
    "results are printed as CSV. A file's missing values are skipped, and its scale and\n"
    "offset are applied.\n"
    "\n"
    "Examples:\n"
    "  sweepmill run 'accumulate(2) | cast(f32)' in.dat --type i16 --samples 45000 -o out.npy\n"
    "  sweepmill run 'power | movsum(16, records) | db' sweeps.h5 -o waterfall.png\n"
    "  sweepmill run 'bandpass(300Hz, 3kHz, time)' speech.wav -o band.wav\n"
    "  sweepmill run 'x - movmean(51, samples, reflect) | max(samples)' in.npy\n"
    "  sweepmill run '-x | peaks(50)' pulses.npy -o events.csv\n"
    "  sweepmill run '{ a: max(records), b: max(samples) }' map.npy -o a=a.csv -o b=b.csv\n";

static swm_status help_command(const arguments *call, swm_error *error) {
    (void)call, (void)error;
    printf("%s\nOptions:\n", usage);
    print_options();
    fputs(examples, stdout);
    return SWM_OK;
}

static swm_status version_command(const arguments *call, swm_error *error) {
    (void)call, (void)error;
    char formats[256];
    describe_formats(formats, sizeof formats);
    printf("sweepmill %s\n%s\n", swm_version(), formats);
    return SWM_OK;
}

static const struct {
    const char *name;
    command_function *function;
    bool takes_pipeline;
} commands[] = {
    {"run", run_command, true},
    {"explain", explain_command, true},
    {"info", info_command, false},
    {"stages", stages_command, false},
    {"devices", devices_command, false},
    {"help", help_command, false},
    {"--help", help_command, false},
    {"-h", help_command, false},
    {"--version", version_command, false},
};

static swm_status dispatch(int argc, char **argv, swm_error *error) {
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(commands[i].name, argv[0]) != 0) continue;
        arguments call;
        swm_status status =
            parse_arguments(argc - 1, argv + 1, commands[i].takes_pipeline, &call, error);
        if (status == SWM_OK)
            status = (call.help ? help_command : commands[i].function)(&call, error);
        free_arguments(&call);
        if (status == SWM_OK && (fflush(stdout) != 0 || ferror(stdout)))
            return blame("standard output", system_failure(error), error);
        return status;
    }
    return bad_call(error,
                    "there is no command '%s'; the commands are run, explain, info, stages, "
                    "devices and bench",
                    argv[0]);
}

int main(int argc, char **argv) {
    argv = swm_begin_program(&argc, argv);
    if (!argv) {
        say("out of memory");
        return EXIT_FAILED;
    }
    if (argc < 2) {
        fprintf(stderr, "%s  sweepmill --help\n", usage);
        return EXIT_WRONG_CALL;
    }
    if (strcmp(argv[1], "bench") == 0) return bench_command(argc - 1, argv + 1);
    swm_error error;
    const swm_status status = dispatch(argc - 1, argv + 1, &error);
    if (status == SWM_OK) return EXIT_DONE;
    say("%s", error.message);
    const bool wrong_call =
        status == SWM_ERROR_ARGUMENT || status == SWM_ERROR_PIPELINE || status == SWM_ERROR_BUDGET;
    return wrong_call ? EXIT_WRONG_CALL : EXIT_FAILED;
}
