#include "daemon/paths.h"

#include <inttypes.h>

char *ns_path_of_segment(const NsHead *head, uint64_t intake)
{
    return g_strdup_printf("%s/" NS_FOLDER_CONTENT "/%" PRIu64, head->folder, intake);
}

char *ns_path_of_job(const NsHead *head, uint64_t job)
{
    return g_strdup_printf("%s/" NS_FOLDER_OUTPUT "/%" PRIu64, head->folder, job);
}

char *ns_path_of_part(const NsHead *head, uint64_t job, NsAttemptId attempt, NsStream part)
{
    g_autofree char *folder = ns_path_of_job(head, job);
    return g_strdup_printf("%s/%" PRIx64 ".%s", folder, attempt, ns_part_name(part));
}

char *ns_path_of_partial(const NsHead *head, const NsUpload *upload)
{
    return g_strdup_printf("%s/" NS_FOLDER_PARTIAL "/%" PRIx64 ".%" PRIu64 ".%s", head->folder,
                           upload->attempt, upload->serial, ns_part_name(upload->stream));
}

char *ns_path_of_saved(const NsHead *head, uint64_t job, const NsDigest *digest)
{
    g_autofree char *folder = ns_path_of_job(head, job);
    NsDigestText name = digest ? ns_digest_text(digest) : (NsDigestText){ "" };
    return g_build_filename(folder, "saved", name.text, NULL);
}

char *ns_path_of_checkpoints(const NsHead *head, uint64_t job)
{
    return g_strdup_printf("%s/" NS_FOLDER_CHECKPOINTS "/%" PRIu64, head->folder, job);
}

char *ns_path_of_checkpoint(const NsHead *head, uint64_t job, uint64_t end)
{
    g_autofree char *folder = ns_path_of_checkpoints(head, job);
    return g_strdup_printf("%s/%" PRIu64, folder, end);
}
