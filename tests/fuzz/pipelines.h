#ifndef TESTS_FUZZ_PIPELINES_H
#define TESTS_FUZZ_PIPELINES_H

/* Writes a random pipeline of under 2,000 bytes, and gives its end. */
char *write_pipeline(char *text, unsigned *seed);
/* The same, of formulas whose sides lag behind each other. */
char *write_joins(char *text, unsigned *seed);

#endif
