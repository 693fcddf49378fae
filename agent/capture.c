#include "agent/capture.h"

#include "agent/spool.h"
#include "common/quantity.h"
#include "common/tree.h"

#include <fcntl.h>
#include <unistd.h>

#define BULK_PIPE (1 << 20)

bool ns_capture_open(NsCapture *capture, const char *state, uint64_t attempt, NsStream stream, GError **error)
{
    int ends[2] = { -1, -1 };
    bool opened = stream >= NS_STREAMS || pipe2(ends, O_CLOEXEC) == 0 ||
                  ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot make a pipe");
    capture->reader = ends[0];
    capture->writer = ends[1];
    capture->file = -1;
    capture->state = state;
    capture->attempt = attempt;
    capture->stream = stream;
    capture->size = 0;
    return opened;
}

static bool move_to_spool(NsCapture *capture)
{
    g_autofree char *path = ns_spool_path(capture->state, capture->attempt, capture->stream);
    if (capture->reader >= 0)
        fcntl(capture->reader, F_SETPIPE_SZ, BULK_PIPE);
    capture->file = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return capture->file >= 0 && ns_write_all(capture->file, capture->memory, capture->size);
}

bool ns_capture_read(NsCapture *capture, uint64_t limit, GError **error)
{
    const char *name = ns_part_name(capture->stream);
    bool small = capture->size <= NS_INLINE_OUTPUT;
    ssize_t count =
        small ? read(capture->reader, capture->memory + capture->size, sizeof capture->memory - capture->size)
              : splice(capture->reader, NULL, capture->file, NULL, BULK_PIPE, SPLICE_F_NONBLOCK);
    capture->size += (uint64_t)MAX(count, 0);
    if ((count < 0 && errno != EAGAIN) ||
        (small && capture->size > NS_INLINE_OUTPUT && !move_to_spool(capture)))
        return ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot keep its %s", name);
    return capture->size <= limit ||
           ns_fail(error, NS_ERROR_FAILED, "it printed more than %s on %s; see --max-output",
                   ns_size_text(limit).text, name);
}

bool ns_capture_append(NsCapture *capture, NsBytes bytes, int fd, uint64_t size, GError **error)
{
    uint64_t total = capture->size + bytes.size + size;
    bool added;
    if (total <= NS_INLINE_OUTPUT) {
        memcpy(capture->memory + capture->size, bytes.data, bytes.size);
        added = !size || pread(fd, capture->memory + capture->size + bytes.size, size, 0) == (ssize_t)size;
    } else {
        added = (capture->file >= 0 || move_to_spool(capture)) &&
                ns_write_all(capture->file, bytes.data, bytes.size) && ns_copy_bytes(fd, capture->file, size);
    }
    capture->size = total;
    return added || ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot keep the files that it made");
}

static NsBytes cut_to_end(NsCapture *capture)
{
    g_autofree char *path = ns_spool_path(capture->state, capture->attempt, capture->stream);
    ssize_t count =
        pread(capture->file, capture->memory, NS_INLINE_OUTPUT, (off_t)(capture->size - NS_INLINE_OUTPUT));
    unlink(path);
    return (NsBytes){ capture->memory, (size_t)MAX(count, 0) };
}

NsPart ns_capture_close(NsCapture *capture, bool whole)
{
    NsPart printed = { .size = capture->size };
    if (capture->size <= NS_INLINE_OUTPUT)
        printed.data = (NsBytes){ capture->memory, capture->size };
    else if (whole)
        printed.spooled = true;
    else
        printed.data = cut_to_end(capture);
    ns_fd_close(&capture->reader);
    ns_fd_close(&capture->writer);
    ns_fd_close(&capture->file);
    return printed;
}
