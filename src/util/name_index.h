/* Finds things by name. */
#ifndef GPUAUDIT_UTIL_NAME_INDEX_H
#define GPUAUDIT_UTIL_NAME_INDEX_H

#include "util/list.h"

struct index_entry {
    const char *name;
    size_t place;
};

struct name_index {
    struct index_entry *at;
    size_t count;
    size_t room;
};

void name_index_add(struct pool *pool, struct name_index *index, const char *name, size_t place);
/* By name, and then by place. The two below need that. */
void name_index_sort(struct name_index *index);
/* The first entry of that name, or NULL. All of one name give the same, so it can stand for it. */
const struct index_entry *name_index_find(const struct name_index *index, const char *name);
/* Likewise, but NULL too if several have the name. */
const struct index_entry *name_index_find_sole(const struct name_index *index, const char *name);

#endif
