#ifndef SWM_CUDA_GENERATE_H
#define SWM_CUDA_GENERATE_H

#include "base/text.h"
#include "cuda/scans.h"
#include "cuda/tiling.h"
#include "cuda/transforms.h"

/* Writes the header that makes kernels/pass.cu carry out this pass. It holds only integers and
 * names from the library's own tables, never the user's text. */
void swm_generate_pass(const swm_pass *pass, const swm_access *access, const swm_tiling *tiling,
                       swm_text *text);
/* The same for kernels/legs.cu. */
void swm_generate_legs(const swm_pass *pass, const swm_access *access, const swm_legs *legs,
                       swm_text *text);
/* And for kernels/scans.cu. */
void swm_generate_scan(const swm_pass *pass, const swm_access *access,
                       const swm_scan_tiling *tiling, swm_text *text);

#endif
