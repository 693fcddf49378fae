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

/* These stay in a sandbox from one subtask to the next. Between single steps that pays only if they are
 * large, since steps that differ in them cannot share a sandbox. */
static void add_common_sources(const NsFlow *flow, const NsFlowStep *described, GByteArray *bundles)
{
    uint64_t least = ns_step_shares_inputs(&described->spec) ? 0 : NS_OWN_BLOB;
    for (uint32_t i = 0; i < described->reads && bundles->len < MOST_COMMON * NS_BUNDLE_SIZE; i++) {
        const NsFlowRead *read = ns_workflow_input(flow->workflow, described, i);
        NsBytes bundle = ns_workflow_file(flow->workflow, read->file)->bundle;
        if (bundle.size && read->unit == NS_ALL_UNITS && flow_content(flow, read->file)->readers > 1 &&
            ns_bundles_at(bundle, 0).size >= least)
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
        add_products(flow, described, again || spec.once || flow->via_head, products);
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
    for (uint32_t i = 0; i < content->count; i++) {
        NsPortion portion = content->portions[i];
        portion.shared = content->readers > 1;
        ns_portion_put(portions, &portion);
    }
}

bool ns_flow_list_inputs(const NsStep *step, NsSpan span, size_t most, GByteArray *portions)
{
    const NsFlow *flow = step->live->flow;
    const NsFlowStep *described = ns_workflow_step(flow->workflow, step->place);
    NsBytes common = step->spec.inputs;
    for (uint32_t i = first_read_from(flow->workflow, described, NS_ALL_UNITS);
         i < described->reads && portions->len <= most; i++) {
        uint32_t file = ns_workflow_input(flow->workflow, described, i)->file;
        NsBytes bundle = ns_workflow_file(flow->workflow, file)->bundle;
        if (common.size && bundle.size && memcmp(common.data, bundle.data, bundle.size) == 0)
            common = (NsBytes){ common.data + bundle.size, common.size - bundle.size };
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
