#include "core/adjacency.h"

void tern_group_by_key(size_t count, const int32_t *keys, size_t key_count, int32_t *first,
                       int32_t *entries)
{
    for (size_t i = 0; i < count; i++)
        first[keys[i]]++;
    for (size_t k = 0; k < key_count; k++)
        first[k + 1] += first[k];
    for (size_t i = count; i-- > 0;)
        entries[--first[keys[i]]] = (int32_t)i;
}
