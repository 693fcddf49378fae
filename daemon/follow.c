/* Streams a job's output in the order of its steps and units, with its failures and its progress, from what
 * is durable. */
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
    GArray *page;       /* NsEnded */
    size_t rows, bytes; /* that have been read for it */
    GStringChunk *keep;
    GString *label;
    GByteArray *buffer;
} Follower;

static bool is_last_look(const Follower *follower)
{
    return !follower->request.to_end || follower->standing.state != NS_STATE_ACTIVE;
}

static bool wants_output(const Follower *follower)
{
    return follower->request.streams[NS_STDOUT] || follower->request.streams[NS_STDERR];
}

static bool is_full(const Follower *follower)
{
    return follower->rows >= PAGE_ROWS || follower->bytes >= PAGE_BYTES;
}

/* Reads from the unit on, up to the first gap that may yet be filled. False if there may be more. */
static bool read_step(Follower *follower, NsStepId id, NsEndedStep step, uint64_t next, bool settled)
{
    g_autoptr(NsRows) rows =
        ns_database_query(follower->client->reader,
                          wants_output(follower) ? RESULTS " UNION ALL " FAILED_SPANS " ORDER BY 2"
                                                 : FAILED_SPANS " ORDER BY 2",
                          NS_VALUES(NS_INT(id), NS_INT(next)));
    while (ns_rows_next(rows)) {
        NsEnded ended = ns_ended_read(rows, follower->keep);
        if (is_full(follower) || (ended.first > next && !settled))
            return false;
        ended.step = step;
        g_array_append_val(follower->page, ended);
        next = ended.end;
        follower->rows++;
        follower->bytes += ended.result.parts[NS_STDOUT].data.size + ended.result.parts[NS_STDERR].data.size;
    }
    return settled;
}

/* Returns the first step that may have more. What a step prints when it makes a lost file again is left out.
 */
static uint32_t read_page(Follower *follower)
{
    NsCursor from = follower->request.from;
    bool last = is_last_look(follower);
    if (!wants_output(follower) && !last)
        return from.step;
    g_autoptr(NsRows) rows =
        ns_database_query(follower->client->reader,
                          "SELECT id, state, " NS_STEP_COLUMNS
                          " FROM steps AS own WHERE job = ? AND place >= ? ORDER BY place, id",
                          NS_VALUES(NS_INT(follower->job->id), NS_INT(from.step)));
    while (!is_full(follower) && ns_rows_next(rows)) {
        NsStepId id = ns_rows_int(rows);
        NsStepState state = (NsStepState)ns_rows_int(rows);
        NsEndedStep step = ns_ended_read_step(rows, follower->keep);
        uint32_t place = step.place;
        if (place < from.step)
            continue;
        if ((place > from.step && !last) || !read_step(follower, id, step, place == from.step ? from.unit : 0,
                                                       last || state != NS_STATE_ACTIVE))
            break;
        from = (NsCursor){ .step = place + 1 };
        follower->rows++;
    }
    return from.step;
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
    bool is_reduced = !ended->step.name && follower->standing.steps.all > 1;
    if (request->from.unit != ended->first || request->from.step != ended->step.place)
        request->from = (NsCursor){ ended->first, 0, ended->step.place };
    if (request->streams[NS_STDOUT] && succeeded && !is_reduced &&
        !send_stream(follower, ended, NS_STDOUT, 0, error))
        return false;
    if (request->streams[NS_STDERR] &&
        !send_stream(follower, ended, NS_STDERR, ended->result.parts[NS_STDOUT].size, error))
        return false;
    request->from = (NsCursor){ ended->end, 0, ended->step.place };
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
    for (bool full = true; full; full = is_full(follower)) {
        follower->rows = follower->bytes = 0;
        g_array_set_size(follower->page, 0);
        g_string_chunk_clear(follower->keep);
        ns_database_begin_reading(reader);
        follower->standing = ns_job_load_standing(reader, follower->job->id);
        uint32_t reached = read_page(follower);
        if (!ns_database_end_reading(reader, error))
            return false;
        for (guint i = 0; i < follower->page->len; i++)
            if (!send_subtask(follower, &g_array_index(follower->page, NsEnded, i), error))
                return false;
        if (reached > follower->request.from.step)
            follower->request.from = (NsCursor){ .step = reached };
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
        .units = follower->standing.units,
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
    Follower follower = { client, job, *request, .page = page, .keep = keep, label, buffer };
    ns_watches_add(client->head->watches, job->id, bell);
    bool followed = follow(&follower, bell, error);
    ns_watches_remove(client->head->watches, job->id, bell);
    return followed;
}
