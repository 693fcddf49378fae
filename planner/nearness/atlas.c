#include "planner/nearness/atlas.h"

#include <math.h>

#define ESTABLISHED 256    /* more than any likeness of addresses */
#define CLEARLY_NEAR 10    /* times the speed of a site's link */
#define TRIED_BY_ADDRESS 2 /* sites, before the speed from the head helps to choose */
#define MOST_RETURNS 2     /* of a node to the queue */
#define LATEST 8           /* members that stand for a site */
#define LINK_PROBES 2      /* of each site that has that many members */
#define INSIDE_PROBES 3    /* of a site that a label names */

typedef struct {
    NsNodeId id;
    NsWhereabouts where;
    bool up, queued;
    NsSite *site; /* or NULL */
    NsPath from_head;
    bool answers;  /* another node has reached it */
    bool blind;    /* it could not be compared with another */
    bool recalled; /* it is queued to be tried again */
    unsigned returns;
} Node;

/* The search for one node's site. */
typedef struct {
    Node *node; /* or NULL */
    NsSite *tried[NS_MOST_SITES_TRIED];
    unsigned tries;
    NsSite *site;   /* that it is being compared with, or NULL */
    Node *partner;  /* in that site */
    unsigned calls; /* that have failed: first the partner's, then its own */
    NsPath inside;
    bool repeated;
    bool routine;
} Inquiry;

struct NsAtlas {
    GPtrArray *nodes, *sites;
    GQueue queue;   /* Node */
    GQueue routine; /* Node: those whose site is all but known. They come last. */
    Inquiry inquiry;
    NsSounding asked;
    NsIp home; /* of the latest node that a probe has found to be at home */
};

static void free_site(void *site)
{
    g_array_unref(((NsSite *)site)->members);
    g_free(site);
}

static NsSite *site_at(const NsAtlas *atlas, uint32_t id)
{
    return g_ptr_array_index(atlas->sites, id);
}

static NsSite *add_site(NsAtlas *atlas)
{
    NsSite *site = g_new(NsSite, 1);
    *site = (NsSite){ atlas->sites->len, .members = g_array_new(FALSE, FALSE, sizeof(NsNodeId)) };
    g_ptr_array_add(atlas->sites, site);
    return site;
}

NsAtlas *ns_atlas_new(void)
{
    NsAtlas *atlas = g_new(NsAtlas, 1);
    *atlas = (NsAtlas){ g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(free_site) };
    while (add_site(atlas)->id < NS_SITE_MAPPED) {
    }
    return atlas;
}

void ns_atlas_free(NsAtlas *atlas)
{
    g_queue_clear(&atlas->queue);
    g_queue_clear(&atlas->routine);
    g_ptr_array_unref(atlas->nodes);
    g_ptr_array_unref(atlas->sites);
    g_free(atlas);
}

static Node *node_at(const NsAtlas *atlas, NsNodeId id)
{
    return g_ptr_array_index(atlas->nodes, id - 1);
}

/* Counted from the latest. */
static Node *member_at(const NsAtlas *atlas, const NsSite *site, guint place)
{
    return node_at(atlas, g_array_index(site->members, NsNodeId, site->members->len - 1 - place));
}

static void enter(Node *node)
{
    g_array_append_val(node->site->members, node->id);
    node->site->changes++;
}

static void leave(const Node *node)
{
    for (guint i = 0; i < node->site->members->len; i++)
        if (g_array_index(node->site->members, NsNodeId, i) == node->id)
            g_array_remove_index(node->site->members, i);
    node->site->changes++;
}

static void assign(Node *node, NsSite *site)
{
    node->site = site;
    site->assigned++;
    enter(node);
}

static void enqueue(NsAtlas *atlas, Node *node)
{
    if (!node->queued)
        g_queue_push_tail(&atlas->queue, node);
    node->queued = true;
}

static void unassign(Node *node)
{
    leave(node);
    node->site->assigned--;
    node->site = NULL;
}

