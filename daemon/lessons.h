/* Stores what the planner learns of nodes and commands, and teaches it to the next. */
#pragma once

#include "daemon/head.h"

void ns_lessons_save(NsHead *head, const NsLesson *lesson);

/* The members must have been restored. */
void ns_lessons_restore(NsHead *head, NsDatabase *reader);
