/* Sums every two neighbouring records of 16-bit samples into floats. */
#include <sweepmill.h>

#include <stdio.h>

enum { RECORDS = 6, SAMPLES = 4 };

int main(void) {
    int16_t records[RECORDS][SAMPLES];
    float sums[RECORDS / 2][SAMPLES];
    for (int r = 0; r < RECORDS; r++)
        for (int s = 0; s < SAMPLES; s++) records[r][s] = (int16_t)(10 * r + s);

    const swm_layout layout = swm_layout_dense(SWM_I16, RECORDS, SAMPLES);
    swm_buffer output = {.data = sums, .place = SWM_HOST, .capacity = RECORDS / 2};
    swm_plan *plan = NULL;
    swm_error error;
    if (swm_plan_create("accumulate(2) | cast(f32)", &layout, NULL, &plan, &error) != SWM_OK ||
        swm_run(plan, records, &output, NULL, &error) != SWM_OK) {
        fprintf(stderr, "%s\n", error.message);
        swm_plan_destroy(plan);
        return 1;
    }
    for (int r = 0; r < output.records; r++)
        printf("%g %g %g %g\n", sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
    swm_plan_destroy(plan);
    return 0;
}
