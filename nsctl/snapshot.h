/* Captures files and folders as they are now into one bundle (see common/bundle.h).
 *
 * A path that is named is followed if it is a link. Within a folder, a link that stays inside that folder is
 * kept, and any other is replaced by what it points to. */
#pragma once

#include "nsctl/courier.h"

typedef struct NsSnapshot NsSnapshot;

/* Told of each executable ELF file, by its path in the bundle. */
typedef void NsBinaryFound(void *data, const char *path, const char *architecture);

NsSnapshot *ns_snapshot_new(NsCourier *courier, NsBinaryFound *found, void *data);
void ns_snapshot_free(NsSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsSnapshot, ns_snapshot_free)

/* From now on every file has the time NS_TIMELESS, so that the bundle depends on content and modes alone. */
void ns_snapshot_drop_times(NsSnapshot *snapshot);

/* Adds what is at `source` under `path`. An empty path stands for the top, and takes a folder. */
bool ns_snapshot_add(NsSnapshot *snapshot, const char *source, const char *path, GError **error);
void ns_snapshot_add_empty_folder(NsSnapshot *snapshot, const char *path);

/* The bundle's size is 0 if nothing was added. `heavy`, if given, gets the key and size of the largest blobs.
 */
bool ns_snapshot_finish(NsSnapshot *snapshot, NsBundle *bundle, GByteArray *heavy, GError **error);
