/* Streams a job's output in unit order, with its failures and its progress, from what is durable. */
#include "common/files.h"
#include "common/host.h"
#include "daemon/attempts.h"
#include "daemon/progress.h"
#include "daemon/returns.h"
#include "daemon/watches.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>

#define PAGE_ROWS 1024
#define PAGE_BYTES (1U << 20)
#define PROGRESS_PERIOD 0.2 /* seconds */

#define FAILED_SPANS \
    "SELECT spans.first, spans.end, " NS_ENDED_COLUMNS " FROM spans INDEXED BY failed_spans" \
    " JOIN attempts ON attempts.id = attempt WHERE spans.step = ?1 AND spans.end > ?2 AND failed"
#define RESULTS \
    "SELECT first, end, " NS_ENDED_COLUMNS " FROM attempts WHERE step = ?1 AND end > ?2 AND outcome = 0"

typedef struct {
    const NsClient *client;
    const NsJob *job;
    NsFollow request; /* its cursor moves on */
    NsStanding standing;
    GArray *page; /* NsEnded */
    GStringChunk *keep;
    GString *label;
    GByteArray *buffer;
} Follower;

static bool is_last_look(const Follower *follower)
{
    return !follower->request.to_end || follower->standing.state != NS_STATE_ACTIVE;
}

/* Reads what follows the cursor, up to the first gap that may yet be filled. Sets *full if there is more. */
static void read_page(Follower *follower, bool *full)
{
    const NsFollow *request = &follower->request;
    bool wants_output = request->streams[NS_STDOUT] || request->streams[NS_STDERR];
    uint64_t next = request->from.unit;
    size_t bytes = 0;
    if (!wants_output && !is_last_look(follower))
        return;
    g_autoptr(NsRows) rows = ns_database_query(follower->client->reader,
                                               wants_output ? RESULTS " UNION ALL " FAILED_SPANS " ORDER BY 2"
                                                            : FAILED_SPANS " ORDER BY 2",
                                               NS_VALUES(NS_INT(follower->job->step), NS_INT(next)));
    while (!*full && ns_rows_next(rows)) {
        NsEnded ended = ns_ended_read(rows, follower->keep);
        if (ended.first > next && !is_last_look(follower))
            return;
        g_array_append_val(follower->page, ended);
        next = ended.end;
        bytes += ended.result.parts[NS_STDOUT].data.size + ended.result.parts[NS_STDERR].data.size;
        *full = follower->page->len == PAGE_ROWS || bytes >= PAGE_BYTES;
    }
}

/* Shortens a piece that would end inside a UTF-8 character, so that text stays text in JSON. */
static size_t whole_characters(const GByteArray *piece)
{
    for (size_t back = 1; back <= 3; back++)
        if (piece->data[piece->len - back] >= 0xc0)
            return piece->len - back;
    return piece->len;
}

/* The cursor's offset runs through stdout and then stderr; `base` is where this stream starts in it. */
static bool send_stream(Follower *follower, const NsEnded *ended, NsStream stream, uint64_t base,
                        GError **error)
{
    NsCursor *cursor = &follower->request.from;
    uint64_t size = ended->result.parts[stream].size;
    uint64_t offset =
        MAX(cursor->offset > base ? cursor->offset - base : 0, ns_ended_kept_from(ended, stream));
    while (offset < size) {
        size_t count = MIN(size - offset, NS_CHUNK);
        if (!ns_ended_fetch(follower->client, follower->job, ended, stream, offset, count, follower->buffer,
                            error))
            return false;
        if (offset + count < size)
            count = whole_characters(follower->buffer);
        offset += count;
        cursor->offset = base + offset;
        NsPiece piece = { *cursor,
                          ns_ended_label(follower->job, ended, follower->label),
                          stream,
                          { follower->buffer->data, count },
                          offset == size };
        if (!ns_channel_queue(follower->client->channel, &(NsMessage){ NS_MSG_PIECE, .piece = piece }, error))
            return false;
    }
    return true;
}

