/* An input is a kernel's image, whose first bytes also say how to damage its entry. A sound entry
 * gives the image back, and no other file is taken for one. */
#include "fuzzer.h"

#include "cuda/runtime/cache.h"
#include "system/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SETTINGS = 4, KEY = 77 };

int64_t fuzz_accepted;

static char folder[] = "/tmp/fuzz-cache-XXXXXX";
static swm_text path;

static void remove_cache(void) {
    unlink(path.chars);
    rmdir(folder);
}

static void make_cache(void) {
    assert(mkdtemp(folder) && setenv("SWEEPMILL_CACHE", folder, 1) == 0);
    assert(swm_cache_folder(&path) && atexit(remove_cache) == 0);
    swm_add_entry_name(&path, KEY, ".kernel");
}

static bool are_equal(swm_bytes x, swm_bytes y) {
    return x.size == y.size && memcmp(x.data, y.data, x.size) == 0;
}

static swm_bytes entry_of(swm_bytes image) {
    swm_bytes entry;
    unlink(path.chars);
    swm_cache_write(KEY, &image);
    assert(swm_file_read(path.chars, SIZE_MAX, &entry));
    return entry;
}

static void check_entry(swm_bytes entry, swm_bytes sound, swm_bytes image) {
    unlink(path.chars); /* replacing it would wait for the disk */
    assert(swm_file_write(path.chars, entry.data, entry.size));
    swm_bytes found = {0};
    const bool is_hit = swm_cache_read(KEY, &found);
    assert(!are_equal(entry, sound) || (is_hit && are_equal(found, image)));
    /* A fuzzer can learn a seal from the comparison, and so make another image's sound entry. */
    if (is_hit) {
        const swm_bytes written = entry_of(found);
        assert(are_equal(written, entry));
        swm_free(written.data);
    }
    swm_free(found.data);
    fuzz_accepted += is_hit;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= SETTINGS) return 0;
    if (!path.chars) make_cache();
    const swm_bytes image = {(char *)data + SETTINGS, size - SETTINGS};
    const swm_bytes sound = entry_of(image);
    check_entry(sound, sound, image);
    check_entry(image, sound, image);

    swm_bytes damaged = {calloc(1, sound.size + UINT8_MAX), sound.size};
    assert(damaged.data);
    memcpy(damaged.data, sound.data, sound.size);
    ((uint8_t *)damaged.data)[sound.size - 1 - (size_t)data[0] * data[1] % sound.size] ^= data[2];
    if (data[3] % 2) damaged.size = (sound.size + data[3]) % (sound.size + UINT8_MAX / 2);
    check_entry(damaged, sound, image);
    free(damaged.data);
    swm_free(sound.data);
    return 0;
}

size_t fuzz_example(uint8_t input[FUZZ_EXAMPLE_BYTES], unsigned *seed) {
    (void)input;
    return (size_t)rand_r(seed) % FUZZ_EXAMPLE_BYTES;
}
