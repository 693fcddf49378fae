/* Reads ended attempts, and what they printed, back from the store. */
#pragma once

#include "daemon/clients.h"

/* The columns that ns_ended_read takes, from `attempts`. */
#define NS_ENDED_COLUMNS \
    "attempts.id, outcome, status, elapsed, (SELECT name FROM nodes WHERE nodes.id = attempts.node)," \
    " message, (SELECT name FROM steps WHERE steps.id = attempts.step)," \
    " (SELECT CAST(origin AS TEXT) FROM steps WHERE steps.id = attempts.step)," \
    " stdout_size, stdout IS NULL, stdout, stderr_size, stderr IS NULL, stderr"

typedef struct {
    uint64_t first, end; /* the units that it is being shown for */
    const char *node;
    const char *step;   /* its name; NULL for the command that was typed */
    const char *origin; /* of such a step that is a range; or empty */
    uint32_t place;     /* of the step; not read */
    NsResult result;
} NsEnded;

/* Takes the first and the end of the units, and then NS_ENDED_COLUMNS. What it points to is copied into
 * `keep`, so that the rows can be let go before anything slow is done. */
NsEnded ns_ended_read(NsRows *rows, GStringChunk *keep);

/* Fills `buffer` with `size` bytes of what it printed, from `offset` on. They must have been kept. */
bool ns_ended_fetch(const NsClient *client, const NsJob *job, const NsEnded *ended, NsStream stream,
                    uint64_t offset, size_t size, GByteArray *buffer, GError **error);

/* The offset from which on a stream was kept. */
uint64_t ns_ended_kept_from(const NsEnded *ended, NsStream stream);

/* The label points into `text`. */
NsLabel ns_ended_label(const NsJob *job, const NsEnded *ended, GString *text);