static bool is_same_place(const NsWhereabouts *left, const NsWhereabouts *right)
{
    return ns_ip_equal(&left->own, &right->own) && ns_ip_equal(&left->seen, &right->seen) &&
           left->label == right->label && left->mapped == right->mapped &&
           left->may_listen == right->may_listen;
}

void ns_atlas_node_up(NsAtlas *atlas, NsNodeId id, const NsWhereabouts *where)
{
    while (atlas->nodes->len < id)
        g_ptr_array_add(atlas->nodes, g_new0(Node, 1));
    Node *node = node_at(atlas, id);
    if (node->site && !is_same_place(&node->where, where))
        unassign(node);
    if (!node->site)
        *node = (Node){ id, *where, .queued = node->queued };
    node->up = true;
    if (node->site)
        enter(node);
    else if (where->mapped)
        assign(node, site_at(atlas, NS_SITE_MAPPED));
    else if (ns_ip_is_loopback(&where->seen) || ns_ip_equal(&where->seen, &where->head))
        assign(node, site_at(atlas, NS_SITE_HOME));
    else
        enqueue(atlas, node);
}

void ns_atlas_node_down(NsAtlas *atlas, NsNodeId id)
{
    Node *node = node_at(atlas, id);
    Inquiry *inquiry = &atlas->inquiry;
    node->up = false;
    if (node->site)
        leave(node);
    if (inquiry->node && inquiry->site && inquiry->partner == node)
        enqueue(atlas, inquiry->node);
    if (inquiry->node == node || (inquiry->site && inquiry->partner == node))
        *inquiry = (Inquiry){ 0 };
}

/* Behind a NAT, a node's address means something else from outside. It is not dialled from there. */
static bool may_call(const Node *dialler, const Node *listener)
{
    const NsWhereabouts *where = &listener->where;
    return where->may_listen && ns_ip_is_known(&where->own) && !ns_ip_is_loopback(&where->own) &&
           (ns_ip_equal(&where->own, &where->seen) || ns_ip_equal(&where->seen, &dialler->where.seen) ||
            (where->label && where->label == dialler->where.label));
}

static unsigned likeness(const Node *node, const Node *other)
{
    unsigned bits = ns_ip_common_bits(&node->where.seen, &other->where.seen);
    return ns_ip_equal(&node->where.seen, &other->where.seen)
               ? bits + ns_ip_common_bits(&node->where.own, &other->where.own)
               : bits;
}

static unsigned subnet_of(const Node *node)
{
    return ns_ip_subnet_bits(&node->where.seen);
}

/* One of the latest members: if it can be had, one that is known to answer. */
static Node *partner_in(const NsAtlas *atlas, const NsSite *site)
{
    for (guint i = 0; i < MIN(site->members->len, LATEST); i++)
        if (member_at(atlas, site, i)->answers)
            return member_at(atlas, site, i);
    return member_at(atlas, site, 0);
}

static bool was_tried(const Inquiry *inquiry, const NsSite *site)
{
    for (unsigned i = 0; i < inquiry->tries; i++)
        if (inquiry->tried[i] == site)
            return true;
    return false;
}

/* Nodes behind one link get about the same from the head. */
static bool is_plausible(const Node *node, const NsSite *site)
{
    double ratio = node->from_head.bandwidth / site->link.bandwidth;
    return ratio == 0 || (ratio < NS_NEAR && ratio > 1.0 / NS_NEAR);
}

static bool looks_like(const Node *node, const NsSite *site, const Node *member)
{
    return likeness(node, member) >= subnet_of(node) && is_plausible(node, site);
}

/* In a subnet, a site that others have joined goes before a lone node, which may have been misjudged. The
 * second try goes by the address alone, for subnets that hold many sites. */
static unsigned promise_of(const NsAtlas *atlas, const Inquiry *inquiry, const NsSite *site)
{
    unsigned bits = 0;
    for (guint i = 0; i < MIN(site->members->len, LATEST); i++)
        bits = MAX(bits, likeness(inquiry->node, member_at(atlas, site, i)));
    bool established = inquiry->tries != 1 && site->members->len > 1;
    return bits >= subnet_of(inquiry->node) && established ? bits + ESTABLISHED : bits;
}

