/* nsctl-graph: reads a GraphML or GML file from stdin, and prints it as dump.h says.
 *
 * It is a program of its own because loading igraph would double the start-up time of any other, and because
 * igraph cannot run on two threads. */
#include "topology/dump.h"

#include <igraph.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    igraph_strvector_t names;
    igraph_vector_int_t types;
    igraph_real_t (*number)(const igraph_t *, const char *, igraph_integer_t);
    igraph_bool_t (*truth)(const igraph_t *, const char *, igraph_integer_t);
    const char *(*text)(const igraph_t *, const char *, igraph_integer_t);
} Attributes;

static void give_up(const char *reason, const char *file, int line, igraph_error_t code)
{
    if (strstr(reason, "Graph index"))
        reason = "it holds no <graph> inside <graphml>";
    fputs(*reason ? reason : igraph_strerror(code), stderr);
    _exit(2);
}

static void put(const char *text)
{
    fwrite(text, 1, strlen(text) + 1, stdout);
}

static const char *value_of(const igraph_t *graph, const Attributes *attributes, igraph_integer_t which,
                            igraph_integer_t owner)
{
    static char digits[32];
    const char *name = igraph_strvector_get(&attributes->names, which);
    if (VECTOR(attributes->types)[which] == IGRAPH_ATTRIBUTE_STRING)
        return attributes->text(graph, name, owner);
    if (VECTOR(attributes->types)[which] == IGRAPH_ATTRIBUTE_BOOLEAN)
        return attributes->truth(graph, name, owner) ? "1" : "0";
    double number = attributes->number(graph, name, owner);
    snprintf(digits, sizeof digits, "%.15g", number);
    return isnan(number) ? "" : digits;
}

static void put_attributes(const igraph_t *graph, const Attributes *attributes, igraph_integer_t owner)
{
    for (igraph_integer_t i = 0; i < igraph_strvector_size(&attributes->names); i++) {
        const char *name = igraph_strvector_get(&attributes->names, i),
                   *value = value_of(graph, attributes, i, owner);
        if (*name && *value) {
            put(name);
            put(value);
        }
    }
    put("");
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "graphml") != 0 && strcmp(argv[1], "gml") != 0)) {
        fputs(NS_GRAPH_PROGRAM " reads GraphML and GML for the other programs; try `nsctl place FILE`\n",
              stderr);
        return 2;
    }
    static igraph_t graph;
    static Attributes of_vertex = { .number = igraph_cattribute_VAN,
                                    igraph_cattribute_VAB,
                                    igraph_cattribute_VAS };
    static Attributes of_edge = { .number = igraph_cattribute_EAN,
                                  igraph_cattribute_EAB,
                                  igraph_cattribute_EAS };
    igraph_set_error_handler(give_up);
    igraph_set_warning_handler(igraph_warning_handler_ignore);
    igraph_set_attribute_table(&igraph_cattribute_table);
    if (strcmp(argv[1], "gml") == 0)
        igraph_read_graph_gml(&graph, stdin);
    else
        igraph_read_graph_graphml(&graph, stdin, 0);
    igraph_strvector_init(&of_vertex.names, 0);
    igraph_strvector_init(&of_edge.names, 0);
    igraph_vector_int_init(&of_vertex.types, 0);
    igraph_vector_int_init(&of_edge.types, 0);
    igraph_cattribute_list(&graph, NULL, NULL, &of_vertex.names, &of_vertex.types, &of_edge.names,
                           &of_edge.types);

    for (igraph_integer_t v = 0; v < igraph_vcount(&graph); v++) {
        put(NS_DUMP_VERTEX);
        put_attributes(&graph, &of_vertex, v);
    }
    for (igraph_integer_t e = 0; e < igraph_ecount(&graph); e++) {
        put(igraph_is_directed(&graph) ? NS_DUMP_ARC : NS_DUMP_EDGE);
        printf("%" IGRAPH_PRId "%c%" IGRAPH_PRId "%c", IGRAPH_FROM(&graph, e), 0, IGRAPH_TO(&graph, e), 0);
        put_attributes(&graph, &of_edge, e);
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
