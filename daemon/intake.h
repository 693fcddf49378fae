/* Takes in the inputs of one submission. The blobs that the head lacks go end to end into one file, so any
 * number of them costs one sync. Content is kept apart for each user: nobody can learn of, or lay claim to,
 * another's by knowing its digest. */
#pragma once

#include "common/channel.h"
#include "daemon/head.h"

#include <sys/types.h>

typedef struct NsIntake NsIntake;

/* For a client's thread. While an intake exists, none of its user's content is collected. */
NsIntake *ns_intake_new(NsHead *head, uid_t uid);
void ns_intake_free(NsIntake *intake);

bool ns_intake_take(NsIntake *intake, NsChannel *channel, NsDatabase *reader, const NsOffer *offer,
                    GError **error);

/* Syncs the blobs, ahead of the commit in which a job claims them. */
bool ns_intake_store(NsIntake *intake, GError **error);

/* On the loop. */
void ns_intake_claim(NsIntake *intake, uint64_t job);
