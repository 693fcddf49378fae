#include "sim/mesh.h"

#include <math.h>

#define NO_LIMIT 1e15 /* bytes a second; finite, so that it can be multiplied by no time */
#define TOGETHER 1e-9 /* flows whose times left differ by less than this part end at one moment */

typedef struct {
    double capacity;
    GQueue routes;
    uint64_t round; /* in which the next three were set */
    double spare;
    size_t rising; /* flows whose rate is not fixed yet */
    SimEntry share;
} Link;

typedef struct {
    Link *link;
    GList in_link;
} Hop;

struct SimRoute {
    SimMesh *mesh;
    SimHeap flows;       /* by the `served` at which they end */
    double rate;         /* of each */
    double served, mark; /* the integral of that, and the time up to which it goes */
    uint64_t round;
    bool fixed, changed;
    SimTimer timer;
    GList in_changed;

    bool stream;      /* it has one flow, and is not listed */
    SimRoute *source; /* or NULL */
    bool level;       /* it has all that its source has */
    bool ahead;       /* it has more, and waits */
    bool slower;      /* than its source */
    GQueue followers;
    GList in_followers;

    uint32_t hop_count;
    Hop hops[];
};

struct SimMesh {
    SimClock *clock;
    Link *links;
    GHashTable *routes; /* that are busy */
    GQueue changed;
    SimTimer settle;
    uint64_t round;
    GPtrArray *affected, *crossed; /* the routes and the links of this round */
    SimHeap shares;
};

static guint hash_route(const void *key)
{
    const SimRoute *route = key;
    guint hash = 0;
    for (uint32_t i = 0; i < route->hop_count; i++)
        hash = hash * 1000003 + (guint)(route->hops[i].link - route->mesh->links);
    return hash;
}

static gboolean routes_are_equal(const void *left, const void *right)
{
    const SimRoute *a = left;
    const SimRoute *b = right;
    bool equal = a->hop_count == b->hop_count;
    for (uint32_t i = 0; equal && i < a->hop_count; i++)
        equal = a->hops[i].link == b->hops[i].link;
    return equal;
}

SimMesh *sim_mesh_new(SimClock *clock, const double *capacities, size_t count)
{
    SimMesh *mesh = g_new(SimMesh, 1);
    *mesh = (SimMesh){ clock, g_new(Link, count), g_hash_table_new(hash_route, routes_are_equal),
                       .affected = g_ptr_array_new(), .crossed = g_ptr_array_new() };
    for (size_t i = 0; i < count; i++)
        mesh->links[i] = (Link){ capacities[i], .share.owner = &mesh->links[i] };
    return mesh;
}

void sim_mesh_free(SimMesh *mesh)
{
    sim_timer_stop(mesh->clock, &mesh->settle);
    g_hash_table_unref(mesh->routes);
    g_ptr_array_unref(mesh->affected);
    g_ptr_array_unref(mesh->crossed);
    sim_heap_clear(&mesh->shares);
    g_free(mesh->links);
    g_free(mesh);
}

static double bytes_left(const SimRoute *route)
{
    return sim_heap_first(&route->flows)->key - route->served;
}

/* Brings the route up to date, and cancels what was expected of it. */
static void advance(SimRoute *route)
{
    SimClock *clock = route->mesh->clock;
    route->served += route->rate * (clock->now - route->mark);
    route->level = route->level && !(route->slower && clock->now > route->mark);
    route->mark = clock->now;
    if (route->timer.entry.place)
        sim_timer_stop(clock, &route->timer);
}

static void forget_change(SimRoute *route)
{
    if (route->changed)
        g_queue_unlink(&route->mesh->changed, &route->in_changed);
    route->changed = false;
}

static void include(SimRoute *route)
{
    if (route->round == route->mesh->round)
        return;
    route->round = route->mesh->round;
    route->fixed = false;
    advance(route);
    forget_change(route);
    g_ptr_array_add(route->mesh->affected, route);
}

static void include_link(SimMesh *mesh, Link *link)
{
    link->round = mesh->round;
    link->spare = link->capacity;
    link->rising = 0;
    g_ptr_array_add(mesh->crossed, link);
    for (const GList *each = link->routes.head; each; each = each->next) {
        link->rising += ((SimRoute *)each->data)->flows.count;
        include(each->data);
    }
}

