/* One output stream of one attempt: a pipe, read into memory while it is small and into the spool after. */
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

/* What was printed, pointing into the capture. Unless `whole`, large output is cut to its end. */
NsPrinted ns_capture_close(NsCapture *capture, bool whole);
