/* The content of a workflow's files. What one attempt has made of one file is a *portion*, and a file is its
 * portions end to end. A folder's content is its archive (see bundle.h).
 *
 * Lists of portions say what an attempt has made, what one reads, and what goes back to the user. */
#pragma once

#include "common/bundle.h"

#define NS_TINY_PORTION 1024 /* bytes that may travel and be stored inside the list */

typedef enum {
    NS_PORTION_FILE,
    NS_PORTION_FOLDER,
    NS_PORTION_SOURCE, /* `data` is its bundle */
    NS_PORTION_KINDS
} NsPortionKind;

/* It is in its list, or else in a pack at the head, or else only in the caches of nodes. */
typedef struct {
    NsPortionKind kind;
    const char *path; /* not in what an attempt has made */
    uint32_t index;   /* there: of the file among those of its step. Elsewhere: among those of its file. */
    uint32_t mode;
    uint64_t size;
    NsBytes digest;
    NsBytes data;
    uint64_t pack, offset; /* the attempt whose NS_FILES holds it, or 0 */
    bool shared;           /* in what an attempt reads: other subtasks read it too */
} NsPortion;

void ns_portion_put(GByteArray *out, const NsPortion *portion);

/* Takes the next off the front. False at the end, and if it is malformed: then something is left in *rest. */
bool ns_portion_take(NsBytes *rest, NsPortion *portion);

bool ns_portion_is_listed(const NsPortion *portion);
bool ns_portion_is_on_nodes(const NsPortion *portion);

/* The size of the file that starts with `first` and goes on in `rest`. */
uint64_t ns_portion_file_size(const NsPortion *first, NsBytes rest);
