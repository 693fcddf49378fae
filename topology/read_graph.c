/* GraphML and GML, with the attributes of the Internet Topology Zoo among those that are understood. */
#include "topology/draft.h"

#include "common/files.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/text.h"
#include "topology/dialects.h"
#include "topology/dump.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    NsTopology *topology;
    const char *next;       /* in the dump */
    const char *attributes; /* of the present record */
    GHashTable *names;      /* how many vertices wanted each */
    GHashTable *shown;      /* labels, by id */
    guint renamed, junctions, weighted;
} Reader;

static void redirect(void *files)
{
    dup2(((const int *)files)[0], STDIN_FILENO);
    dup2(((const int *)files)[1], STDOUT_FILENO);
}

static GMappedFile *dump(const char *path, const char *format, const char *text, GError **error)
{
    g_autofree char *program = ns_program_beside(NS_GRAPH_PROGRAM, error);
    g_autofree char *complaint = NULL;
    g_auto(NsFd) in = memfd_create("graph", MFD_CLOEXEC);
    g_auto(NsFd) out = memfd_create("dump", MFD_CLOEXEC);
    int status;
    if (!program)
        return NULL;
    if (in < 0 || out < 0 || !ns_write_all(in, text, strlen(text)) || lseek(in, 0, SEEK_SET) != 0) {
        ns_fail_errno(error, NS_ERROR_FAILED, "cannot pass %s to %s", path, program);
        return NULL;
    }
    if (!g_spawn_sync(NULL, (char *[]){ program, (char *)format, NULL }, NULL, G_SPAWN_DEFAULT, redirect,
                      (int[]){ in, out }, NULL, &complaint, &status, error))
        return NULL;
    if (status == 0)
        return g_mapped_file_new_from_fd(out, FALSE, error);
    g_autofree char *reason = g_utf8_make_valid(g_strstrip(g_strdelimit(complaint, "\r\n\t\033", ' ')), -1);
    ns_fail(error, NS_ERROR_USAGE, "%s: %s", path, *reason ? reason : "igraph cannot read it");
    return NULL;
}

static const char *take(const char **next)
{
    const char *text = *next;
    *next += strlen(text) + 1;
    return text;
}

static void take_attributes(Reader *reader)
{
    reader->attributes = reader->next;
    while (*take(&reader->next))
        take(&reader->next);
}

/* "" if the record lacks it. */
static const char *attribute(const Reader *reader, const char *wanted)
{
    for (const char *next = reader->attributes, *name; *(name = take(&next)); take(&next))
        if (!g_ascii_strcasecmp(name, wanted))
            return next;
    return "";
}

static const char *either(const Reader *reader, const char *first, const char *second)
{
    return *attribute(reader, first) ? attribute(reader, first) : attribute(reader, second);
}

static double degrees(const char *text, double most)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    return *text && !*end && fabs(value) <= most ? value : NAN;
}

static const char *label_of(const Reader *reader)
{
    const char *stated = either(reader, "label", "name"), *id = attribute(reader, "id");
    const char *shown = g_hash_table_lookup(reader->shown, id);
    if (*stated)
        return stated;
    return shown ? shown : id;
}

static char *unique_name(Reader *reader)
{
    g_autofree char *label = ns_resolve_characters(label_of(reader));
    g_autofree char *wanted = !*label ? g_strdup_printf("%u", reader->topology->positions->len)
                              : ns_is_printable(label) ? g_strdup(label)
                                                       : ns_quote(label);
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(reader->names, wanted));
    char *name = g_strdup(wanted);
    reader->renamed += uses > 0;
    while (g_hash_table_contains(reader->names, name)) {
        g_free(name);
        name = g_strdup_printf("%s#%u", wanted, ++uses);
    }
    g_hash_table_insert(reader->names, g_strdup(name), GUINT_TO_POINTER(1));
    g_hash_table_insert(reader->names, g_steal_pointer(&wanted), GUINT_TO_POINTER(MAX(uses, 1)));
    return name;
}

