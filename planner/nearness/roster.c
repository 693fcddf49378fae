#include "planner/nearness/roster.h"

#include <math.h>

#define MOST_ACCUSATIONS 2 /* that nobody else has borne out */
#define WITNESSES 2        /* who must fail to reach a node */
#define FAST_POOL 8        /* nodes at home, and none elsewhere, after which no fetch waits for probes */
#define LONGEST_SURVEY 10  /* seconds for which searches wait for the probes to end */

typedef struct {
    const char *name;
    uint32_t stated; /* its vertex in the topology, or its label's */
    bool may_listen, reached;
    double barred_until;
    unsigned misses; /* of probes that were to reach it */

    bool placed;
    uint32_t vertex; /* in its region, if it is placed */
    NsNodeId source;
    unsigned group;
    NsStepId step; /* of its latest large fetch */

    NsNodeId accuser; /* who has deposed it, until another bears that out */
    unsigned accusations;
    double accused_at;
} Node;

typedef struct {
    NsRegion *region; /* or NULL */
    double planned;   /* when its servers were last weighed against the other nodes */
    bool stale;
    NsStepId step;   /* of the latest large fetch of any member */
    NsNodeId leader; /* the first to fetch for that step */
} Area;

struct NsRoster {
    const NsNetwork *topology;
    NsHazardOf *hazard;
    void *data;
    NsAtlas *atlas;
    GArray *nodes, *areas; /* by id; an area is a site's */
    GQueue unproven;       /* ids of servers that may not have been reached */
    NsNodeId proving;      /* or 0 */
    bool searching;
    uint32_t turn;        /* the site to look at first */
    double put_off_since; /* for the probes' sake; or infinite */
};

static void clear_area(void *area)
{
    g_clear_pointer(&((Area *)area)->region, ns_region_free);
}

NsRoster *ns_roster_new(const NsNetwork *topology, NsHazardOf *hazard, void *data)
{
    NsRoster *roster = g_new(NsRoster, 1);
    *roster = (NsRoster){ topology,
                          hazard,
                          data,
                          ns_atlas_new(),
                          g_array_new(FALSE, TRUE, sizeof(Node)),
                          g_array_new(FALSE, TRUE, sizeof(Area)),
                          .put_off_since = INFINITY };
    g_array_set_clear_func(roster->areas, clear_area);
    return roster;
}

void ns_roster_free(NsRoster *roster)
{
    ns_atlas_free(roster->atlas);
    g_array_unref(roster->nodes);
    g_array_unref(roster->areas);
    g_queue_clear(&roster->unproven);
    g_free(roster);
}

/* Node 0 stands for the head. The pointer lasts until a higher id is asked for. */
static Node *node_at(const NsRoster *roster, NsNodeId id)
{
    if (id >= roster->nodes->len)
        g_array_set_size(roster->nodes, id + 1);
    return &g_array_index(roster->nodes, Node, id);
}

static Area *area_of(const NsRoster *roster, const NsSite *site)
{
    g_array_set_size(roster->areas, ns_atlas_count_sites(roster->atlas));
    return &g_array_index(roster->areas, Area, site->id);
}

static NsNodeId member_at(const NsSite *site, guint place)
{
    return g_array_index(site->members, NsNodeId, place);
}

static bool may_need_servers(const NsSite *site)
{
    return site->id == NS_SITE_MAPPED
               ? site->members->len > 0
               : site->id != NS_SITE_HOME && site->members->len > 1 && site->link.bandwidth < NS_FAST_LINK;
}

static void set_source(NsRoster *roster, Node *node, NsNodeId source)
{
    if (node->source)
        node_at(roster, node->source)->group--;
    node->source = source;
    if (source && node_at(roster, source)->group++ == 0 && !node_at(roster, source)->reached)
        g_queue_push_tail(&roster->unproven, GUINT_TO_POINTER(source));
}

static bool lives_in(const NsRoster *roster, NsNodeId id, const NsRegion *region)
{
    const NsSite *site = id ? ns_atlas_site_of(roster->atlas, id) : NULL;
    return site && site->id == region->site;
}

