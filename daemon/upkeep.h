/* A thread that makes the automatic backups and deletes old jobs, and the queries `backup` and `check`. */
#pragma once

#include "daemon/clients.h"

bool ns_upkeep_start(NsHead *head, const NsHeadOptions *options, GError **error);

NsAnswer ns_answer_backup, ns_answer_check;
