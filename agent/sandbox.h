/* A runner's private folder for one step. It is filled once and then put back in order between attempts, so
 * an attempt costs a look at each input and not a copy of it.
 *
 * Inputs are copies, which share disk blocks where the file system can. Elsewhere a very large one that many
 * units share is a hard link into the cache, under a kernel lease: a process that opens it for writing is
 * held up, before it can change a byte, and the runner starts the attempt again on copies. */
#pragma once

#include "agent/account.h"
#include "agent/capture.h"
#include "common/tree.h"

typedef struct NsSandbox NsSandbox;

/* The account, the name and the description must outlive it. */
NsSandbox *ns_sandbox_new(const char *state, const NsAccount *account, const char *user, uint64_t step_id,
                          const NsStepSpec *step);
void ns_sandbox_free(NsSandbox *sandbox);

/* The runner's own place (see places.h). */
const char *ns_sandbox_path(const NsSandbox *sandbox);

/* Puts the attempt's inputs in place. The error is an NS_ERROR_NO_HEAD if one was damaged in the cache, from
 * which it has then been removed. Adds to the traffic's times. */
bool ns_sandbox_prepare(NsSandbox *sandbox, const NsAssignment *assignment, NsTraffic *traffic,
                        GError **error);

/* These are valid from then until ns_sandbox_reset. */
int ns_sandbox_folder(const NsSandbox *sandbox);
const char *ns_sandbox_checkpoint(const NsSandbox *sandbox); /* its path inside, or NULL */

/* Whether someone is trying to change a linked input. If so, kill the attempt before the reset, which lets
 * them go on. From then on this sandbox holds copies only. */
bool ns_sandbox_is_threatened(NsSandbox *sandbox);

/* Writes the archive of what the attempt made. Fails if a declared output is missing. */
bool ns_sandbox_harvest(NsSandbox *sandbox, const NsSubtask *subtask, NsCapture *archive, uint64_t *files,
                        GError **error);

/* The same for a step of a workflow: adds its outputs to `made` as portions, and writes their pack. */
bool ns_sandbox_yield(NsSandbox *sandbox, const NsSubtask *subtask, NsCapture *pack, GByteArray *made,
                      GError **error);

/* Lets another step of the same job use it, whose description has taken the place of the first. Both must
 * have the same common inputs. */
void ns_sandbox_hand_on(NsSandbox *sandbox, uint64_t step_id);

/* Removes all traces of the attempt, whose processes must be gone. */
void ns_sandbox_reset(NsSandbox *sandbox);
