/* Captures a job's cargo, sends the head what it lacks, and puts the bundles into the step's description. */
#pragma once

#include "common/channel.h"
#include "nsctl/cargo.h"

typedef struct NsShipment NsShipment;

/* The description then points into the shipment. Its architecture is set only if it is NULL. */
NsShipment *ns_shipment_send(const NsCargo *cargo, NsStepSpec *step, GBytes *table, NsChannel *channel,
                             GError **error);
void ns_shipment_free(NsShipment *shipment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsShipment, ns_shipment_free)