static void find_affected(SimMesh *mesh, SimRoute *changed)
{
    mesh->round++;
    g_ptr_array_set_size(mesh->affected, 0);
    g_ptr_array_set_size(mesh->crossed, 0);
    include(changed);
    for (guint next = 0; next < mesh->affected->len; next++) {
        SimRoute *route = g_ptr_array_index(mesh->affected, next);
        for (uint32_t i = 0; i < route->hop_count; i++)
            if (route->hops[i].link->round != mesh->round)
                include_link(mesh, route->hops[i].link);
        for (const GList *each = route->followers.head; each; each = each->next)
            include(each->data);
        if (route->source)
            include(route->source);
    }
}

/* Returns how many routes it has fixed: streams that wait for this one can go no faster. */
static guint fix(SimRoute *route, double rate) /* NOLINT(misc-no-recursion): as deep as servers are chained */
{
    if (route->fixed)
        return 0;
    guint count = 1;
    route->fixed = true;
    route->rate = rate;
    for (uint32_t i = 0; i < route->hop_count; i++) {
        route->hops[i].link->spare -= rate * (double)route->flows.count;
        route->hops[i].link->rising -= route->flows.count;
    }
    for (const GList *each = route->followers.head; each; each = each->next)
        if (((SimRoute *)each->data)->level)
            count += fix(each->data, rate);
    return count;
}

static double share_of(const Link *link)
{
    return link->spare / (double)link->rising;
}

/* Returns how many routes it has fixed. */
static guint fill(const Link *link)
{
    double share = share_of(link);
    guint count = 0;
    for (const GList *each = link->routes.head; each; each = each->next)
        count += fix(each->data, share);
    return count;
}

/* Progressive filling. One link is often the limit of all, so the first is found without a heap. A link's
 * share only grows, so a stale one is mended when it comes first. */
static void set_rates(SimMesh *mesh)
{
    Link *const *links = (Link *const *)mesh->crossed->pdata;
    const Link *narrowest = NULL;
    guint rising = mesh->affected->len;
    for (guint i = 0; i < mesh->affected->len; i++)
        if (((SimRoute *)mesh->affected->pdata[i])->ahead)
            rising -= fix(mesh->affected->pdata[i], 0);
    for (guint i = 0; i < mesh->crossed->len; i++)
        if (links[i]->rising && (!narrowest || links[i]->spare * (double)narrowest->rising <
                                                   narrowest->spare * (double)links[i]->rising))
            narrowest = links[i];
    rising -= narrowest ? fill(narrowest) : 0;
    for (guint i = 0; rising && i < mesh->crossed->len; i++)
        if (links[i]->rising)
            sim_heap_put(&mesh->shares, &links[i]->share, share_of(links[i]));
    for (SimEntry *first; (first = sim_heap_first(&mesh->shares));) {
        Link *link = first->owner;
        if (link->rising && share_of(link) > first->key) {
            sim_heap_put(&mesh->shares, first, share_of(link));
            continue;
        }
        sim_heap_remove(&mesh->shares, first);
        rising -= link->rising ? fill(link) : 0;
    }
    for (guint i = 0; rising && i < mesh->affected->len; i++)
        rising -= fix(g_ptr_array_index(mesh->affected, i), NO_LIMIT);
}

static double time_to_level(const SimRoute *route)
{
    const SimRoute *source = route->source;
    if (source && route->ahead)
        return source->rate > 0 ? fmax(bytes_left(source) - bytes_left(route), 0) / source->rate : INFINITY;
    return source && !route->level && route->rate > source->rate
               ? fmax(bytes_left(route) - bytes_left(source), 0) / (route->rate - source->rate)
               : INFINITY;
}

static double time_to_end(const SimRoute *route)
{
    double left = bytes_left(route);
    return left > 0 ? left / route->rate : 0;
}

static void on_level(void *data);
static void on_ended(void *data);

/* Only the next event among the routes needs a timer, since it leads to another round. */
static void await_next(SimMesh *mesh)
{
    SimRoute *const *routes = (SimRoute *const *)mesh->affected->pdata;
    double soonest = INFINITY;
    for (guint i = 0; i < mesh->affected->len; i++) {
        SimRoute *route = routes[i];
        route->slower = route->source && route->rate < route->source->rate;
        route->timer.entry.key = MIN(time_to_end(route), time_to_level(route));
        soonest = MIN(soonest, route->timer.entry.key);
    }
    double due = soonest * (1 + TOGETHER);
    for (guint i = 0; i < mesh->affected->len; i++)
        if (routes[i]->timer.entry.key <= due)
            sim_timer_set(mesh->clock, &routes[i]->timer, mesh->clock->now + soonest,
                          time_to_end(routes[i]) <= due ? on_ended : on_level, routes[i]);
}

