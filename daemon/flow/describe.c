/* What a node is told of a step, and of the files that an attempt reads. */
#include "daemon/flow/state.h"

#define MOST_COMMON 1000 /* sources in a spec */

uint64_t describe_signature(const NsFlow *flow, uint32_t place)
{
    uint64_t job = flow->job->step_spec.signature;
    return place || *flow->job->job_spec.workflow
               ? MAX(ns_workflow_step(flow->workflow, place)->spec.signature ^ job, 1)
               : job;
}

/* Its sources stay in a sandbox from one subtask to the next, unless they are too many for a spec. */
static void add_common_sources(const NsFlow *flow, const NsFlowStep *described, GByteArray *bundles)
{
    for (uint32_t i = 0; ns_step_shares_inputs(&described->spec) && i < described->reads; i++) {
        const NsFlowRead *read = ns_workflow_input(flow->workflow, described, i);
        NsBytes bundle = ns_workflow_file(flow->workflow, read->file)->bundle;
        if (read->unit == NS_ALL_UNITS && bundles->len < MOST_COMMON * NS_BUNDLE_SIZE)
            g_byte_array_append(bundles, bundle.data, (guint)bundle.size);
    }
}

/* The parts of a range would lie on many nodes, so they all go to the head. */
static void add_products(const NsFlow *flow, const NsFlowStep *described, bool to_head, GByteArray *products)
{
    uint32_t next = described->first_file;
    NS_FOR_EACH_TEXT (output, described->spec.outputs) {
        const NsFlowFile *file = ns_workflow_file(flow->workflow, next);
        bool leaves = to_head || file->final || described->spec.kind == NS_STEP_RANGE;
        ns_numbers_add(products, file->type | (leaves ? NS_PRODUCT_TO_HEAD : 0));
        next += ns_command_path_has_unit(&described->spec, output) ? (uint32_t)described->spec.units : 1;
    }
}

void ns_flow_describe_step(const NsFlow *flow, NsStep *step, bool again)
{
    const NsFlowStep *described = ns_workflow_step(flow->workflow, step->place);
    g_autoptr(GByteArray) bundles = g_byte_array_new();
    g_autoptr(GByteArray) products = g_byte_array_new();
    NsStepSpec spec = described->spec;
    if ((spec.wired = *flow->job->job_spec.workflow)) {
        add_common_sources(flow, described, bundles);
        add_products(flow, described, again || flow->via_head, products);
        spec.inputs = ns_bytes_of_array(bundles);
        spec.products = ns_bytes_of_array(products);
    }
    step->name = described->name;
    step->bytes = ns_step_spec_encode(&spec);
    ns_step_spec_decode(ns_bytes_of(step->bytes), &step->spec, NULL);
    step->spec.signature = describe_signature(flow, step->place);
}

static uint32_t first_read_from(const NsWorkflow *workflow, const NsFlowStep *step, uint64_t unit)
{
    uint32_t at = 0;
    for (uint32_t end = step->reads; at < end;) {
        uint32_t middle = (at + end) / 2;
        if (ns_workflow_input(workflow, step, middle)->unit < unit)
            at = middle + 1;
        else
            end = middle;
    }
    return at;
}

static void list_file(const NsFlow *flow, uint32_t index, GByteArray *portions)
{
    const NsFlowFile *file = ns_workflow_file(flow->workflow, index);
    const Content *content = flow_content(flow, index);
    if (file->maker == NS_NO_STEP)
        ns_portion_put(portions, &(NsPortion){ NS_PORTION_SOURCE, .data = file->bundle });
    for (uint32_t i = 0; i < content->count; i++)
        ns_portion_put(portions, &content->portions[i]);
}

bool ns_flow_list_inputs(const NsStep *step, NsSpan span, size_t most, GByteArray *portions)
{
    const NsFlow *flow = step->live->flow;
    const NsFlowStep *described = ns_workflow_step(flow->workflow, step->place);
    size_t in_spec = ns_bundles_count(step->spec.inputs);
    for (uint32_t i = first_read_from(flow->workflow, described, NS_ALL_UNITS);
         i < described->reads && portions->len <= most; i++) {
        uint32_t file = ns_workflow_input(flow->workflow, described, i)->file;
        if (in_spec && ns_workflow_file(flow->workflow, file)->maker == NS_NO_STEP)
            in_spec--;
        else
            list_file(flow, file, portions);
    }
    for (uint32_t i = first_read_from(flow->workflow, described, span.first);
         i < described->reads && ns_workflow_input(flow->workflow, described, i)->unit < span.end &&
         portions->len <= most;
         i++)
        list_file(flow, ns_workflow_input(flow->workflow, described, i)->file, portions);
    return portions->len <= most;
}
