#include "fileio/ndx.h"

#include <stdlib.h>

#include "core/inline.h"
#include "fileio/cursor.h"
#include "fileio/table.h"

static tern_status begin_group(tern_pool *pool, tern_cursor *c, char *text, index_group group,
                               index_file *file)
{
    char *end = strchr(text, ']');
    if (end)
        *end = '\0';
    group.name = tern_text_word(&text);
    if (!end || !group.name)
        return tern_cursor_fail(c, TERN_ERR_FORMAT, "should have a name in brackets in line %d",
                                group.line);
    file->groups = tern_array_extend(pool, file->groups, file->count, sizeof group);
    TERN_TRY(pool->status);
    file->groups[file->count++] = group;
    return TERN_OK;
}

tern_status tern_ndx_read(tern_pool *pool, const char *path, index_file *out)
{
    tern_cursor c = {.ctx = pool->ctx, .path = path};
    index_file file = *out = (index_file){0};
    char *rest = NULL;
    TERN_TRY(tern_text_read(pool, path, "index", UINT64_MAX, 1 << 30, &rest));
    int32_t *next = tern_pool_host(pool, strlen(rest) / 2 + 1, sizeof *next), number = 0;
    TERN_TRY(pool->status);
    for (char *line; (line = tern_text_line(&rest));) {
        number++;
        line[strcspn(line, ";")] = '\0';
        line += tern_text_blanks(line);
        if (*line == '[') {
            TERN_TRY(begin_group(pool, &c, line + 1, (index_group){NULL, 0, next, number}, &file));
            continue;
        }
        for (char *word, *end; (word = tern_text_word(&line));) {
            const long atom = strtol(word, &end, 10);
            if (*end || atom < 0 || atom > INT32_MAX || file.count == 0)
                return tern_cursor_fail(&c, TERN_ERR_FORMAT, "has '%.60s' in line %d, which is %s",
                                        word, number,
                                        file.count ? "not an atom" : "not a name in brackets");
            *next++ = (int32_t)atom - 1;
            file.groups[file.count - 1].count++;
        }
    }
    *out = file;
    return TERN_OK;
}
