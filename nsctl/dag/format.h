/* What a format's reader tells dag.c, in any order. Tasks are numbered from 0 as they are first named. A
 * `line` of 0 is unknown. */
#pragma once

#include "nsctl/dag/dag.h"

/* The task of this name. It is an error, later, if nothing defines it. */
uint32_t dag_task(NsDag *dag, const char *name, size_t line);
const char *dag_name(const NsDag *dag, uint32_t task);

/* `work` is the flop of each unit. Refuses a second definition. */
bool dag_define(NsDag *dag, uint32_t task, size_t line, double work, uint64_t units, GError **error);

/* A file that no task makes is at the head, and one that none reads goes there. Its size is what its maker
 * says. Of several makers, a task reads from those that are its parents, or else from all. */
void dag_use(NsDag *dag, uint32_t task, const char *file, double size, bool makes);
void dag_keep(NsDag *dag, uint32_t task); /* its latest output goes to the head, even if it is read */
void dag_order(NsDag *dag, uint32_t parent, uint32_t child);

/* A time, a size or an amount of work. One below 0 becomes 0, with a note. `what` names it in the error. */
bool dag_number(NsDag *dag, size_t line, const char *what, const char *text, double *number, GError **error);

/* Sets a usage error that starts with the place, and returns false. */
bool dag_fail(const NsDag *dag, size_t line, GError **error, const char *format, ...) G_GNUC_PRINTF(4, 5);

bool dag_read_dax(NsDag *dag, const GString *text, GError **error);
bool dag_read_dot(NsDag *dag, const GString *text, GError **error);
bool dag_read_wfformat(NsDag *dag, const GString *text, GError **error);

bool dag_read_own(NsDag *dag, const char *path, const GString *text, GError **error);

bool dag_is_dot(const GString *text);
