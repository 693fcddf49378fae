/* Which nodes are near each other: it sorts them into sites, and says whom to probe for that.
 *
 * A site is the nodes behind one slow link. A new node is compared with a few sites, those with the most
 * similar addresses first, so the probes grow with the nodes and not with the pairs. docs/servers.md has the
 * rules. Like the planner, it does no I/O and reads no clock. */
#pragma once

#include "common/ip.h"
#include "planner/planner.h"

#define NS_FAST_LINK 80e6 /* bytes a second: a node that gets this from the head is at home */
#define NS_NEAR 3         /* times the speed of a site's link, between two of its nodes */
#define NS_MOST_SITES_TRIED 6

typedef struct {
    NsIp own, seen;    /* its address, as it and as the head see it */
    NsIp head;         /* the head's, on that link */
    const char *label; /* of its site: interned, or NULL */
    bool may_listen;
    bool mapped; /* the administrator's topology has it */
} NsWhereabouts;

typedef struct {
    double bandwidth, round_trip; /* 0 until measured */
} NsPath;

typedef struct {
    uint32_t id;
    const char *label; /* or NULL */
    GArray *members;   /* NsNodeId: those that are up, the latest last */
    NsPath link;       /* from the head */
    NsPath inside;     /* between two members */
    unsigned link_probes, inside_probes;
    unsigned assigned; /* members, up or down */
    uint64_t changes;  /* rises when one comes or goes */
} NsSite;

/* The ids of two sites that are always there. */
enum {
    NS_SITE_HOME,   /* nodes on the head's machine, or with a fast link to it */
    NS_SITE_MAPPED, /* nodes that the topology has */
};

/* A probe to be made. A listener of 0 is the head. */
typedef struct {
    NsNodeId dialler, listener;
    NsWay way;
} NsSounding;

typedef struct NsAtlas NsAtlas;

NsAtlas *ns_atlas_new(void);
void ns_atlas_free(NsAtlas *atlas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsAtlas, ns_atlas_free)

/* A node that returns to the same whereabouts keeps its site. */
void ns_atlas_node_up(NsAtlas *atlas, NsNodeId id, const NsWhereabouts *where);
void ns_atlas_node_down(NsAtlas *atlas, NsNodeId id);

/* False if all nodes have their sites. Each sounding must be answered before the next is asked for. */
bool ns_atlas_next(NsAtlas *atlas, NsSounding *sounding);
void ns_atlas_found(NsAtlas *atlas, const NsFinding *finding);
bool ns_atlas_is_complete(const NsAtlas *atlas);

/* False once the probes that are left should all stay inside their sites, where no download disturbs them. */
bool ns_atlas_needs_links(const NsAtlas *atlas);

/* Ids run from 0 to below the count. */
uint32_t ns_atlas_count_sites(const NsAtlas *atlas);
const NsSite *ns_atlas_site(const NsAtlas *atlas, uint32_t id);

/* NULL if the node is down, or has none yet. */
const NsSite *ns_atlas_site_of(const NsAtlas *atlas, NsNodeId node);

/* For people. Free it with g_free. */
char *ns_site_name(const NsSite *site);
