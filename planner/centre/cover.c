/* The swaps follow Zhang, Lü, Su, Li, Fang and Ma, "Vertex weighting-based tabu search for p-center problem",
 * 2020: a client that stays uncovered gains weight, until covering it is worth uncovering others. */
#include "planner/centre/cover.h"

#include <math.h>

#define MOST_TRIED 200 /* of a client's servers, for one swap */

typedef struct {
    double cost;
    uint32_t vertex;
} Pair;

typedef struct {
    Pair *pairs;
    uint32_t count, room;
} Pairs;

typedef struct {
    Pairs servers;   /* that can cover it */
    uint32_t covers; /* how many of the chosen do */
    uint32_t owner;  /* the exclusive or of those: the server itself, if there is one */
    uint32_t place;  /* in `open`, while none does */
    int64_t weight;  /* 0 for a vertex that is no client */
} Client;

typedef struct {
    Pairs clients;
    int64_t loss;  /* the weight of the clients that it alone covers */
    int64_t moved; /* the swap that last added or removed it */
    bool chosen, barred;
} Server;

struct NsCover {
    uint32_t vertices;
    Client *clients;
    Server *servers;
    GArray *chosen;
    uint32_t *open, uncovered;
    double bound;
    int64_t swaps;
    GRand *random;
    int64_t *steps;
};

NsCover *ns_cover_new(uint32_t vertices, GArray *servers, GRand *random, int64_t *steps)
{
    NsCover *cover = g_new(NsCover, 1);
    *cover = (NsCover){
        .vertices = vertices,
        .clients = g_new0(Client, vertices),
        .servers = g_new0(Server, vertices),
        .chosen = servers,
        .open = g_new(uint32_t, vertices),
        .bound = INFINITY,
        .swaps = 2,
        .random = random,
        .steps = steps,
    };
    for (guint i = 0; i < servers->len; i++)
        cover->servers[ns_index_at(servers, i)].chosen = true;
    return cover;
}

void ns_cover_free(NsCover *cover)
{
    for (uint32_t v = 0; v < cover->vertices; v++) {
        g_free(cover->clients[v].servers.pairs);
        g_free(cover->servers[v].clients.pairs);
    }
    g_free(cover->clients);
    g_free(cover->servers);
    g_free(cover->open);
    g_free(cover);
}

static void mark_open(NsCover *cover, uint32_t client)
{
    cover->clients[client].place = cover->uncovered;
    cover->open[cover->uncovered++] = client;
}

static void gain_cover(NsCover *cover, uint32_t index, uint32_t server)
{
    Client *client = &cover->clients[index];
    if (client->covers == 0) {
        uint32_t last = cover->open[--cover->uncovered];
        cover->open[client->place] = last;
        cover->clients[last].place = client->place;
        cover->servers[server].loss += client->weight;
    } else if (client->covers == 1) {
        cover->servers[client->owner].loss -= client->weight;
    }
    client->covers++;
    client->owner ^= server;
}

static void lose_cover(NsCover *cover, uint32_t index, uint32_t server)
{
    Client *client = &cover->clients[index];
    client->covers--;
    client->owner ^= server;
    if (client->covers == 0) {
        mark_open(cover, index);
        cover->servers[server].loss -= client->weight;
    } else if (client->covers == 1) {
        cover->servers[client->owner].loss += client->weight;
    }
}

static void set_chosen(NsCover *cover, uint32_t index, bool chosen)
{
    Server *server = &cover->servers[index];
    server->chosen = chosen;
    for (uint32_t i = 0; i < server->clients.count; i++)
        (chosen ? gain_cover : lose_cover)(cover, server->clients.pairs[i].vertex, index);
    *cover->steps += 2 * server->clients.count + 2;
}

static void append(Pairs *list, Pair pair)
{
    if (list->count == list->room) {
        list->room += list->room / 2 + 4;
        list->pairs = g_renew(Pair, list->pairs, list->room);
    }
    list->pairs[list->count++] = pair;
}

bool ns_cover_has_client(const NsCover *cover, uint32_t client)
{
    return cover->clients[client].weight > 0;
}

void ns_cover_add_client(NsCover *cover, uint32_t client, const double *costs)
{
    cover->clients[client].weight = 1;
    mark_open(cover, client);
    for (uint32_t server = 0; server < cover->vertices; server++) {
        if (costs[server] >= cover->bound)
            continue;
        append(&cover->clients[client].servers, (Pair){ costs[server], server });
        append(&cover->servers[server].clients, (Pair){ costs[server], client });
        if (cover->servers[server].chosen)
            gain_cover(cover, client, server);
        *cover->steps += 100; /* more than it takes, which bounds the memory too */
    }
}

static void trim(NsCover *cover, Pairs *list)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->pairs[i].cost < cover->bound)
            list->pairs[kept++] = list->pairs[i];
    *cover->steps += list->count / 2 + 1;
    list->count = kept;
}

void ns_cover_lower_bound(NsCover *cover, double bound)
{
    cover->bound = bound;
    for (guint i = 0; i < cover->chosen->len; i++) {
        uint32_t server = ns_index_at(cover->chosen, i);
        const Pairs *clients = &cover->servers[server].clients;
        for (uint32_t j = 0; j < clients->count; j++)
            if (clients->pairs[j].cost >= bound)
                lose_cover(cover, clients->pairs[j].vertex, server);
    }
    for (uint32_t v = 0; v < cover->vertices; v++) {
        trim(cover, &cover->clients[v].servers);
        trim(cover, &cover->servers[v].clients);
    }
}

