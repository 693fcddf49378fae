/* Workflow files, as a step may add them to its job: that way they name no file of this machine. */
#include "tests/fuzz/fuzz.h"

#include "common/flow/workflow.h"

static bool has_file(void *unused, const char *path)
{
    return g_str_has_prefix(path, "in");
}

void fuzz_workflow(NsBytes input)
{
    g_autofree char *text = fuzz_text(input);
    GError *error = NULL;
    NsFlowOptions options = { NS_SOURCES_OF_JOB, .has_file = has_file };
    g_autoptr(NsWorkflow) workflow = ns_workflow_parse("input", text, &options, &error);
    if (!fuzz_verdict(workflow, &error))
        return;
    for (uint32_t i = 0; i < workflow->steps->len; i++) {
        const NsFlowStep *step = ns_workflow_step(workflow, i);
        for (uint32_t read = 0; read < step->reads; read++) {
            const NsFlowFile *file =
                ns_workflow_file(workflow, ns_workflow_input(workflow, step, read)->file);
            g_assert(ns_path_is_inside(file->path) && (file->maker == NS_NO_STEP || file->maker < i));
        }
    }
}
