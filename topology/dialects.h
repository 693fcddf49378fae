/* What networkx and yEd write, and igraph does not read. */
#pragma once

#include <glib.h>

/* GML with its numbers in a form that igraph takes. Free it with g_free. */
char *ns_gml_plain_numbers(const GString *text);

/* The label that yEd shows on each vertex of a GraphML file, by the vertex's id. */
GHashTable *ns_graphml_shown_labels(const GString *text);

/* With each reference such as &#252; replaced by its character. Free it with g_free. */
char *ns_resolve_characters(const char *name);