static bool send_subtask(Follower *follower, const NsEnded *ended, GError **error)
{
    NsFollow *request = &follower->request;
    bool succeeded = ended->result.outcome == NS_OUTCOME_SUCCEEDED;
    if (request->from.unit != ended->first)
        request->from = (NsCursor){ ended->first, 0 };
    if (request->streams[NS_STDOUT] && succeeded && !send_stream(follower, ended, NS_STDOUT, 0, error))
        return false;
    if (request->streams[NS_STDERR] &&
        !send_stream(follower, ended, NS_STDERR, ended->result.parts[NS_STDOUT].size, error))
        return false;
    request->from = (NsCursor){ ended->end, 0 };
    if (succeeded)
        return true;
    NsFailure failure = { request->from, ns_ended_label(follower->job, ended, follower->label), ended->node,
                          ended->result.message };
    return ns_channel_queue(follower->client->channel, &(NsMessage){ NS_MSG_FAILURE, .failure = failure },
                            error);
}

static bool catch_up(Follower *follower, GError **error)
{
    NsDatabase *reader = follower->client->reader;
    for (bool full = true; full;) {
        full = false;
        g_array_set_size(follower->page, 0);
        g_string_chunk_clear(follower->keep);
        ns_database_begin_reading(reader);
        follower->standing = ns_job_load_standing(reader, follower->job);
        read_page(follower, &full);
        if (!ns_database_end_reading(reader, error))
            return false;
        for (guint i = 0; i < follower->page->len; i++)
            if (!send_subtask(follower, &g_array_index(follower->page, NsEnded, i), error))
                return false;
    }
    return ns_returns_send(follower->client, follower->job, &follower->request, error) &&
           ns_channel_flush(follower->client->channel, error);
}

static bool send_progress(const Follower *follower, GError **error)
{
    g_auto(NsSituation) situation = ns_situation_of(follower->client, follower->job, &follower->standing);
    NsProgress progress = {
        .next = follower->request.from,
        .final = is_last_look(follower),
        .units = follower->job->step_spec.units,
        .done = follower->standing.done,
        .failed = follower->standing.failed,
        .running = situation.outlook.running,
        .remaining = isnan(situation.outlook.remaining) ? -1 : situation.outlook.remaining,
        .note = situation.note,
    };
    return ns_channel_send(follower->client->channel, &(NsMessage){ NS_MSG_PROGRESS, .progress = progress },
                           error);
}

static bool follow(Follower *follower, int bell, GError **error)
{
    double due = ns_boot_clock() + PROGRESS_PERIOD;
    while (catch_up(follower, error)) {
        if (is_last_look(follower))
            return send_progress(follower, error);
        if (ns_boot_clock() >= due) {
            if (!send_progress(follower, error))
                return false;
            due = ns_boot_clock() + PROGRESS_PERIOD;
        }
        struct pollfd waits[] = { { .fd = bell, .events = POLLIN }, { .fd = follower->client->fd } };
        poll(waits, G_N_ELEMENTS(waits), (int)ceil(fmax(due - ns_boot_clock(), 0) * 1000));
        if (waits[1].revents)
            return ns_fail(error, NS_ERROR_NO_HEAD, "the connection was closed");
        eventfd_read(bell, &(eventfd_t){ 0 });
    }
    return false;
}

bool ns_client_follow(const NsClient *client, const NsFollow *request, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRIu64, request->job);
    g_autoptr(NsJob) job = ns_client_find_job(client, id, true, error);
    if (!job)
        return false;
    g_auto(NsFd) bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        return ns_fail_errno(error, NS_ERROR_NO_HEAD, "the head cannot follow the job");
    g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(NsEnded));
    g_autoptr(GStringChunk) keep = g_string_chunk_new(4096);
    g_autoptr(GString) label = g_string_new(NULL);
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    Follower follower = { client, job, *request, .page = page, keep, label, buffer };
    ns_watches_add(client->head->watches, job->id, bell);
    bool followed = follow(&follower, bell, error);
    ns_watches_remove(client->head->watches, job->id, bell);
    return followed;
}
