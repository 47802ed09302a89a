#include "util/name_index.h"

#include "util/sort.h"

#include <stdlib.h>
#include <string.h>

void name_index_add(struct pool *pool, struct name_index *index, const char *name, size_t place)
{
    struct index_entry *entry = LIST_PUSH(pool, index);
    if (entry)
        *entry = (struct index_entry){name, place};
}

static int compare_entries(const void *left, const void *right)
{
    const struct index_entry *a = left;
    const struct index_entry *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

void name_index_sort(struct name_index *index)
{
    if (index->count)
        qsort(index->at, index->count, sizeof *index->at, compare_entries);
}

static bool is_before(const void *item, const void *name)
{
    const struct index_entry *entry = item;
    return strcmp(entry->name, name) < 0;
}

const struct index_entry *name_index_find(const struct name_index *index, const char *name)
{
    const size_t low =
        sort_count_leading(index->at, index->count, sizeof *index->at, is_before, name);
    return low < index->count && !strcmp(index->at[low].name, name) ? &index->at[low] : NULL;
}

const struct index_entry *name_index_find_sole(const struct name_index *index, const char *name)
{
    const struct index_entry *entry = name_index_find(index, name);
    return entry && entry + 1 < index->at + index->count && !strcmp(entry[1].name, name) ? NULL
                                                                                         : entry;
}