/* The site to compare the node with next; NULL to turn to the head. */
static NsSite *choose_site(const NsAtlas *atlas, const Inquiry *inquiry)
{
    Node *node = inquiry->node;
    bool measured = node->from_head.bandwidth > 0;
    if (inquiry->tries == (measured ? NS_MOST_SITES_TRIED : TRIED_BY_ADDRESS))
        return NULL;
    NsSite *best = NULL;
    unsigned most = 0;
    for (uint32_t id = NS_SITE_MAPPED + 1; id < atlas->sites->len; id++) {
        NsSite *site = site_at(atlas, id);
        if (!site->members->len || was_tried(inquiry, site) || !is_plausible(node, site))
            continue;
        Node *partner = partner_in(atlas, site);
        if (!may_call(partner, node) && !may_call(node, partner)) {
            node->blind = partner->blind = true;
        } else if (promise_of(atlas, inquiry, site) >= most) {
            best = site;
            most = promise_of(atlas, inquiry, site);
        }
    }
    bool likely = most >= subnet_of(node) && most > ns_ip_common_bits(&node->where.seen, &atlas->home);
    return measured || likely ? best : NULL;
}

static NsSite *site_labelled(const NsAtlas *atlas, const char *label)
{
    for (uint32_t id = 0; id < atlas->sites->len; id++)
        if (site_at(atlas, id)->label == label)
            return site_at(atlas, id);
    return NULL;
}

/* It keeps its site until its turn comes, for those before it in the queue may be its neighbours. */
static void send_back(NsAtlas *atlas, Node *node)
{
    if (node->recalled || node->returns++ >= MOST_RETURNS || node->where.label)
        return;
    node->recalled = true;
    enqueue(atlas, node);
}

/* Whether its probe will most likely stay off the slow links. The head's own subnet may span them. */
static bool is_routine(const NsAtlas *atlas, const Node *node)
{
    bool routed = ns_ip_common_bits(&node->where.seen, &node->where.head) < subnet_of(node);
    for (uint32_t id = NS_SITE_MAPPED + 1; id < atlas->sites->len && !node->site; id++) {
        const NsSite *site = site_at(atlas, id);
        if (site->members->len > 1 && site->label == node->where.label &&
            (site->label || (routed && looks_like(node, site, member_at(atlas, site, 0)))))
            return true;
    }
    return false;
}

static void begin_inquiry(NsAtlas *atlas)
{
    atlas->inquiry.routine = !atlas->queue.length;
    Node *node = g_queue_pop_head(atlas->inquiry.routine ? &atlas->routine : &atlas->queue);
    if (!atlas->inquiry.routine && is_routine(atlas, node)) {
        g_queue_push_tail(&atlas->routine, node);
        return;
    }
    if (node->up && node->recalled && node->site->members->len == 1) {
        unassign(node);
        node->blind = false;
    }
    node->queued = node->recalled = false;
    atlas->inquiry.node = node->up && !node->site ? node : NULL;
}

/* A node may stand alone because it could not call the others, or after a bad probe. It is tried again when
 * one like it has answered a call, or has found company. */
static void recall_lone(NsAtlas *atlas, const Node *beacon)
{
    for (uint32_t id = NS_SITE_MAPPED + 1; id < atlas->sites->len; id++) {
        const NsSite *site = site_at(atlas, id);
        Node *node = site->members->len == 1 ? member_at(atlas, site, 0) : NULL;
        if (node && node != beacon && (node->blind || beacon->site->members->len > 1) &&
            looks_like(node, beacon->site, beacon))
            send_back(atlas, node);
    }
}

/* Noise only ever slows a probe, so the best counts. */
static void note_path(NsPath *path, unsigned *probes, NsPath measured)
{
    if (measured.bandwidth > path->bandwidth)
        *path = measured;
    *probes += measured.bandwidth > 0;
}

