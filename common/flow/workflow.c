#include "common/flow/workflow.h"

#include "common/flow/rules.h"
#include "common/text.h"

NsWorkflow *ns_workflow_new(void)
{
    NsWorkflow *workflow = g_new(NsWorkflow, 1);
    *workflow = (NsWorkflow){ g_array_new(FALSE, FALSE, sizeof(NsFlowStep)),
                              g_array_new(FALSE, FALSE, sizeof(NsFlowFile)),
                              g_array_new(FALSE, FALSE, sizeof(NsFlowRead)), g_string_new(NULL),
                              g_string_chunk_new(4096) };
    return workflow;
}

void ns_workflow_free(NsWorkflow *workflow)
{
    g_array_unref(workflow->steps);
    g_array_unref(workflow->files);
    g_array_unref(workflow->reads);
    g_string_free(workflow->settings, TRUE);
    g_string_chunk_free(workflow->texts);
    g_clear_pointer(&workflow->encoded, g_bytes_unref);
    g_free(workflow);
}

NsBytes ns_workflow_keep(NsWorkflow *workflow, const void *data, size_t size)
{
    return (NsBytes){ size ? (const uint8_t *)g_string_chunk_insert_len(workflow->texts, data, (gssize)size)
                           : NULL,
                      size };
}

/* A rule may start with a brace too, as in "{}.gz: {}". */
static bool is_json(const char *text)
{
    text += rules_blank_length(text);
    char next = text[*text ? 1 + strspn(text + 1, " \t\r\n") : 0];
    return (*text == '{' && next == '"') || (*text == '[' && next == '{');
}

NsWorkflow *ns_workflow_parse(const char *path, const char *text, const NsFlowOptions *options,
                              GError **error)
{
    g_auto(Rules) rules = rules_new(path, options);
    if (!rules_take_arguments(&rules, error) ||
        !(is_json(text) ? rules_read_json : rules_read_makefile)(&rules, text, error))
        return NULL;
    return rules_build(&rules, error);
}

NsWorkflow *ns_workflow_read(const char *path, const NsFlowOptions *options, GError **error)
{
    g_autoptr(GString) text = ns_text_load(path, NS_MAX_WORKFLOW, "split it between jobs", error);
    return text && ns_text_decode(path, text, error) ? ns_workflow_parse(path, text->str, options, error)
                                                     : NULL;
}
