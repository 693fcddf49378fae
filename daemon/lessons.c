#include "daemon/lessons.h"

#define SAVES_A_TRIM 1024

/* A row that is replaced gets a new id, so the lowest ids are those that the planner has forgotten. */
static void trim(NsHead *head)
{
    ns_store_write(head->store,
                   "DELETE FROM lessons WHERE node = 0 AND id <="
                   " (SELECT id FROM lessons WHERE node = 0 ORDER BY id DESC LIMIT 1 OFFSET ?)",
                   NS_VALUES(NS_INT(NS_COMMANDS_REMEMBERED)));
}

void ns_lessons_save(NsHead *head, const NsLesson *lesson)
{
    ns_store_write(head->store, "REPLACE INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                   NS_VALUES(NS_INT(lesson->signature), NS_INT(lesson->node), NS_REAL(lesson->level),
                             NS_REAL(lesson->variance), NS_REAL(lesson->startup), NS_REAL(lesson->spread),
                             NS_REAL(lesson->bytes), NS_REAL(lesson->change)));
    if (head->lessons_saved++ % SAVES_A_TRIM == 0)
        trim(head);
}

void ns_lessons_restore(NsHead *head, NsDatabase *reader)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader,
        "SELECT signature, node, level, variance, startup, spread, bytes, change FROM lessons ORDER BY id",
        NS_NO_VALUES);
    while (ns_rows_next(rows)) {
        NsLesson lesson = { .signature = ns_rows_int(rows) };
        lesson.node = (NsNodeId)ns_rows_int(rows);
        lesson.level = ns_rows_real(rows);
        lesson.variance = ns_rows_real(rows);
        lesson.startup = ns_rows_real(rows);
        lesson.spread = ns_rows_real(rows);
        lesson.bytes = ns_rows_real(rows);
        lesson.change = ns_rows_real(rows);
        ns_planner_teach(head->planner, &lesson);
    }
}
