/* Compiled kernels on disk. Any trouble with the cache only means that a kernel is compiled. */
#ifndef SWM_CUDA_CACHE_H
#define SWM_CUDA_CACHE_H

#include "base/files.h"
#include "base/text.h"

/* 128 bits of FNV-1a, which guard against accident: the cache is its user's own. */
typedef unsigned __int128 swm_hash;

/* Continues `hash`, which starts as 0. */
swm_hash swm_hash_bytes(swm_hash hash, const void *data, size_t size);
swm_hash swm_hash_text(swm_hash hash, const char *text);

/* Adds "/", the key in hexadecimal, and `suffix`. */
void swm_add_entry_name(swm_text *path, swm_hash key, const char *suffix);

/* False if this user has no place for a cache. */
bool swm_cache_folder(swm_text *path);

bool swm_cache_read(swm_hash key, swm_bytes *image);
void swm_cache_write(swm_hash key, const swm_bytes *image);

#endif
