/* A user's program, in the part of C that is C++ too. */
#include <sweepmill.h>

#include <stdio.h>

int main(void) {
    const int16_t input[4][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
    float sums[2][2];
    const swm_layout layout = swm_layout_dense(SWM_I16, 4, 2);
    const swm_options options = SWM_OPTIONS_INIT;
    swm_buffer output = {sums, SWM_HOST, 2, 0};
    swm_plan *plan = NULL;
    swm_error error;
    if (swm_plan_create("accumulate(2) | cast(f32)", &layout, &options, &plan, &error) != SWM_OK ||
        swm_run(plan, input, &output, NULL, &error) != SWM_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    swm_plan_destroy(plan);
    printf("%g %g %g %g\n", sums[0][0], sums[0][1], sums[1][0], sums[1][1]);
    return 0;
}
