/* Groups entries by key: the compressed rows that say which bonds or terms an atom is in. */
#ifndef TERN_CORE_ADJACENCY_H
#define TERN_CORE_ADJACENCY_H

#include <tern/core.h>

/* Afterwards entries[first[k]] up to entries[first[k + 1]] are the places, ascending, at which
 * `keys` holds k. `first` has key_count + 1 zeroed elements and `entries` has `count`. */
void tern_group_by_key(size_t count, const int32_t *keys, size_t key_count, int32_t *first,
                       int32_t *entries);

#endif
