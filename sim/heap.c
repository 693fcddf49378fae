#include "sim/heap.h"

#include <stdbool.h>

static bool precedes(const SimEntry *a, const SimEntry *b)
{
    return a->key < b->key || (a->key == b->key && a->order < b->order);
}

static void seat(SimHeap *heap, SimEntry *entry, size_t place)
{
    heap->entries[place] = entry;
    entry->place = place;
}

static void sift(SimHeap *heap, SimEntry *entry, size_t place)
{
    for (; place > 1 && precedes(entry, heap->entries[place / 2]); place /= 2)
        seat(heap, heap->entries[place / 2], place);
    for (size_t child; (child = 2 * place) <= heap->count; place = child) {
        child += child < heap->count && precedes(heap->entries[child + 1], heap->entries[child]);
        if (!precedes(heap->entries[child], entry))
            break;
        seat(heap, heap->entries[child], place);
    }
    seat(heap, entry, place);
}

void sim_heap_clear(SimHeap *heap)
{
    g_free(heap->entries);
    *heap = (SimHeap){ 0 };
}

void sim_heap_put(SimHeap *heap, SimEntry *entry, double key)
{
    if (!entry->place && heap->count + 1 >= heap->room) {
        heap->room = 2 * heap->room + 4;
        heap->entries = g_renew(SimEntry *, heap->entries, heap->room);
    }
    entry->key = key;
    entry->order = heap->puts++;
    sift(heap, entry, entry->place ? entry->place : ++heap->count);
}

void sim_heap_remove(SimHeap *heap, SimEntry *entry)
{
    if (!entry->place)
        return;
    SimEntry *last = heap->entries[heap->count--];
    if (last != entry)
        sift(heap, last, entry->place);
    entry->place = 0;
}

SimEntry *sim_heap_first(const SimHeap *heap)
{
    return heap->count ? heap->entries[1] : NULL;
}
