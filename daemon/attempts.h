/* Reads ended attempts, and what they printed, back from the store. */
#pragma once

#include "daemon/clients.h"

/* The columns that ns_ended_read takes, from `attempts`. */
#define NS_ENDED_COLUMNS \
    "attempts.id, outcome, status, elapsed, (SELECT name FROM nodes WHERE nodes.id = attempts.node)," \
    " message, stdout_size, stdout IS NULL, stdout, stderr_size, stderr IS NULL, stderr"

/* Those that ns_ended_read_step takes, from `steps` under the name `own`. */
#define NS_STEP_COLUMNS "own.place, own.name, own.origin IS NOT NULL, own.origin"

typedef struct {
    uint32_t place;
    const char *name; /* NULL for the command that was typed */
    bool is_range;
    int64_t origin;
} NsEndedStep;

typedef struct {
    uint64_t first, end; /* the units that it is being shown for */
    const char *node;
    NsEndedStep step; /* left for the caller to set */
    NsResult result;
} NsEnded;

/* Takes the first and the end of the units, and then NS_ENDED_COLUMNS. What it points to is copied into
 * `keep`, so that the rows can be let go before anything slow is done. */
NsEnded ns_ended_read(NsRows *rows, GStringChunk *keep);
NsEndedStep ns_ended_read_step(NsRows *rows, GStringChunk *keep);

/* Fills `buffer` with `size` bytes of what it printed, from `offset` on. They must have been kept. */
bool ns_ended_fetch(const NsClient *client, const NsJob *job, const NsEnded *ended, NsStream stream,
                    uint64_t offset, size_t size, GByteArray *buffer, GError **error);

/* The offset from which on a stream was kept. */
uint64_t ns_ended_kept_from(const NsEnded *ended, NsStream stream);

/* The label points into `text`. */
NsLabel ns_ended_label(const NsJob *job, const NsEnded *ended, GString *text);
