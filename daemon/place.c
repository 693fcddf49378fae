#include "daemon/place.h"

json_object *ns_answer_place(const NsClient *client, const NsQuery *query, GError **error)
{
    return json_object_new_object();
}
