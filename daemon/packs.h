/* Reads what attempts have left at the head, a chunk at a time. For threads other than the loop. */
#pragma once

#include "common/files.h"
#include "daemon/head.h"

typedef bool NsChunkTaker(void *data, NsBytes chunk, GError **error);

/* Bytes that lie in a row or in a file. Starts as { .fd = -1 }. */
typedef struct {
    uint64_t id; /* of the attempt */
    NsFd fd;
    GBytes *data;
} NsPack;

/* Opening the one that is open already costs nothing. */
bool ns_pack_open(NsPack *pack, const NsHead *head, NsDatabase *reader, uint64_t id, GError **error);
bool ns_pack_open_file(NsPack *pack, const char *path, GError **error);
bool ns_pack_read(const NsPack *pack, uint64_t offset, uint64_t size, NsChunkTaker *take, void *data,
                  GError **error);
void ns_pack_close(NsPack *pack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsPack, ns_pack_close)

/* The stdout of a job's first step, in unit order. That step must be done. */
typedef struct {
    const NsHead *head;
    NsDatabase *reader;
    uint64_t job, step, size;
} NsPrinted;

NsPrinted ns_printed_measure(const NsHead *head, NsDatabase *reader, uint64_t job);
bool ns_printed_read(const NsPrinted *printed, uint64_t offset, NsChunkTaker *take, void *data,
                     GError **error);
