#include "common/flow/portion.h"

#include "common/codec.h"

#define F(member) NS_FIELD(NsPortion, member)

static const NsField *const fields = NS_FIELDS(F(kind), F(path), F(index), F(mode), F(size), F(digest),
                                               F(data), F(pack), F(offset), F(shared));

void ns_portion_put(GByteArray *out, const NsPortion *portion)
{
    ns_encode_item(out, fields, portion);
}

static bool is_sound(const NsPortion *portion)
{
    if (portion->kind == NS_PORTION_SOURCE)
        return portion->data.size == NS_BUNDLE_SIZE;
    return portion->kind < NS_PORTION_KINDS && portion->mode <= 0777 &&
           portion->digest.size == sizeof(NsDigest) &&
           (!*portion->path || ns_path_is_inside(portion->path)) && portion->size <= INT64_MAX / 2 &&
           portion->offset <= INT64_MAX / 2 && (!portion->data.size || portion->data.size == portion->size);
}

bool ns_portion_take(NsBytes *rest, NsPortion *portion)
{
    NsBytes after = *rest;
    if (!ns_decode_item(&after, fields, portion) || !is_sound(portion))
        return false;
    *rest = after;
    return true;
}

bool ns_portion_is_listed(const NsPortion *portion)
{
    return portion->data.size || !portion->size;
}

bool ns_portion_is_on_nodes(const NsPortion *portion)
{
    return !ns_portion_is_listed(portion) && !portion->pack;
}

uint64_t ns_portion_file_size(const NsPortion *first, NsBytes rest)
{
    uint64_t size = first->size;
    for (NsPortion next; ns_portion_take(&rest, &next) && next.index;)
        size += next.size;
    return size;
}
