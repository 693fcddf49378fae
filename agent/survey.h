/* Probes the path to the head or to another node, when the head asks for it. */
#pragma once

#include "agent/agent.h"

/* On the loop: takes an NS_MSG_SURVEY, and answers it when the probe has ended. */
void ns_survey_take(NsAgent *agent, const NsSurvey *order);