/* A node that has changed sites has no place in the new one's plan yet. */
static bool is_placed(const NsRoster *roster, NsNodeId id)
{
    const NsSite *site = ns_atlas_site_of(roster->atlas, id);
    const NsRegion *region = site ? area_of(roster, site)->region : NULL;
    const Node *node = node_at(roster, id);
    return region && node->placed && node->vertex < region->nodes->len &&
           ns_region_node(region, node->vertex) == id;
}

static void follow_plan(NsRoster *roster, const NsRegion *region)
{
    for (uint32_t vertex = 0; vertex < region->nodes->len; vertex++) {
        if (!lives_in(roster, ns_region_node(region, vertex), region))
            continue;
        Node *node = node_at(roster, ns_region_node(region, vertex));
        node->placed = ns_network_vertex(region->network, vertex)->works;
        node->vertex = vertex;
        set_source(roster, node, ns_region_source(region, vertex));
    }
}

/* A member that is fetching the same input has the bytes so far, which need not cross the link again. If
 * there is one, the others stand back. Returns their NsVertex. */
static GPtrArray *narrow_heirs(const NsRoster *roster, const Area *area, NsNodeId server)
{
    GPtrArray *idle = g_ptr_array_new();
    bool any_busy = false;
    for (uint32_t vertex = 0; vertex < area->region->nodes->len; vertex++) {
        const Node *node = node_at(roster, ns_region_node(area->region, vertex));
        NsVertex *drawn = ns_network_vertex(area->region->network, vertex);
        if (node->source == server && drawn->may_serve && node->step != area->step)
            g_ptr_array_add(idle, drawn);
        any_busy |= node->source == server && drawn->may_serve && node->step == area->step;
    }
    if (!any_busy)
        g_ptr_array_set_size(idle, 0);
    return idle;
}

static void let_serve(const GPtrArray *vertices, bool may_serve)
{
    for (guint i = 0; vertices && i < vertices->len; i++)
        ((NsVertex *)g_ptr_array_index(vertices, i))->may_serve = may_serve;
}

/* Takes the node out of its plan. Its group gets another server without waiting for a search. */
static void displace(NsRoster *roster, NsNodeId id)
{
    if (!is_placed(roster, id))
        return;
    Area *area = area_of(roster, ns_atlas_site_of(roster->atlas, id));
    Node *node = node_at(roster, id);
    g_autoptr(GPtrArray) idle = node->group ? narrow_heirs(roster, area, id) : NULL;
    let_serve(idle, false);
    ns_region_drop(area->region, node->vertex);
    let_serve(idle, true);

    if (node->group)
        follow_plan(roster, area->region);
    set_source(roster, node, 0);
    node->placed = false;
    area->stale = true;
}

static void bar(NsRoster *roster, NsNodeId id, double until)
{
    Node *node = node_at(roster, id);
    node->barred_until = until;
    node->reached = false;
    node->misses = 0;
    displace(roster, id);
}

void ns_roster_node_up(NsRoster *roster, NsNodeId id, const char *name, NsWhereabouts where)
{
    uint32_t stated = roster->topology ? ns_network_find(roster->topology, name) : NS_NO_VERTEX;
    if (stated == NS_NO_VERTEX && roster->topology && where.label)
        stated = ns_network_find(roster->topology, where.label);
    where.mapped = stated != NS_NO_VERTEX && stated != roster->topology->head;
    /* Another machine would find itself at a loopback address. */
    bool callable = ns_ip_is_known(&where.own) && !ns_ip_is_loopback(&where.own);
    *node_at(roster, id) = (Node){ name, stated, where.may_listen && callable };
    ns_atlas_node_up(roster->atlas, id, &where);
}

static void bear_out(NsRoster *roster, Node *server)
{
    Node *accuser = node_at(roster, server->accuser);
    accuser->accusations -= accuser->accusations > 0;
    server->accuser = 0;
}

void ns_roster_node_down(NsRoster *roster, NsNodeId id)
{
    displace(roster, id);
    bear_out(roster, node_at(roster, id));
    ns_atlas_node_down(roster->atlas, id);
}

/* The next of the server's group to try to reach it, or 0. */
static NsNodeId witness_for(const NsRoster *roster, NsNodeId server)
{
    const NsSite *site = ns_atlas_site_of(roster->atlas, server);
    unsigned passed = 0;
    for (guint i = 0; site && i < site->members->len; i++)
        if (node_at(roster, member_at(site, i))->source == server &&
            passed++ == node_at(roster, server)->misses)
            return member_at(site, i);
    return 0;
}