static void settle(void *data)
{
    SimMesh *mesh = data;
    for (SimRoute *route; (route = g_queue_peek_head(&mesh->changed));) {
        find_affected(mesh, route);
        set_rates(mesh);
        await_next(mesh);
    }
}

static void note_change(SimRoute *route)
{
    SimMesh *mesh = route->mesh;
    if (!route->changed)
        g_queue_push_tail_link(&mesh->changed, &route->in_changed);
    route->changed = true;
    sim_timer_set(mesh->clock, &mesh->settle, mesh->clock->now, settle, mesh);
}

static void on_level(void *data)
{
    SimRoute *route = data;
    advance(route);
    route->level = true;
    route->ahead = false;
    note_change(route);
}

static void on_ended(void *data)
{
    SimRoute *route = data;
    SimFlow *flow = sim_heap_first(&route->flows)->owner;
    bool others = route->flows.count > 1;
    sim_flow_stop(flow);
    if (others && sim_heap_first(&route->flows)->key <= flow->end.key) {
        sim_timer_set(route->mesh->clock, &route->timer, route->mark, on_ended, route);
        note_change(route);
    }
    flow->call(flow->data);
}

static SimRoute *open_route(SimMesh *mesh, SimPath path, bool stream)
{
    SimRoute *route = g_malloc(sizeof(SimRoute) + path.count * sizeof(Hop));
    *route = (SimRoute){ mesh, .in_changed.data = route, .stream = stream, .in_followers.data = route };
    for (uint32_t i = 0; i < path.count; i++)
        if (mesh->links[path.links[i]].capacity > 0)
            route->hops[route->hop_count++] = (Hop){ &mesh->links[path.links[i]], { route } };
    SimRoute *busy = stream ? NULL : g_hash_table_lookup(mesh->routes, route);
    if (busy) {
        g_free(route);
        return busy;
    }
    if (!stream)
        g_hash_table_add(mesh->routes, route);
    for (uint32_t i = 0; i < route->hop_count; i++)
        g_queue_push_tail_link(&route->hops[i].link->routes, &route->hops[i].in_link);
    return route;
}

static void detach_follower(SimRoute *source, SimRoute *follower)
{
    note_change(source);
    note_change(follower);
    g_queue_unlink(&source->followers, &follower->in_followers);
    follower->source = NULL;
    follower->ahead = false;
}

static void close_route(SimRoute *route)
{
    for (uint32_t i = 0; i < route->hop_count; i++) {
        GQueue *routes = &route->hops[i].link->routes;
        g_queue_unlink(routes, &route->hops[i].in_link);
        if (routes->head)
            note_change(routes->head->data);
    }
    if (route->source)
        detach_follower(route->source, route);
    while (route->followers.head)
        detach_follower(route, route->followers.head->data);
    if (!route->stream)
        g_hash_table_remove(route->mesh->routes, route);
    forget_change(route);
    sim_heap_clear(&route->flows);
    g_free(route);
}

static void join(SimFlow *flow, SimRoute *route, double bytes, SimCall *call, void *data)
{
    advance(route);
    *flow = (SimFlow){ route, { .owner = flow }, call, data };
    sim_heap_put(&route->flows, &flow->end, route->served + bytes);
    note_change(route);
}

void sim_flow_start(SimFlow *flow, SimMesh *mesh, SimPath path, double bytes, SimCall *call, void *data)
{
    join(flow, open_route(mesh, path, false), bytes, call, data);
}

void sim_flow_stream(SimFlow *flow, SimMesh *mesh, SimPath path, double bytes, const SimFlow *source,
                     SimCall *call, void *data)
{
    SimRoute *route = open_route(mesh, path, true);
    route->source = source ? source->route : NULL;
    if (route->source) {
        g_queue_push_tail_link(&route->source->followers, &route->in_followers);
        advance(route->source);
        route->ahead = bytes < bytes_left(route->source);
    }
    join(flow, route, bytes, call, data);
}

double sim_flow_stop(SimFlow *flow)
{
    SimRoute *route = g_steal_pointer(&flow->route);
    if (!route)
        return 0;
    advance(route);
    double left = fmax(flow->end.key - route->served, 0);
    sim_heap_remove(&route->flows, &flow->end);
    if (route->flows.count)
        note_change(route);
    else
        close_route(route);
    return left;
}
