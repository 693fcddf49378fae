/* Our own workflow files. Nothing is run, so a step takes the time that it states. */
#include "common/flow/workflow.h"
#include "nsctl/dag/format.h"

#include <sys/stat.h>

#define USUAL_SECONDS 1 /* of a unit that states none */

static double size_of(const NsFlowFile *file)
{
    struct stat status;
    bool measured = !file->size && file->maker == NS_NO_STEP && stat(file->path, &status) == 0;
    return measured ? (double)status.st_size : (double)file->size;
}

static bool read_step(NsDag *dag, const NsWorkflow *workflow, const NsFlowStep *step, GError **error)
{
    uint32_t task = dag_task(dag, step->name, step->line);
    for (uint32_t i = 0; i < step->reads; i++) {
        const NsFlowFile *file = ns_workflow_file(workflow, ns_workflow_input(workflow, step, i)->file);
        dag_use(dag, task, file->path, size_of(file), false);
    }
    for (uint32_t i = 0; i < step->files; i++) {
        const NsFlowFile *file = ns_workflow_file(workflow, step->first_file + i);
        dag_use(dag, task, file->path, size_of(file), true);
        if (file->final)
            dag_keep(dag, task);
    }
    double seconds = step->spec.cost > 0 ? step->spec.cost : USUAL_SECONDS;
    return dag_define(dag, task, step->line, seconds * NS_DAG_SPEED, step->spec.units, error);
}

bool dag_read_own(NsDag *dag, const char *path, const GString *text, GError **error)
{
    g_autoptr(NsWorkflow) workflow =
        ns_workflow_parse(path, text->str, &(NsFlowOptions){ NS_SOURCES_ASSUMED }, error);
    bool read = workflow;
    for (guint i = 0; read && i < workflow->steps->len; i++)
        read = read_step(dag, workflow, ns_workflow_step(workflow, i), error);
    return read;
}