bool ns_roster_next_probe(NsRoster *roster, NsSounding *sounding)
{
    while (roster->unproven.length) {
        NsNodeId id = GPOINTER_TO_UINT(g_queue_pop_head(&roster->unproven));
        Node *node = node_at(roster, id);
        node->misses = node->misses < node->group ? node->misses : 0;
        NsNodeId witness = node->reached ? 0 : witness_for(roster, id);
        if (witness) {
            *sounding = (NsSounding){ witness, roster->proving = id, NS_WAY_NONE };
            return true;
        }
    }
    return ns_atlas_next(roster->atlas, sounding);
}

void ns_roster_found(NsRoster *roster, double now, const NsFinding *finding)
{
    NsNodeId id = roster->proving;
    Node *node = node_at(roster, id);
    roster->proving = 0;
    if (!id)
        ns_atlas_found(roster->atlas, finding);
    else if (finding->reached)
        node->reached = true;
    else if (++node->misses < MIN(WITNESSES, node->group))
        g_queue_push_head(&roster->unproven, GUINT_TO_POINTER(id));
    else
        bar(roster, id, now + NS_UNREACHABLE);
}

static bool is_old(const Area *area, double now)
{
    return !area->region || now > area->planned + NS_PLAN_LIFE;
}

/* Any other server would fetch again what these have begun to: the first node of a new site, and the servers
 * of a young plan. */
static bool is_favoured(const NsRoster *roster, double now, const NsSite *site, NsNodeId id)
{
    const Area *area = area_of(roster, site);
    return is_placed(roster, id) ? node_at(roster, id)->group && !is_old(area, now) : id == area->leader;
}

static NsRegion *draw(const NsRoster *roster, double now, const NsSite *site, bool with_servers)
{
    g_autoptr(GArray) residents = g_array_new(FALSE, FALSE, sizeof(NsResident));
    for (guint i = 0; i < site->members->len; i++) {
        NsNodeId id = member_at(site, i);
        const Node *node = node_at(roster, id);
        NsResident resident = { id,
                                node->name,
                                node->source,
                                is_placed(roster, id),
                                with_servers && node->may_listen && now >= node->barred_until,
                                is_favoured(roster, now, site, id),
                                with_servers ? roster->hazard(roster->data, id) : 0,
                                node->stated };
        g_array_append_val(residents, resident);
    }
    return ns_region_draw(site, roster->topology, residents);
}

static bool is_due(const NsRoster *roster, const NsSite *site)
{
    const Area *area = area_of(roster, site);
    return may_need_servers(site) && (!area->region || area->stale || area->region->changes != site->changes);
}

NsRegion *ns_roster_next_search(NsRoster *roster, double now)
{
    bool surveying = !ns_atlas_is_complete(roster->atlas);
    roster->put_off_since = surveying ? fmin(roster->put_off_since, now) : INFINITY;
    bool early = surveying && now < roster->put_off_since + LONGEST_SURVEY;
    if (early && ns_atlas_needs_links(roster->atlas))
        return NULL;
    uint32_t count = ns_atlas_count_sites(roster->atlas);
    for (uint32_t i = 0; i < count; i++) {
        const NsSite *site = ns_atlas_site(roster->atlas, (roster->turn + i) % count);
        /* A first plan lets the input start across the link. Later members catch up from the server. */
        if (is_due(roster, site) && !(early && area_of(roster, site)->region)) {
            area_of(roster, site)->stale = false;
            roster->turn = site->id + 1;
            roster->searching = true;
            return draw(roster, now, site, true);
        }
    }
    if (!early)
        roster->put_off_since = INFINITY;
    return NULL;
}

void ns_roster_adopt(NsRoster *roster, double now, NsRegion *region)
{
    Area *area = area_of(roster, ns_atlas_site(roster->atlas, region->site));
    area->planned = is_old(area, now) ? now : area->planned;
    clear_area(area);
    area->region = region;
    roster->searching = false;
    for (uint32_t vertex = 0; vertex < region->nodes->len; vertex++) { /* what has happened meanwhile */
        NsNodeId id = ns_region_node(region, vertex);
        NsVertex *drawn = ns_network_vertex(region->network, vertex);
        const Node *node = node_at(roster, id);
        if (id && (!lives_in(roster, id, region) ||
                   (drawn->may_serve && (now < node->barred_until || !node->may_listen)))) {
            ns_region_drop(region, vertex);
            area->stale = true;
        }
    }
    follow_plan(roster, region);
}

