/* The kernels' source files, which the build embeds. */
#ifndef SWM_CUDA_SOURCES_H
#define SWM_CUDA_SOURCES_H

typedef struct swm_source {
    const char *name; /* the path below src/ */
    const char *text;
} swm_source;

extern const swm_source swm_sources[];
extern const int swm_source_count;
/* Changes whenever any of them does. */
extern const char swm_sources_digest[];

#endif
