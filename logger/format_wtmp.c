/* /var/log/wtmp, or a copy of it. */
#include "logger/format.h"
#include "logger/wtmp.h"

static bool read_log(NsLog *log, GError **error)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    NsBoots boots = { events };
    return ns_wtmp_parse(log->path, log->content, &boots, error) && ns_log_machine(log, &boots, error);
}

static bool recognise(const NsLog *log)
{
    return ns_wtmp_recognise(log->content);
}

const NsFormat ns_format_wtmp = { "wtmp", recognise, read_log, .binary = true };
