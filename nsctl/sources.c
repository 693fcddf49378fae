#include "nsctl/sources.h"

#include "nsctl/snapshot.h"

#define MIXED "" /* whoever ships binaries for several architectures has a script that chooses */

static void add_architecture(const char **known, const char *architecture)
{
    if (architecture)
        *known = !*known || g_str_equal(*known, architecture) ? architecture : MIXED;
}

static void on_binary(void *known, const char *path, const char *architecture)
{
    add_architecture(known, architecture);
}

static bool send_source(NsWorkflow *workflow, NsFlowFile *file, NsCourier *courier, const char **architecture,
                        GError **error)
{
    g_autoptr(NsSnapshot) snapshot = ns_snapshot_new(courier, on_binary, architecture);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    NsBundle bundle;
    ns_snapshot_drop_times(snapshot);
    if (!ns_snapshot_add(snapshot, file->path, file->path, error) ||
        !ns_snapshot_finish(snapshot, &bundle, NULL, error))
        return false;
    ns_bundles_add(bytes, &bundle);
    file->bundle = ns_workflow_keep(workflow, bytes->data, bytes->len);
    return true;
}

bool ns_sources_send(NsWorkflow *workflow, NsChannel *channel, GError **error)
{
    g_autoptr(NsCourier) courier = ns_courier_new(channel);
    g_autofree const char **architectures = g_new0(const char *, workflow->files->len + 1);
    for (guint i = 0; i < workflow->files->len; i++) {
        NsFlowFile *file = ns_workflow_file(workflow, i);
        if (file->maker == NS_NO_STEP && !send_source(workflow, file, courier, &architectures[i], error))
            return false;
    }
    for (guint i = 0; i < workflow->steps->len; i++) {
        NsFlowStep *step = ns_workflow_step(workflow, i);
        bool stated = step->spec.architecture != NULL;
        for (uint32_t at = 0; !stated && at < step->reads; at++)
            add_architecture(&step->spec.architecture,
                             architectures[ns_workflow_input(workflow, step, at)->file]);
    }
    return ns_courier_flush(courier, error);
}
