/* Puts a job's returned files into the user's folder.
 *
 * Each file appears whole or not at all, nothing is ever lost by it, and no link is followed. A file that is
 * there already with the same content is left, so publishing the same archive again does no harm. */
#pragma once

#include "common/channel.h"

typedef struct NsPublisher NsPublisher;

/* Is given each thing that the user must be told. */
typedef void NsNotice(void *data, const char *text);

/* With a NULL folder, the files go to the job's submit folder. */
NsPublisher *ns_publisher_new(uint64_t job, const char *folder, NsNotice *notice, void *data);
void ns_publisher_free(NsPublisher *publisher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPublisher, ns_publisher_free)

/* Reads the archive that follows the header on the channel. */
bool ns_publisher_take(NsPublisher *publisher, const NsReturn *header, NsChannel *channel, GError **error);

/* Makes it all durable. Only then may the head be told that it has been fetched. */
bool ns_publisher_sync(NsPublisher *publisher, GError **error);

uint64_t ns_publisher_count(const NsPublisher *publisher);