static bool is_at_fault(const Node *node, double now)
{
    return node->accusations > MOST_ACCUSATIONS && now < node->accused_at + NS_UNREACHABLE;
}

void ns_roster_complain(NsRoster *roster, double now, NsNodeId id, NsNodeId server)
{
    if (!server || server >= roster->nodes->len)
        return;
    Node *node = node_at(roster, id);
    if (node->source != server) {
        if (node_at(roster, server)->accuser != id)
            bear_out(roster, node_at(roster, server));
        return;
    }
    node->accusations = now < node->accused_at + NS_UNREACHABLE ? node->accusations + 1 : 1;
    node->accused_at = now;
    if (is_at_fault(node, now))
        return;
    node_at(roster, server)->accuser = id;
    ns_roster_shun(roster, now, server);
}

void ns_roster_shun(NsRoster *roster, double now, NsNodeId server)
{
    bar(roster, server, now + NS_SHUNNED);
}

void ns_roster_note_use(NsRoster *roster, double now, NsNodeId id, NsStepId step)
{
    const NsSite *site = ns_atlas_site_of(roster->atlas, id);
    if (!site)
        return;
    Area *area = area_of(roster, site);
    area->leader = area->step == step ? area->leader : id;
    area->step = node_at(roster, id)->step = step;
    area->stale |= area->region && is_old(area, now);
}

NsNodeId ns_roster_source(const NsRoster *roster, double now, NsNodeId id)
{
    const Node *node = node_at(roster, id);
    return node_at(roster, node->source)->reached && !is_at_fault(node, now) ? node->source : 0;
}

unsigned ns_roster_group_size(const NsRoster *roster, NsNodeId id)
{
    return node_at(roster, id)->reached ? node_at(roster, id)->group : 0;
}

static bool seems_all_fast(const NsAtlas *atlas)
{
    return ns_atlas_count_sites(atlas) == NS_SITE_MAPPED + 1 &&
           ns_atlas_site(atlas, NS_SITE_HOME)->link_probes >= FAST_POOL;
}

bool ns_roster_is_decided(const NsRoster *roster, NsNodeId id)
{
    const NsSite *site = ns_atlas_site_of(roster->atlas, id);
    const Node *node = node_at(roster, id);
    if (node->source)
        return node_at(roster, node->source)->reached;
    if (node->group)
        return node->reached;
    if (site && (site->id == NS_SITE_HOME || site->link.bandwidth >= NS_FAST_LINK))
        return true;
    if (!ns_atlas_is_complete(roster->atlas) && !seems_all_fast(roster->atlas))
        return false;
    return !site || !may_need_servers(site) || is_placed(roster, id);
}

bool ns_roster_is_at_rest(const NsRoster *roster)
{
    for (uint32_t id = 0; id < ns_atlas_count_sites(roster->atlas); id++)
        if (is_due(roster, ns_atlas_site(roster->atlas, id)))
            return false;
    return ns_atlas_is_complete(roster->atlas) && !roster->unproven.length && !roster->proving &&
           !roster->searching;
}

NsPicture ns_roster_picture(const NsRoster *roster)
{
    const NsNetwork *topology = roster->topology;
    NsPicture picture =
        ns_picture_start(topology ? ns_network_vertex(topology, topology->head)->name : "head");
    for (uint32_t id = 0; id < ns_atlas_count_sites(roster->atlas); id++) {
        const NsSite *site = ns_atlas_site(roster->atlas, id);
        if (may_need_servers(site) && area_of(roster, site)->region) {
            ns_picture_add(&picture, site, area_of(roster, site)->region);
        } else if (site->members->len) {
            NsRegion *region = draw(roster, 0, site, false);
            region->plan = ns_place_at(region->network, NS_NOMINAL_DEMAND, NULL, 0);
            ns_picture_add(&picture, site, region);
            ns_region_free(region);
        }
    }
    return picture;
}
