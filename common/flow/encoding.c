/* A workflow as it travels and is stored: a header, then an item for each file and each step. */
#include "common/command.h"
#include "common/flow/workflow.h"
#include "common/policy.h"

typedef struct {
    uint32_t files, steps;
    NsBytes reads; /* numbers: a file and a unit each */
} Header;

typedef struct {
    NsFlowStep step;
    NsBytes spec;
    uint64_t signature;
} Item;

#define HEADER(member) NS_FIELD(Header, member)
#define FILE_FIELD(member) NS_FIELD(NsFlowFile, member)
#define ITEM(member) NS_FIELD(Item, member)

static const NsField *const header_fields = NS_FIELDS(HEADER(files), HEADER(steps), HEADER(reads));
static const NsField *const file_fields =
    NS_FIELDS(FILE_FIELD(path), FILE_FIELD(maker), FILE_FIELD(unit), FILE_FIELD(type), FILE_FIELD(final),
              FILE_FIELD(size), FILE_FIELD(bundle));
static const NsField *const item_fields =
    NS_FIELDS(ITEM(step.name), ITEM(step.line), ITEM(step.always), ITEM(step.first_read), ITEM(step.reads),
              ITEM(step.first_file), ITEM(step.files), ITEM(spec), ITEM(signature));

GBytes *ns_workflow_encode(const NsWorkflow *workflow)
{
    GByteArray *out = g_byte_array_new();
    g_autoptr(GByteArray) reads = g_byte_array_new();
    for (guint i = 0; i < workflow->reads->len; i++) {
        ns_numbers_add(reads, g_array_index(workflow->reads, NsFlowRead, i).file);
        ns_numbers_add(reads, g_array_index(workflow->reads, NsFlowRead, i).unit);
    }
    ns_encode_item(out, header_fields,
                   &(Header){ workflow->files->len, workflow->steps->len, ns_bytes_of_array(reads) });
    for (guint i = 0; i < workflow->files->len; i++)
        ns_encode_item(out, file_fields, ns_workflow_file(workflow, i));
    for (guint i = 0; i < workflow->steps->len; i++) {
        const NsFlowStep *step = ns_workflow_step(workflow, i);
        g_autoptr(GBytes) spec = ns_step_spec_encode(&step->spec);
        ns_encode_item(out, item_fields, &(Item){ *step, ns_bytes_of(spec), step->spec.signature });
    }
    return g_byte_array_free_to_bytes(out);
}

static bool take_files(NsWorkflow *workflow, const Header *header, NsBytes *rest)
{
    for (NsFlowFile file; workflow->files->len < header->files; g_array_append_val(workflow->files, file))
        if (!ns_decode_item(rest, file_fields, &file) || !ns_path_is_inside(file.path) ||
            strlen(file.path) >= PATH_MAX || file.type >= NS_TYPES ||
            (file.bundle.size && file.bundle.size != NS_BUNDLE_SIZE))
            return false;
    for (size_t at = 0; at + 1 < ns_numbers_count(header->reads); at += 2) {
        NsFlowRead read = { (uint32_t)ns_numbers_at(header->reads, at),
                            ns_numbers_at(header->reads, at + 1) };
        if (read.file >= header->files)
            return false;
        g_array_append_val(workflow->reads, read);
    }
    return true;
}

/* Whether it reads only what comes before it, and makes a file for each of its outputs and no other. */
static bool fits(const NsWorkflow *workflow, const NsFlowStep *step, uint32_t first_read)
{
    uint64_t files = 0;
    NS_FOR_EACH_TEXT (output, step->spec.outputs)
        files += MIN(ns_command_path_has_unit(&step->spec, output) ? step->spec.units : 1, UINT32_MAX);
    if (step->spec.kind > NS_STEP_RANGE || step->spec.unit_width || files != step->files ||
        step->first_read != first_read || step->reads > workflow->reads->len - first_read ||
        step->first_file + files > workflow->files->len)
        return false;
    for (uint32_t i = 0; i < step->reads; i++) {
        uint32_t maker = ns_workflow_file(workflow, ns_workflow_input(workflow, step, i)->file)->maker;
        if (maker != NS_NO_STEP && maker >= workflow->steps->len)
            return false;
    }
    for (uint32_t i = 0; i < step->files; i++)
        if (ns_workflow_file(workflow, step->first_file + i)->maker != workflow->steps->len)
            return false;
    return true;
}

static bool take_steps(NsWorkflow *workflow, const Header *header, NsBytes *rest, GError **error)
{
    uint32_t reads = 0;
    uint32_t made = 0;
    for (Item item; workflow->steps->len < header->steps; g_array_append_val(workflow->steps, item.step)) {
        if (!ns_decode_item(rest, item_fields, &item) ||
            !ns_step_spec_decode(item.spec, &item.step.spec, error) ||
            !ns_policy_check(&item.step.spec, error) || !fits(workflow, &item.step, reads))
            return false;
        item.step.spec.signature = item.signature;
        reads += item.step.reads;
        made += item.step.files;
    }
    for (guint i = 0; i < workflow->files->len; i++)
        made -= ns_workflow_file(workflow, i)->maker != NS_NO_STEP;
    return made == 0 && reads == workflow->reads->len;
}

NsWorkflow *ns_workflow_decode(GBytes *encoded, GError **error)
{
    g_autoptr(NsWorkflow) workflow = ns_workflow_new();
    g_autoptr(GError) cause = NULL;
    NsBytes rest = ns_bytes_of(workflow->encoded = g_bytes_ref(encoded));
    Header header;
    if (ns_decode_item(&rest, header_fields, &header) && header.steps <= NS_MAX_STEPS &&
        take_files(workflow, &header, &rest) && take_steps(workflow, &header, &rest, &cause))
        return g_steal_pointer(&workflow);
    ns_fail(error, NS_ERROR_USAGE, "%s", cause ? cause->message : "the workflow's description is malformed");
    return NULL;
}
