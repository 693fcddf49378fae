/* A log that is being read. Its format passes on what it finds, in any order, as events or as spells. */
#pragma once

#include "common/bytes.h"
#include "logger/boots.h"
#include "logger/clock.h"

/* A spell's start or end. Unlike events, spells may overlap. */
typedef struct {
    double time;
    NsCause cause;
    bool opens;
} NsEdge;

typedef struct {
    NsTimeline *timeline;
    GArray *edges; /* NsEdge, or NULL */
} NsLogNode;

typedef struct {
    const char *path; /* for messages */
    const NsImportOptions *options;
    NsBytes content; /* ends with a NUL beyond its size */
    NsClock clock;
    NsHistory *history;
    size_t line;          /* being read, or 0 */
    double first, last;   /* the times seen */
    bool lists_up_spells; /* so a time that no spell covers is unobserved, where otherwise it is up */
    bool closed;          /* nothing was observed after `last`, whatever --until says */

    GPtrArray *nodes; /* NsLogNode */
    GHashTable *by_spelling;
    const char *recent_name;
    NsLogNode *recent;
} NsLog;

void ns_log_init(NsLog *log, const char *path, const NsImportOptions *options);
void ns_log_clear(NsLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NsLog, ns_log_clear)

static inline const char *ns_log_text(const NsLog *log)
{
    return (const char *)log->content.data;
}

/* These errors name the file and the line. The second adds them to an error that is set, and returns false.
 */
bool ns_log_fail(const NsLog *log, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool ns_log_locate(const NsLog *log, GError **error);
bool ns_log_time(NsLog *log, const char *text, double *time, GError **error);

/* Notes "WHAT: COUNT.", unless that is 0. */
void ns_log_count(const NsLog *log, size_t count, const char *what);

/* Adds the node if it is new. NULL if the name cannot be shown. */
NsLogNode *ns_log_node(NsLog *log, const char *name, GError **error);

void ns_log_event(NsLog *log, NsLogNode *node, double time, NsCause cause);
void ns_log_edge(NsLog *log, NsLogNode *node, NsEdge edge);

/* `end` is INFINITY for a spell that is still open. */
bool ns_log_spell(NsLog *log, NsLogNode *node, double start, double end, NsCause cause, GError **error);

/* Takes the finished boots of a log that is about one machine. */
bool ns_log_machine(NsLog *log, const NsBoots *boots, GError **error);