static void conclude(NsAtlas *atlas, NsSite *site)
{
    Inquiry inquiry = atlas->inquiry;
    atlas->inquiry = (Inquiry){ 0 };
    assign(inquiry.node, site);
    note_path(&site->link, &site->link_probes, inquiry.node->from_head);
    note_path(&site->inside, &site->inside_probes, inquiry.inside);
    if ((inquiry.node->answers || site->members->len > 1) && site->id != NS_SITE_HOME)
        recall_lone(atlas, inquiry.node);
}

static void found_site(NsAtlas *atlas)
{
    NsSite *site = NULL;
    for (uint32_t id = NS_SITE_MAPPED + 1; id < atlas->sites->len && !site; id++)
        if (!site_at(atlas, id)->assigned)
            site = site_at(atlas, id);
    site = site ? site : add_site(atlas);
    *site = (NsSite){ site->id, atlas->inquiry.node->where.label, site->members, .changes = site->changes };
    conclude(atlas, site);
}

static bool ask(NsAtlas *atlas, const Node *dialler, const Node *listener, NsWay way)
{
    atlas->asked = (NsSounding){ dialler->id, listener ? listener->id : 0, way };
    return true;
}

static void compare_with(NsAtlas *atlas, NsSite *site)
{
    Inquiry *inquiry = &atlas->inquiry;
    if (!was_tried(inquiry, site))
        inquiry->tried[inquiry->tries++] = site;
    inquiry->site = site;
    inquiry->partner = partner_in(atlas, site);
    inquiry->calls = 0;
}

/* The bytes go towards an end that the head has probed. From outside they then pass the very link, in the
 * very direction, that was measured. That is the node if it can be, as it has just emptied any token bucket.
 */
static bool ask_for_inside(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    bool towards_node = inquiry->node->from_head.bandwidth > 0;
    if (inquiry->calls == 0 && may_call(inquiry->partner, inquiry->node))
        return ask(atlas, inquiry->partner, inquiry->node, towards_node ? NS_WAY_PUSH : NS_WAY_PULL);
    inquiry->calls = MAX(inquiry->calls, 1);
    return inquiry->calls == 1 && may_call(inquiry->node, inquiry->partner) &&
           ask(atlas, inquiry->node, inquiry->partner, towards_node ? NS_WAY_PULL : NS_WAY_PUSH);
}

/* Each of these takes the inquiry one step further. True if that needs a probe. */

static bool judge(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    const NsSite *site = inquiry->site;
    double inside = inquiry->inside.bandwidth;
    double from_head = inquiry->node->from_head.bandwidth;
    if (inside == 0 && ask_for_inside(atlas))
        return true;
    double ratio = inside / fmax(site->link.bandwidth, from_head);
    /* The link may have been busy when it was measured. */
    bool doubtful = site->link_probes < LINK_PROBES || (ratio < CLEARLY_NEAR && inside < NS_FAST_LINK);
    if (ratio >= NS_NEAR && doubtful && from_head == 0)
        return ask(atlas, inquiry->node, NULL, NS_WAY_PULL);
    if (ratio >= NS_NEAR) {
        conclude(atlas, inquiry->site);
        return false;
    }
    if (inside == 0)
        inquiry->node->blind = inquiry->partner->blind = true;
    inquiry->inside = (NsPath){ 0 };
    inquiry->site = NULL;
    return false;
}

static bool follow_label(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    NsSite *site = site_labelled(atlas, inquiry->node->where.label);
    if (inquiry->node->from_head.bandwidth == 0 && (!site || site->link_probes < LINK_PROBES))
        return ask(atlas, inquiry->node, NULL, NS_WAY_PULL);
    if (!site) {
        found_site(atlas);
        return false;
    }
    if (!inquiry->site && site->members->len && site->members->len <= INSIDE_PROBES)
        compare_with(atlas, site);
    if (inquiry->site && inquiry->inside.bandwidth == 0 && ask_for_inside(atlas))
        return true;
    conclude(atlas, site);
    return false;
}