typedef struct {
    int64_t profit, age;
    uint32_t in, place; /* of the server that leaves, in `chosen` */
} Swap;

/* Adds `sign` times the weight of each client that a newcomer would cover a second time to its owner's loss.
 * Returns the weight that it would be the first to cover. */
static int64_t overlap(NsCover *cover, const Pairs *clients, int64_t sign)
{
    int64_t gain = 0;
    for (uint32_t i = 0; i < clients->count; i++) {
        const Client *client = &cover->clients[clients->pairs[i].vertex];
        if (client->covers == 0)
            gain += client->weight;
        else if (client->covers == 1)
            cover->servers[client->owner].loss += sign * client->weight;
    }
    return gain;
}

static void consider(NsCover *cover, uint32_t in, Swap *best)
{
    const Server *newcomer = &cover->servers[in];
    int64_t gain = overlap(cover, &newcomer->clients, -1);
    for (guint place = 0; place < cover->chosen->len; place++) {
        const Server *out = &cover->servers[ns_index_at(cover->chosen, place)];
        Swap swap = { gain - out->loss, -newcomer->moved - out->moved, in, place };
        if ((swap.profit > best->profit || (swap.profit == best->profit && swap.age > best->age)) &&
            out->moved < cover->swaps - 1)
            *best = swap;
    }
    overlap(cover, &newcomer->clients, 1);
    *cover->steps += 2 * newcomer->clients.count + cover->chosen->len / 2 + 4;
}

static void swap_for(NsCover *cover, const Pairs *servers)
{
    Swap best = { .profit = INT64_MIN };
    uint32_t first = ns_draw_below(cover->random, servers->count);
    for (uint32_t i = 0; i < MIN(servers->count, MOST_TRIED); i++) {
        uint32_t in = servers->pairs[(first + i) % servers->count].vertex;
        if (cover->servers[in].moved < cover->swaps - 1)
            consider(cover, in, &best);
    }
    if (best.profit == INT64_MIN)
        return;
    uint32_t *out = &g_array_index(cover->chosen, uint32_t, best.place);
    set_chosen(cover, best.in, true);
    set_chosen(cover, *out, false);
    cover->servers[best.in].moved = cover->servers[*out].moved = cover->swaps;
    *out = best.in;
}

NsCoverAnswer ns_cover_search(NsCover *cover, int64_t limit)
{
    while (cover->uncovered > 0) {
        const Client *client = &cover->clients[cover->open[ns_draw_below(cover->random, cover->uncovered)]];
        if (client->servers.count == 0)
            return NS_COVER_IMPOSSIBLE;
        if (*cover->steps >= limit)
            return NS_COVER_UNKNOWN;
        swap_for(cover, &client->servers);
        cover->swaps++;
        for (uint32_t i = 0; i < cover->uncovered; i++)
            cover->clients[cover->open[i]].weight++;
        *cover->steps += cover->uncovered + 20;
    }
    return NS_COVER_FOUND;
}

static const Pairs *fewest_choices(NsCover *cover)
{
    const Pairs *fewest = &cover->clients[cover->open[0]].servers;
    for (uint32_t i = 1; i < cover->uncovered; i++)
        if (cover->clients[cover->open[i]].servers.count < fewest->count)
            fewest = &cover->clients[cover->open[i]].servers;
    *cover->steps += cover->uncovered + fewest->count + 20;
    return fewest;
}

/* Extends `picked`, whose servers are the chosen ones. It is as it was unless a cover is found. */
static NsCoverAnswer branch(NsCover *cover, GArray *picked, int64_t limit)
{
    if (cover->uncovered == 0)
        return NS_COVER_FOUND;
    if (picked->len == cover->chosen->len)
        return NS_COVER_IMPOSSIBLE;
    if (*cover->steps >= limit)
        return NS_COVER_UNKNOWN;
    const Pairs *choices = fewest_choices(cover);
    g_autoptr(GArray) tried = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    NsCoverAnswer answer = NS_COVER_IMPOSSIBLE;
    for (uint32_t i = 0; i < choices->count && answer == NS_COVER_IMPOSSIBLE; i++) {
        uint32_t server = choices->pairs[i].vertex;
        if (cover->servers[server].barred)
            continue;
        g_array_append_val(picked, server);
        set_chosen(cover, server, true);
        if ((answer = branch(cover, picked, limit)) == NS_COVER_FOUND)
            break;
        set_chosen(cover, server, false);
        g_array_set_size(picked, picked->len - 1);
        cover->servers[server].barred = true;
        g_array_append_val(tried, server);
        *cover->steps += 20;
    }
    for (guint i = 0; i < tried->len; i++)
        cover->servers[ns_index_at(tried, i)].barred = false;
    return answer;
}

NsCoverAnswer ns_cover_enumerate(NsCover *cover, int64_t limit)
{
    GArray *chosen = cover->chosen;
    g_autoptr(GArray) picked = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < chosen->len; i++)
        set_chosen(cover, ns_index_at(chosen, i), false);
    NsCoverAnswer answer = branch(cover, picked, limit);
    for (guint i = 0; picked->len < chosen->len; i++) {
        uint32_t server = ns_index_at(chosen, i);
        if (!cover->servers[server].chosen) {
            set_chosen(cover, server, true);
            g_array_append_val(picked, server);
        }
    }
    memcpy(chosen->data, picked->data, picked->len * sizeof(uint32_t));
    return answer;
}
