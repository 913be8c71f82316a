#ifndef SWEEPMILL_CLI_BENCH_H
#define SWEEPMILL_CLI_BENCH_H

/* `sweepmill bench`, whose own name is argv[0]. Returns the exit status. */
int bench_command(int argc, char **argv);

#endif
