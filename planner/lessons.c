/* What outlasts a step: each node's speed, and what the latest commands took. */
#include "planner/state.h"

#include <math.h>

#define NEWS 0.01 /* a smaller change to a node's level, or to its variance, is not worth a write */

typedef struct {
    NsLesson lesson;
    GList in_order;
} Command;

const NsLesson *lessons_of_command(const NsPlanner *planner, uint64_t signature)
{
    const Command *command = g_hash_table_lookup(planner->commands, &signature);
    return command ? &command->lesson : NULL;
}

static void keep_command(NsPlanner *planner, const NsLesson *lesson)
{
    Command *command = g_hash_table_lookup(planner->commands, &lesson->signature);
    if (command) {
        g_queue_unlink(&planner->commands_by_age, &command->in_order);
    } else {
        command = g_new(Command, 1);
        *command = (Command){ *lesson, { .data = command } };
        g_hash_table_add(planner->commands, command);
    }
    command->lesson = *lesson;
    g_queue_push_tail_link(&planner->commands_by_age, &command->in_order);
    if (planner->commands_by_age.length > NS_COMMANDS_REMEMBERED)
        g_hash_table_remove(planner->commands, g_queue_pop_head_link(&planner->commands_by_age)->data);
}

static void count_speed(NsPlanner *planner, Node *node, int sign)
{
    if (!node->serving)
        return;
    planner->speed += sign * node->speed * node->slots;
    for (GList *each = node->pairings.head; each; each = each->next)
        pairing_count(each->data, sign);
}

static void keep_node(NsPlanner *planner, Node *node, Belief level)
{
    count_speed(planner, node, -1);
    node->level = level;
    node->speed = exp(-CLAMP(level.mean, -10, 10));
    count_speed(planner, node, +1);
    dispatch_reconsider_node(planner, node);
}

void ns_planner_teach(NsPlanner *planner, const NsLesson *lesson)
{
    if (lesson->node)
        keep_node(planner, planner_node(planner, lesson->node), (Belief){ lesson->level, lesson->variance });
    else
        keep_command(planner, lesson);
}

void lessons_learn_command(NsPlanner *planner, const NsLesson *lesson)
{
    keep_command(planner, lesson);
    planner_act(planner, &(NsAction){ NS_ACTION_LESSON, .lesson = *lesson });
}

void lessons_learn_node(NsPlanner *planner, Node *node, Belief level)
{
    if (fabs(level.mean - node->level.mean) < NEWS && fabs(level.variance - node->level.variance) < NEWS)
        return;
    keep_node(planner, node, level);
    planner_act(planner,
                &(NsAction){ NS_ACTION_LESSON, .lesson = { 0, node->id, level.mean, level.variance } });
}
