/* The options that `analyze` and `report` share: --format, --table and --horizon. */
#pragma once

#include "analyzer/report/report.h"
#include "common/options.h"

extern const GOptionEntry ns_report_options[];

/* Sets the report's format, table and horizon. `json` is whether --json was given. */
bool ns_report_options_read(bool json, NsReport *report, GError **error);
