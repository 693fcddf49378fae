#include "daemon/attempts.h"

#include "common/files.h"
#include "daemon/paths.h"

#include <fcntl.h>
#include <unistd.h>

NsEnded ns_ended_read(NsRows *rows, GStringChunk *keep)
{
    NsEnded ended = { .first = ns_rows_int(rows) };
    ended.end = ns_rows_int(rows);
    ended.result.attempt = ns_rows_int(rows);
    ended.result.outcome = (NsOutcome)ns_rows_int(rows);
    ended.result.status = (uint32_t)ns_rows_int(rows);
    ended.result.elapsed = ns_rows_real(rows);
    ended.node = g_string_chunk_insert(keep, ns_rows_text(rows));
    ended.result.message = g_string_chunk_insert(keep, ns_rows_text(rows));
    for (NsStream stream = 0; stream < NS_STREAMS; stream++) {
        NsPart *printed = &ended.result.parts[stream];
        printed->size = ns_rows_int(rows);
        printed->spooled = ns_rows_int(rows);
        printed->data = ns_rows_blob(rows);
        if (printed->data.size)
            printed->data.data = (const uint8_t *)g_string_chunk_insert_len(
                keep, (const char *)printed->data.data, (gssize)printed->data.size);
    }
    return ended;
}

NsEndedStep ns_ended_read_step(NsRows *rows, GStringChunk *keep)
{
    NsEndedStep step = { .place = (uint32_t)ns_rows_int(rows) };
    const char *name = ns_rows_text(rows);
    step.name = *name ? g_string_chunk_insert(keep, name) : NULL;
    step.is_range = ns_rows_int(rows);
    step.origin = (int64_t)ns_rows_int(rows);
    return step;
}

uint64_t ns_ended_kept_from(const NsEnded *ended, NsStream stream)
{
    const NsPart *printed = &ended->result.parts[stream];
    return printed->spooled ? 0 : printed->size - printed->data.size;
}

bool ns_ended_fetch(const NsClient *client, const NsJob *job, const NsEnded *ended, NsStream stream,
                    uint64_t offset, size_t size, GByteArray *buffer, GError **error)
{
    const NsPart *printed = &ended->result.parts[stream];
    g_byte_array_set_size(buffer, (guint)size);
    if (!size)
        return true;
    if (!printed->spooled) {
        memcpy(buffer->data, printed->data.data + (offset - ns_ended_kept_from(ended, stream)), size);
        return true;
    }
    g_autofree char *path = ns_path_of_part(client->head, job->id, ended->result.attempt, stream);
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? -1 : pread(fd, buffer->data, size, (off_t)offset);
    if (count < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "the head cannot read %s", path);
    return (size_t)count == size ||
           ns_fail(error, NS_ERROR_FAILED, "%s on the head has been cut short", path);
}

static NsLabel label_in_step(const NsEnded *ended, GString *text)
{
    int64_t origin = ended->step.is_range ? ended->step.origin : 1;
    int64_t first = origin + (int64_t)ended->first;
    int64_t last = origin + (int64_t)ended->end - 1;
    g_string_assign(text, ended->step.name);
    if (ended->step.is_range)
        g_string_append_printf(text, ":%" G_GINT64_FORMAT, first);
    if (last > first)
        g_string_append_printf(text, "-%" G_GINT64_FORMAT, last);
    return (NsLabel){ first, last, text->str, true };
}

NsLabel ns_ended_label(const NsJob *job, const NsEnded *ended, GString *text)
{
    if (ended->step.name)
        return label_in_step(ended, text);
    ns_units_label(job->units, ended->first, ended->end - ended->first, text);
    return (NsLabel){ ns_units_number(job->units, ended->first), ns_units_number(job->units, ended->end - 1),
                      text->str };
}
