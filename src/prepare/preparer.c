/* Messages, memory and dictionaries. */
#include "prepare/preparer.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_ALIKE = 3, SPARE_SIZE = 1 << 16 };

void tern_report(preparer *p, tern_status status, const char *format, ...)
{
    const bool is_counted = status == TERN_OK && p->at.path != p->sources.settings;
    const int32_t alike = is_counted ? look_up_word(&p->note_counts, format) + 1 : 0;
    if (!is_ok(p) || alike == MAX_ALIKE)
        return;
    if (is_counted)
        enter_word(p, &p->note_counts, format, alike);
    char line[1000], number[32] = "";
    if (p->at.line > 0)
        snprintf(number, sizeof number, ", line %d", p->at.line);
    const int used = snprintf(line, sizeof line, "%.500s%s: ", p->at.path, number);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line + used, sizeof line - (size_t)used, format, values);
    va_end(values);
    for (char *letter = line; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == 0x7f)
            *letter = '?';
    if (status != TERN_OK)
        p->status = tern_fail(p->pool->ctx, status, "%s", line);
    else
        tern_text_add(&p->notes, "%s%s\n", line,
                      alike + 1 == MAX_ALIKE ? " (any more like this are left out)" : "");
}

void *tern_allocate(preparer *p, tern_pool *pool, size_t count, size_t size)
{
    void *memory = is_ok(p) ? tern_pool_host(pool, count, size) : NULL;
    return is_ok(p) ? memory : NULL;
}

char *tern_copy_bytes(preparer *p, const void *bytes, size_t size)
{
    if (size >= p->spare_size) {
        p->spare = SCRATCH(p, char, size + SPARE_SIZE);
        p->spare_size = p->spare ? size + SPARE_SIZE : 0;
    }
    if (!p->spare || !is_ok(p))
        return NULL;
    char *copy = memcpy(p->spare, bytes, size);
    p->spare += size + 1, p->spare_size -= size + 1;
    return copy;
}

const char *tern_intern(preparer *p, const char *name)
{
    const int32_t known = look_up_word(&p->name_numbers, name);
    if (known >= 0)
        return p->names[known];
    size_t count = p->name_numbers.count;
    char *copy = KEPT(p, char, strlen(name) + 1);
    if (!copy)
        return "";
    APPEND(p, p->names, count, memcpy(copy, name, strlen(name) + 1));
    enter_word(p, &p->name_numbers, name, (int32_t)count - 1);
    return copy;
}

struct dictionary_slot {
    const char *key;
    size_t size;
    uint32_t hash;
    int32_t number;
};

static uint32_t hash_of(const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t k = 0; k < size; k++)
        hash = (hash ^ bytes[k]) * 0x100000001b3u;
    return (uint32_t)(hash ^ hash >> 32);
}

/* The key's slot, or the empty one that it would take. */
static struct dictionary_slot *probe(const dictionary *d, const void *key, size_t size,
                                     uint32_t hash)
{
    for (size_t k = hash;; k++) {
        struct dictionary_slot *slot = &d->slots[k & (d->capacity - 1)];
        if (!slot->key ||
            (slot->hash == hash && slot->size == size && memcmp(slot->key, key, size) == 0))
            return slot;
    }
}

int32_t tern_look_up(const dictionary *d, const void *key, size_t size)
{
    const struct dictionary_slot *slot = d->count ? probe(d, key, size, hash_of(key, size)) : NULL;
    return slot && slot->key ? slot->number : -1;
}

void tern_enter(preparer *p, dictionary *d, const void *key, size_t size, int32_t number)
{
    if (2 * d->count >= d->capacity) {
        const size_t capacity = d->capacity ? 2 * d->capacity : 16;
        const dictionary larger = {SCRATCH(p, struct dictionary_slot, capacity), d->count,
                                   capacity};
        if (!larger.slots)
            return;
        for (size_t k = 0; k < d->capacity; k++)
            if (d->slots[k].key)
                *probe(&larger, d->slots[k].key, d->slots[k].size, d->slots[k].hash) = d->slots[k];
        *d = larger;
    }
    const uint32_t hash = hash_of(key, size);
    struct dictionary_slot *slot = probe(d, key, size, hash);
    const char *kept = slot->key ? slot->key : tern_copy_bytes(p, key, size);
    if (!kept || !is_ok(p))
        return;
    d->count += !slot->key;
    *slot = (struct dictionary_slot){kept, size, hash, number};
}
