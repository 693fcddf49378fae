/* The chance that a node stays up, from its age, its record, the pool's, and the time of the week.
 *
 * It learns from one event at a time and keeps no history. It does no I/O and reads no clock: times are Unix
 * seconds, and from one call to the next they do not go back. An up spell ends, for this purpose, with a
 * spell that is NS_SPELL_FAILED or NS_SPELL_OFF; other kinds censor it. */
#pragma once

#include "logger/history.h"

typedef struct NsForecaster NsForecaster;

NsForecaster *ns_forecaster_new(void);
void ns_forecaster_free(NsForecaster *forecaster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsForecaster, ns_forecaster_free)

/* Nodes are small numbers from 0, and need no introduction. An event that does not change the kind of spell
 * changes nothing. One that is older than other nodes' latest is taken as well as it can be. */
void ns_forecaster_record(NsForecaster *forecaster, uint32_t node, NsEvent event);

/* Takes back the event that ended the node's latest up spell, which then goes on from its old start. The
 * head does this when a returning node's journal tells it better, and then records what the journal says. */
void ns_forecaster_retract(NsForecaster *forecaster, uint32_t node);

/* The chance, strictly between 0 and 1, that the node stays up from `now` for `horizon` seconds more. A node
 * that is down, or was never seen, is taken to have come up just now. The cost does not grow with the
 * number of nodes or events. */
double ns_forecaster_survival(NsForecaster *forecaster, uint32_t node, double now, double horizon);

/* The constant rate a second that would give that same chance. Always finite and above 0. */
double ns_forecaster_hazard(NsForecaster *forecaster, uint32_t node, double now, double horizon);
