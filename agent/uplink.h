/* The agent's link to the head: dialling, greeting, beats, and passing on what arrives. */
#pragma once

#include "agent/agent.h"

/* From here on it redials whenever the link is down. */
void ns_uplink_start(NsAgent *agent);

/* Up means welcomed. While it is down, sending does nothing. */
bool ns_uplink_is_up(const NsAgent *agent);
bool ns_uplink_is_drained(const NsAgent *agent);
void ns_uplink_send(NsAgent *agent, const NsMessage *message);
void ns_uplink_send_frames(NsAgent *agent, NsBytes frames);

/* Tells the head at once if a transfer has changed the measured bandwidth. */
void ns_uplink_share_bandwidth(NsAgent *agent);

/* Drops the link, if there is one, and makes a new one. */
void ns_uplink_renounce(NsAgent *agent, const char *cause);

/* Out of turn, to bring news. */
void ns_uplink_send_beat(NsAgent *agent);
