/* The agent's side of its runners. A runner is started when its slot is first needed. */
#pragma once

#include "agent/agent.h"

typedef struct NsSlots NsSlots;
typedef struct NsSlot NsSlot;

typedef struct {
    void (*ended)(void *attempt, NsResult result); /* its slot is free again by then */
    void (*checkpointed)(void *attempt);
} NsSlotHandlers;

typedef struct {
    uint64_t step, id;
    NsBytes step_frame, frame;
    void *attempt; /* for the handlers */
} NsSlotOrder;

NsSlots *ns_slots_new(NsAgent *agent, const NsSlotHandlers *handlers);
bool ns_slots_have_room(const NsSlots *slots);

/* NULL if no runner could be started. */
NsSlot *ns_slots_start(NsSlots *slots, const NsSlotOrder *order);
void ns_slot_kill(NsSlot *slot);

/* Passes the head's latest beat on to the runners that are busy. */
void ns_slots_renew(NsSlots *slots);

/* Has free runners remove the sandboxes that they keep for the step. */
void ns_slots_forget(NsSlots *slots, uint64_t step);
