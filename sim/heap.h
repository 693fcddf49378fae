/* A binary heap of entries that live inside their owners, so that any of them can be moved or removed. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    double key;
    uint64_t order; /* among equal keys, the one that was put first comes first */
    size_t place;   /* from 1; 0 while it is in no heap */
    void *owner;
} SimEntry;

/* Zero it to start. */
typedef struct {
    SimEntry **entries;
    size_t count, room;
    uint64_t puts;
} SimHeap;

void sim_heap_clear(SimHeap *heap);

/* Adds the entry, or moves it if it is in this heap already. */
void sim_heap_put(SimHeap *heap, SimEntry *entry, double key);

/* Does nothing to an entry that is in no heap. */
void sim_heap_remove(SimHeap *heap, SimEntry *entry);

/* The entry with the least key, or NULL. */
SimEntry *sim_heap_first(const SimHeap *heap);
