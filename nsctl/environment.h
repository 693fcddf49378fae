/* The submitter's environment, as a task should get it. */
#pragma once

#include <glib.h>

/* Appends every variable, as NsTexts, but those that belong to this login, terminal or machine. */
void ns_environment_capture(GString *variables);
