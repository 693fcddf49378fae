/* Files on their way to or from a sandbox, as a list of entries.
 *
 * Inputs travel as *bundles*. A bundle's *manifest* is its entries, and is content like any other. File data
 * is in *blobs*: a large file is one, and small ones share one, so ten thousand of them cost a few transfers.
 * Outputs come back as an *archive*: the same entries, each file followed by its data. */
#pragma once

#include "common/digest.h"

#include <sys/stat.h>

#define NS_OWN_BLOB (256U << 10)                /* a file of this size or more is a blob by itself */
#define NS_MAX_PACK (4U << 20)                  /* the most that a blob of small files holds */
#define NS_MAX_MANIFEST (128U << 20)            /* about two million files */
#define NS_HEAVY (1U << 20)                     /* a blob of this size or more is worth planning around */
#define NS_TIMELESS INT64_C(946684800000000000) /* the time of every file that a workflow reads: 2000 */
#define NS_MAX_ENTRY 16384                      /* bytes, encoded */
#define NS_MAX_UNIT_BUNDLES 2000000             /* units times the paths that differ between them */
#define NS_MAX_UNITS_WITH_PATHS 1024            /* in one subtask of a range whose paths have {unit} */

typedef enum {
    NS_ENTRY_FILE,
    NS_ENTRY_FOLDER,
    NS_ENTRY_LINK,
    NS_ENTRY_BLOB,    /* manifests only: it holds the data of the files that follow */
    NS_ENTRY_SKIPPED, /* archives only: `text` says why it was not returned */
    NS_ENTRY_TYPES
} NsEntryType;

typedef struct {
    NsEntryType type;
    const char *path; /* inside the sandbox */
    uint32_t mode;    /* permission bits */
    int64_t modified; /* Unix nanoseconds */
    uint64_t size;
    uint64_t offset;  /* in the blob */
    NsBytes digest;   /* of a blob */
    const char *text; /* a link's target */
} NsEntry;

/* An entry is a 16-bit length and a record. */
#define NS_ENTRY_HEADER 2
void ns_entry_put(GByteArray *out, const NsEntry *entry);
size_t ns_entry_size(const uint8_t *header);

/* Takes the next entry off the front. False at the end, and if it is malformed or its path is not inside:
 * then something is left in *rest. */
bool ns_entry_take(NsBytes *rest, NsEntry *entry);

/* With the mode, time and size of what `status` describes. */
NsEntry ns_entry_for(const char *path, const struct stat *status);
struct timespec ns_entry_time(const NsEntry *entry);
int64_t ns_nanoseconds(struct timespec time);

/* Relative, and with no empty, "." or ".." part. */
bool ns_path_is_inside(const char *path);

/* The path from the folder on, without "." and "..": "" for the folder itself, and NULL for a path outside
 * it. With a NULL folder, only relative paths are inside. It looks at no file. Free with g_free. */
char *ns_path_within(const char *folder, const char *path);

/* Whether a link at this path stays inside, whatever other such links it passes through. */
bool ns_link_stays_inside(const char *path, const char *target);

/* A bundle as the planner and the agent know it. Lists of them travel as bytes. */
typedef struct {
    NsDigest manifest;
    uint64_t size;  /* of all its blobs; 0 if there is no bundle */
    uint64_t heavy; /* the key of its largest blob, if that is heavy; or 0 */
} NsBundle;

#define NS_BUNDLE_SIZE 48
void ns_bundles_add(GByteArray *bundles, const NsBundle *bundle);
size_t ns_bundles_count(NsBytes bundles);
NsBundle ns_bundles_at(NsBytes bundles, size_t index);
