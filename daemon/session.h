/* One agent's connection: its enrolment, or its control link. */
#pragma once

#include "daemon/jobs.h"
#include "daemon/members.h"

#include <openssl/ssl.h>

void ns_session_accept(NsHead *head, SSL *connection);

/* Sends the message once all that has been written so far is durable. Messages keep their order. */
void ns_session_send(NsSession *session, const NsMessage *message);

/* Sends the assignment, after the step's description if this link has not had it. */
void ns_session_assign(NsSession *session, const NsStep *step, const NsAttempt *attempt, double patience);

/* At once, so the end of the step must be durable. */
void ns_session_forget_step(NsSession *session, NsStepId step);

/* Call once a beat: drops the connections that have gone silent. */
void ns_sessions_beat(NsHead *head);
void ns_sessions_close_all(NsHead *head);

void ns_session_close(NsSession *session, const char *cause);