static void come_home(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    /* A lone node with a fast path to one at home has been misjudged. */
    if (inquiry->site && inquiry->site->members->len == 1 && inquiry->inside.bandwidth >= NS_FAST_LINK) {
        inquiry->partner->from_head = (NsPath){ 0 };
        send_back(atlas, inquiry->partner);
    }
    atlas->home = inquiry->node->where.seen;
    conclude(atlas, site_at(atlas, NS_SITE_HOME));
}

/* A busy machine can make a near node seem far, so the likeliest site is tried once more before a new one is
 * founded. NULL if there is none. */
static NsSite *second_chance(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    NsSite *site = inquiry->tried[0];
    if (inquiry->repeated || !site || !site->members->len ||
        !looks_like(inquiry->node, site, partner_in(atlas, site)))
        return NULL;
    inquiry->repeated = true;
    return site;
}

static bool advance(NsAtlas *atlas)
{
    Inquiry *inquiry = &atlas->inquiry;
    if (inquiry->node->where.label)
        return follow_label(atlas);
    if (inquiry->node->from_head.bandwidth >= NS_FAST_LINK) {
        come_home(atlas);
        return false;
    }
    if (inquiry->site)
        return judge(atlas);
    NsSite *site = choose_site(atlas, inquiry);
    if (!site && inquiry->node->from_head.bandwidth > 0)
        site = second_chance(atlas);
    if (site)
        compare_with(atlas, site);
    else if (inquiry->node->from_head.bandwidth > 0)
        found_site(atlas);
    else
        return ask(atlas, inquiry->node, NULL, NS_WAY_PULL);
    return false;
}

bool ns_atlas_next(NsAtlas *atlas, NsSounding *sounding)
{
    while (!ns_atlas_is_complete(atlas)) {
        if (!atlas->inquiry.node) {
            begin_inquiry(atlas);
        } else if (advance(atlas)) {
            *sounding = atlas->asked;
            return true;
        }
    }
    return false;
}

void ns_atlas_found(NsAtlas *atlas, const NsFinding *finding)
{
    Inquiry *inquiry = &atlas->inquiry;
    NsPath path = { fmax(finding->bandwidth, 1), finding->round_trip };
    if (!inquiry->node)
        return;
    if (atlas->asked.listener && finding->reached) {
        node_at(atlas, atlas->asked.listener)->answers = true;
        inquiry->inside = path;
    } else if (atlas->asked.listener) {
        inquiry->calls++;
    } else if (finding->reached) {
        inquiry->node->from_head = path;
    } else if (inquiry->node->returns++ < MOST_RETURNS) {
        enqueue(atlas, inquiry->node);
        *inquiry = (Inquiry){ 0 };
    } else {
        conclude(atlas, site_at(atlas, NS_SITE_HOME));
    }
}

bool ns_atlas_is_complete(const NsAtlas *atlas)
{
    return !atlas->inquiry.node && !atlas->queue.length && !atlas->routine.length;
}

bool ns_atlas_needs_links(const NsAtlas *atlas)
{
    return atlas->queue.length || (atlas->inquiry.node && !atlas->inquiry.routine);
}

uint32_t ns_atlas_count_sites(const NsAtlas *atlas)
{
    return atlas->sites->len;
}

const NsSite *ns_atlas_site(const NsAtlas *atlas, uint32_t id)
{
    return site_at(atlas, id);
}

const NsSite *ns_atlas_site_of(const NsAtlas *atlas, NsNodeId node)
{
    return node <= atlas->nodes->len && node_at(atlas, node)->up ? node_at(atlas, node)->site : NULL;
}

char *ns_site_name(const NsSite *site)
{
    if (site->id <= NS_SITE_MAPPED)
        return g_strdup(site->id == NS_SITE_HOME ? "Near the head" : "In the topology");
    return site->label ? g_strdup_printf("Site %s", site->label)
                       : g_strdup_printf("Site #%u", site->id - NS_SITE_MAPPED);
}