static bool read_vertex(Reader *reader, GError **error)
{
    NsTopology *topology = reader->topology;
    uint32_t index = topology->positions->len;
    take_attributes(reader);
    g_autofree char *name = unique_name(reader);
    if (!ns_topology_add_vertex(topology, name, error))
        return false;
    g_array_index(topology->positions, NsPosition, index) =
        (NsPosition){ degrees(either(reader, "latitude", "lat"), 90),
                      degrees(either(reader, "longitude", "lon"), 360) };
    bool junction = g_str_equal(attribute(reader, "hyperedge"), "1");
    reader->junctions += junction;
    double speed, availability;
    if (ns_measure_parse(NS_MEASURE_SPEED, attribute(reader, "speed"), "", '.', &speed, error) &&
        ns_measure_parse(NS_MEASURE_AVAILABILITY, attribute(reader, "availability"), "", '.', &availability,
                         error) &&
        ns_topology_describe(topology, index, junction ? "switch" : attribute(reader, "role"), speed,
                             availability, error))
        return true;
    g_prefix_error(error, "vertex %s: ", name);
    return false;
}

static bool read_edge(Reader *reader, GError **error)
{
    NsNetworkLink link;
    link.from = (uint32_t)g_ascii_strtoull(take(&reader->next), NULL, 10);
    link.to = (uint32_t)g_ascii_strtoull(take(&reader->next), NULL, 10);
    take_attributes(reader);
    const char *latency = either(reader, "latency", "delay"),
               *bandwidth = either(reader, "bandwidth", "capacity");
    const char *bits = attribute(reader, "LinkSpeedRaw");
    if (!*latency && *(latency = attribute(reader, "weight")))
        reader->weighted++;
    if (ns_measure_parse(NS_MEASURE_LATENCY, latency, "", '.', &link.latency, error) &&
        ns_measure_parse(NS_MEASURE_BANDWIDTH, *bandwidth || g_str_equal(bits, "0") ? bandwidth : bits,
                         *bandwidth ? "" : "bit/s", '.', &link.bandwidth, error) &&
        ns_measure_parse(NS_MEASURE_AVAILABILITY, attribute(reader, "availability"), "", '.',
                         &link.availability, error))
        return ns_topology_add_link(reader->topology, link, error);
    const NsNetwork *network = reader->topology->network;
    g_prefix_error(error,
                   "the link between %s and %s: ", ns_network_vertex(network, MIN(link.from, link.to))->name,
                   ns_network_vertex(network, MAX(link.from, link.to))->name);
    return false;
}

static void note_assumptions(const Reader *reader)
{
    if (reader->renamed)
        ns_topology_assume(reader->topology, "%s repeated name%s: numbered, as NAME#2.",
                           ns_count_text(reader->renamed).text, ns_plural(reader->renamed));
    if (reader->junctions)
        ns_topology_assume(reader->topology, "%s junction%s of links (hyperedge): a switch, not a node.",
                           ns_count_text(reader->junctions).text, ns_plural(reader->junctions));
    if (reader->weighted)
        ns_topology_assume(reader->topology,
                           "%s link%s with a weight and no latency: the weight, in seconds.",
                           ns_count_text(reader->weighted).text, ns_plural(reader->weighted));
}

bool ns_topology_read_graph(NsTopology *topology, const char *path, const char *format, const GString *text,
                            bool *parallel, GError **error)
{
    g_autofree char *gml = g_str_equal(format, "gml") ? ns_gml_plain_numbers(text) : NULL;
    g_autoptr(GMappedFile) records = dump(path, format, gml ? gml : text->str, error);
    if (!records)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *start = g_mapped_file_get_contents(records);
    g_autoptr(GHashTable) shown = ns_graphml_shown_labels(text);
    Reader reader = { topology, start, .names = names, .shown = shown };
    while (start && (size_t)(reader.next - start) < g_mapped_file_get_length(records)) {
        const char *kind = take(&reader.next);
        *parallel = g_str_equal(kind, NS_DUMP_EDGE);
        if (!(g_str_equal(kind, NS_DUMP_VERTEX) ? read_vertex(&reader, error) : read_edge(&reader, error))) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    }
    note_assumptions(&reader);
    return true;
}
