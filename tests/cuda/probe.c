/* Runs a kernel of the test's own through the CUDA back end's host side.
 *
 *   probe SOURCE [SHARED_BYTES [fork]]
 *
 * SOURCE defines the kernel `probe`, whose one argument points to a word for each thread of
 * 2 blocks of 64. The words start as their indices, and are printed afterwards. */
#include "base/error.h"
#include "cuda/cuda.h"
#include "cuda/runtime/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 2, THREADS = 64, WORDS = BLOCKS * THREADS, BYTES = WORDS * sizeof(u32) };

typedef struct probe {
    swm_backend backend;
    swm_launch launch;
    swm_queue queue;
    swm_event *event;
    void *pinned, *words;
} probe;

static swm_status prepare(probe *run, const char *source, swm_error *error) {
    const swm_transport *transport = &swm_cuda_transport;
    swm_module *module = NULL;
    int resident = 0;
    SWM_TRY(swm_cuda_backend(0, 1, &run->backend, error));
    SWM_TRY(swm_module_load(run->backend.gpu, "generated.cuh", source, &module, error));
    SWM_TRY(swm_module_function(run->backend.gpu, module, "probe", THREADS,
                                run->launch.shared_bytes, &run->launch.function, &resident, error));
    SWM_TRY(transport->create_queue(&run->backend, &run->queue, error));
    SWM_TRY(transport->create_event(&run->backend, &run->event, error));
    SWM_TRY(transport->allocate(&run->backend, SWM_PINNED, BYTES, &run->pinned, error));
    return transport->borrow(&run->backend, BYTES, run->queue, &run->words, error);
}

static swm_status execute(probe *run, swm_error *error) {
    const swm_transport *transport = &swm_cuda_transport;
    u32 *words = run->pinned;
    for (u32 i = 0; i < WORDS; i++) words[i] = i;
    run->launch.arguments = &run->words;
    SWM_TRY(transport->copy(&run->backend, run->words, words, BYTES, run->queue, error));
    SWM_TRY(swm_gpu_launch(run->backend.gpu, &run->launch, run->queue, error));
    SWM_TRY(transport->record(&run->backend, run->event, run->queue, error));
    SWM_TRY(transport->follow(&run->backend, NULL, run->event, error));
    SWM_TRY(transport->copy(&run->backend, words, run->words, BYTES, NULL, error));
    SWM_TRY(transport->wait_for_queue(&run->backend, NULL, error));
    for (int i = 0; i < WORDS; i++) printf("%u\n", words[i]);
    return SWM_OK;
}

static void release(probe *run) {
    const swm_transport *transport = &swm_cuda_transport;
    transport->free(&run->backend, SWM_PINNED, run->pinned);
    transport->give_back(&run->backend, run->words, run->queue);
    transport->destroy_event(&run->backend, run->event);
    transport->destroy_queue(&run->backend, run->queue);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    const int shared_bytes = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    probe run = {.launch = {.blocks = BLOCKS, .threads = THREADS, .shared_bytes = shared_bytes}};
    swm_error error;
    swm_status status = prepare(&run, argv[1], &error);
    if (argc > 3 && fork() > 0) {
        int child = 0;
        wait(&child);
        return WIFEXITED(child) ? WEXITSTATUS(child) : 3;
    }
    if (status == SWM_OK) status = execute(&run, &error);
    release(&run);
    if (status != SWM_OK) fprintf(stderr, "%s\n", error.message);
    return status != SWM_OK;
}
