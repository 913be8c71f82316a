/* An entry is the image, and then a hash of it that starts from the key, so that an entry that is
 * torn, damaged or under another's name is passed over. */
#include "cuda/runtime/cache.h"

#include "system/memory.h"

#include <string.h>

enum { LARGEST_ENTRY = 256 << 20 };

swm_hash swm_hash_bytes(swm_hash hash, const void *data, size_t size) {
    const swm_hash prime = ((swm_hash)1 << 88) + 0x13b;
    hash ^= (swm_hash)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)data)[i]) * prime;
    return hash;
}

swm_hash swm_hash_text(swm_hash hash, const char *text) {
    return swm_hash_bytes(hash, text, strlen(text) + 1);
}

void swm_add_entry_name(swm_text *path, swm_hash key, const char *suffix) {
    swm_text_add(path, "/%016llx%016llx%s", (unsigned long long)(key >> 64),
                 (unsigned long long)key, suffix);
}

bool swm_cache_folder(swm_text *path) {
    for (const swm_place_rule *place = swm_system.caches; place->key; place++) {
        const char *root = swm_variable(place->key);
        if (!root) continue;
        swm_text_add(path, "%s%s", root, place->below);
        if (!path->failed) swm_use_slashes(path->chars);
        return true;
    }
    return false;
}

static bool find_entry(swm_hash key, swm_text *path) {
    if (!swm_cache_folder(path)) return false;
    swm_add_entry_name(path, key, ".kernel");
    return !path->failed;
}

static bool is_sound(swm_hash key, const swm_bytes *entry) {
    if (entry->size <= sizeof(swm_hash)) return false;
    const size_t size = entry->size - sizeof(swm_hash);
    const swm_hash seal = swm_hash_bytes(key, entry->data, size);
    return memcmp(entry->data + size, &seal, sizeof seal) == 0;
}

bool swm_cache_read(swm_hash key, swm_bytes *image) {
    swm_text path = {0};
    swm_bytes entry = {0};
    const bool is_hit = find_entry(key, &path) &&
                        swm_file_read(path.chars, LARGEST_ENTRY, &entry) && is_sound(key, &entry);
    swm_free(path.chars);
    if (is_hit)
        *image = (swm_bytes){entry.data, entry.size - sizeof(swm_hash)};
    else
        swm_free(entry.data);
    return is_hit;
}

void swm_cache_write(swm_hash key, const swm_bytes *image) {
    const swm_hash seal = swm_hash_bytes(key, image->data, image->size);
    const size_t size = image->size + sizeof seal;
    swm_text path = {0};
    char *entry = swm_allocate((int64_t)size);
    if (entry && find_entry(key, &path)) {
        memcpy(entry, image->data, image->size);
        memcpy(entry + image->size, &seal, sizeof seal);
        (void)swm_file_write(path.chars, entry, size);
    }
    swm_free(entry);
    swm_free(path.chars);
}
