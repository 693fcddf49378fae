#include "daemon/packs.h"

#include "daemon/paths.h"

#include <fcntl.h>
#include <unistd.h>

void ns_pack_close(NsPack *pack)
{
    ns_fd_close(&pack->fd);
    g_clear_pointer(&pack->data, g_bytes_unref);
    pack->id = 0;
}

bool ns_pack_open_file(NsPack *pack, const char *path, GError **error)
{
    ns_pack_close(pack);
    return (pack->fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0 ||
           ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot read %s", path);
}

bool ns_pack_open(NsPack *pack, const NsHead *head, NsDatabase *reader, uint64_t id, GError **error)
{
    if (pack->id == id)
        return true;
    ns_pack_close(pack);
    g_autoptr(NsRows) rows = ns_database_query(
        reader, "SELECT job, data IS NULL, data FROM packs WHERE id = ?", NS_VALUES(NS_INT(id)));
    /* A node can ask for content that an attempt has just made once more, ahead of the commit. */
    if (!ns_rows_next(rows))
        return ns_database_check(reader, error) &&
               ns_fail(error, NS_ERROR_USAGE, "the head does not have a file that a step made");
    g_autofree char *path = ns_path_of_part(head, ns_rows_int(rows), id, NS_FILES);
    if (!ns_rows_int(rows))
        pack->data = ns_rows_copy_blob(rows);
    else if (!ns_pack_open_file(pack, path, error))
        return false;
    pack->id = id;
    return true;
}

bool ns_pack_read(const NsPack *pack, uint64_t offset, uint64_t size, NsChunkTaker *take, void *data,
                  GError **error)
{
    NsBytes held = pack->data ? ns_bytes_of(pack->data) : (NsBytes){ NULL, 0 };
    if (pack->data && offset + size <= held.size)
        return take(data, (NsBytes){ held.data + offset, size }, error);
    g_autofree uint8_t *buffer = g_malloc(MIN(size, NS_CHUNK));
    for (uint64_t done = 0; done < size; done += NS_CHUNK) {
        size_t count = MIN(size - done, NS_CHUNK);
        if (pread(pack->fd, buffer, count, (off_t)(offset + done)) != (ssize_t)count)
            return ns_fail(error, NS_ERROR_FAILED, "the head's copy of what a step made is damaged");
        if (!take(data, (NsBytes){ buffer, count }, error))
            return false;
    }
    return true;
}

NsPrinted ns_printed_measure(const NsHead *head, NsDatabase *reader, uint64_t job)
{
    uint64_t step =
        ns_database_int(reader, "SELECT id FROM steps WHERE job = ? AND place = 0", NS_VALUES(NS_INT(job)));
    return (NsPrinted){ head, reader, job, step,
                        ns_database_int(
                            reader, "SELECT sum(stdout_size) FROM attempts WHERE step = ? AND outcome = 0",
                            NS_VALUES(NS_INT(step))) };
}

typedef struct {
    uint64_t unit;          /* the first that has not been read */
    uint64_t skip;          /* bytes */
    GByteArray *page;       /* small outputs, end to end */
    uint64_t attempt, size; /* a large one that follows them, or 0 */
} Position;

/* A page at a time, since a long read would hold back the database's checkpoints. False at the end. */
static bool read_page(const NsPrinted *printed, Position *at)
{
    uint64_t from = at->unit;
    g_autoptr(NsRows) rows =
        ns_database_query(printed->reader,
                          "SELECT end, id, stdout_size, stdout IS NULL, stdout FROM attempts"
                          " WHERE step = ? AND end > ? AND outcome = 0 ORDER BY end LIMIT 8192",
                          NS_VALUES(NS_INT(printed->step), NS_INT(from)));
    g_byte_array_set_size(at->page, 0);
    for (at->attempt = 0; !at->attempt && at->page->len < NS_CHUNK && ns_rows_next(rows);) {
        at->unit = ns_rows_int(rows);
        uint64_t attempt = ns_rows_int(rows);
        at->size = ns_rows_int(rows);
        at->attempt = ns_rows_int(rows) ? attempt : 0;
        NsBytes text = ns_rows_blob(rows);
        size_t skipped = MIN(at->skip, text.size);
        at->skip -= skipped;
        if (skipped < text.size)
            g_byte_array_append(at->page, text.data + skipped, (guint)(text.size - skipped));
    }
    return at->unit > from;
}

bool ns_printed_read(const NsPrinted *printed, uint64_t offset, NsChunkTaker *take, void *data,
                     GError **error)
{
    g_autoptr(GByteArray) page = g_byte_array_new();
    g_auto(NsPack) file = { .fd = -1 };
    for (Position at = { 0, offset, page }; read_page(printed, &at);) {
        if (page->len && !take(data, ns_bytes_of_array(page), error))
            return false;
        if (!at.attempt)
            continue;
        uint64_t skipped = MIN(at.skip, at.size);
        g_autofree char *path = ns_path_of_part(printed->head, printed->job, at.attempt, NS_STDOUT);
        at.skip -= skipped;
        if (!ns_pack_open_file(&file, path, error) ||
            !ns_pack_read(&file, skipped, at.size - skipped, take, data, error))
            return false;
    }
    return ns_database_check(printed->reader, error);
}
