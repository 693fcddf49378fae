#include "daemon/returns.h"

#include "common/flow/portion.h"
#include "daemon/attempts.h"
#include "daemon/packs.h"

#include <sys/socket.h>

typedef struct {
    uint64_t id;
    NsEnded ended; /* its units, its attempt and its archive */
    GBytes *data;
} Return;

void ns_returns_keep(NsHead *head, const NsKept *kept)
{
    const NsAttempt *attempt = kept->attempt ? kept->attempt : &(NsAttempt){ .span.end = 1 };
    ns_store_write(head->store, "INSERT INTO returns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(kept->job), NS_INT(attempt->span.first), NS_INT(attempt->span.end),
                             NS_INT(attempt->id), NS_INT(kept->files), NS_INT(kept->size), kept->data));
    ns_store_write(
        head->store,
        "UPDATE standings SET kept_files = kept_files + ?, kept_bytes = kept_bytes + ? WHERE job = ?",
        NS_VALUES(NS_INT(kept->files), NS_INT(kept->size), NS_INT(kept->job)));
}

/* False if there is none. */
static bool read_next(const NsClient *client, const NsJob *job, const NsFollow *request, Return *next)
{
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "SELECT id, first, end, attempt, size, data IS NULL, data FROM returns WHERE job = ?1"
        " AND id > max(?2, iif(?3, 0, (SELECT fetched FROM standings WHERE job = ?1))) ORDER BY id LIMIT 1",
        NS_VALUES(NS_INT(job->id), NS_INT(request->last_return), NS_INT(request->again)));
    if (!ns_rows_next(rows))
        return false;
    NsPart *archive = &next->ended.result.parts[NS_FILES];
    next->id = ns_rows_int(rows);
    next->ended.first = ns_rows_int(rows);
    next->ended.end = ns_rows_int(rows);
    next->ended.result.attempt = ns_rows_int(rows);
    archive->size = ns_rows_int(rows);
    archive->spooled = ns_rows_int(rows);
    next->data = ns_rows_copy_blob(rows);
    archive->data = ns_bytes_of(next->data);
    return true;
}

static bool write_chunk(void *channel, NsBytes chunk, GError **error)
{
    return !chunk.size || ns_channel_write(channel, chunk.data, chunk.size, error);
}

/* What stands before the portion in an archive. A folder's content is entries already. */
static NsBytes entry_before(const NsPortion *portion, NsBytes rest, GByteArray *buffer)
{
    g_byte_array_set_size(buffer, 0);
    if (portion->kind == NS_PORTION_FILE && !portion->index)
        ns_entry_put(buffer, &(NsEntry){ NS_ENTRY_FILE, portion->path, portion->mode,
                                         .size = ns_portion_file_size(portion, rest) });
    return ns_bytes_of_array(buffer);
}

static bool send_portions(const NsClient *client, const NsJob *job, const Return *one, GError **error)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_auto(NsPack) pack = { .fd = -1 };
    NsReturn header = { one->id, { 1, 1, "" }, 0, job->job_spec.folder.path };
    NsBytes rest = ns_bytes_of(one->data);
    for (NsPortion portion; ns_portion_take(&rest, &portion);) {
        header.size += entry_before(&portion, rest, buffer).size + portion.size;
        if (portion.pack && !ns_pack_open(&pack, client->head, client->reader, portion.pack, error))
            return false;
    }
    bool sent = ns_channel_queue(client->channel, &(NsMessage){ NS_MSG_RETURN, .returned = header }, error);
    rest = ns_bytes_of(one->data);
    for (NsPortion portion; sent && ns_portion_take(&rest, &portion);)
        sent = write_chunk(client->channel, entry_before(&portion, rest, buffer), error) &&
               (ns_portion_is_listed(&portion)
                    ? write_chunk(client->channel, portion.data, error)
                    : ns_pack_open(&pack, client->head, client->reader, portion.pack, error) &&
                          ns_pack_read(&pack, portion.offset, portion.size, write_chunk, client->channel,
                                       error));
    if (!sent && (*error)->code != NS_ERROR_NO_HEAD) {
        ns_log("%s", (*error)->message);
        shutdown(client->fd, SHUT_RDWR);
    }
    return sent;
}

static bool send_one(const NsClient *client, const NsJob *job, const Return *one, GError **error)
{
    g_autoptr(GString) label = g_string_new(NULL);
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    uint64_t size = one->ended.result.parts[NS_FILES].size;
    NsReturn header = { one->id, ns_ended_label(job, &one->ended, label), size, job->job_spec.folder.path };
    /* A damaged file is best found before the header, while an error can still be told from data. */
    if (!ns_ended_fetch(client, job, &one->ended, NS_FILES, size - 1, 1, buffer, error) ||
        !ns_channel_queue(client->channel, &(NsMessage){ NS_MSG_RETURN, .returned = header }, error))
        return false;
    for (uint64_t offset = 0; offset < size; offset += NS_CHUNK) {
        if (!ns_ended_fetch(client, job, &one->ended, NS_FILES, offset, MIN(size - offset, NS_CHUNK), buffer,
                            error)) {
            ns_log("%s", (*error)->message);
            shutdown(client->fd, SHUT_RDWR);
            return false;
        }
        if (!ns_channel_write(client->channel, buffer->data, buffer->len, error))
            return false;
    }
    return true;
}

bool ns_returns_send(const NsClient *client, const NsJob *job, NsFollow *request, GError **error)
{
    if (!request->files || !job->step_spec.sandbox || client->uid != job->uid)
        return true;
    for (Return next = { 0 }; read_next(client, job, request, &next); request->last_return = next.id) {
        g_autoptr(GBytes) data = next.data;
        if (!(next.ended.result.attempt ? send_one : send_portions)(client, job, &next, error))
            return false;
    }
    return ns_database_check(client->reader, error);
}

typedef struct {
    NsHead *head;
    uint64_t job, last;
} Receipt;

static void note_fetched(void *data)
{
    const Receipt *receipt = data;
    ns_store_write(
        receipt->head->store,
        "UPDATE standings SET (kept_files, kept_bytes, fetched) = (SELECT kept_files - total(files),"
        "  kept_bytes - total(size), coalesce(max(returns.id), fetched) FROM returns"
        "  WHERE job = ?1 AND returns.id > fetched AND returns.id <= ?2), fetched_at = ?3 WHERE job = ?1",
        NS_VALUES(NS_INT(receipt->job), NS_INT(receipt->last), NS_REAL(ns_head_now(receipt->head))));
}

/* The query's number is the last archive that is safely in the user's folder. */
json_object *ns_answer_fetched(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, false, error);
    if (!job)
        return NULL;
    if (client->uid == job->uid)
        ns_head_commit(client->head, note_fetched, &(Receipt){ client->head, job->id, query->number });
    return ns_answer_status(client, query, error);
}
