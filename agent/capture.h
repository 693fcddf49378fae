/* One part of what an attempt leaves: in memory while it is small, and in the spool after. A stream comes
 * through a pipe. */
#pragma once

#include "common/wire.h"

typedef struct {
    int reader, writer; /* the pipe */
    int file;           /* or -1 */
    const char *state;
    uint64_t attempt;
    NsStream stream;
    uint64_t size;
    uint8_t memory[NS_INLINE_OUTPUT + 1];
} NsCapture;

/* Call ns_capture_close even if it fails. */
bool ns_capture_open(NsCapture *capture, const char *state, uint64_t attempt, NsStream stream,
                     GError **error);

/* Takes what the pipe holds, which must be something. Fails past `limit` bytes. */
bool ns_capture_read(NsCapture *capture, uint64_t limit, GError **error);

/* For a part with no pipe: adds the bytes, and then the first `size` of the file. */
bool ns_capture_append(NsCapture *capture, NsBytes bytes, int fd, uint64_t size, GError **error);

/* The part, pointing into the capture. Unless `whole`, large output is cut to its end. */
NsPart ns_capture_close(NsCapture *capture, bool whole);
