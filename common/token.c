#include "common/token.h"

#include <string.h>

#define PREFIX "ns1."
#define CHECK_LENGTH 6

/* A few digits that show a token to have been copied whole. */
static char *check_digits(const char *body)
{
    char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);
    digits[CHECK_LENGTH] = '\0';
    return digits;
}

char *ns_token_to_text(const NsToken *token)
{
    g_autofree char *addresses = g_strjoinv(" ", token->addresses);
    g_autofree char *encoded = g_base64_encode((const guchar *)addresses, strlen(addresses));
    g_autofree char *body = g_strjoin(".", encoded, token->pool, token->secret, NULL);
    g_autofree char *digits = check_digits(body);
    return g_strconcat(PREFIX, body, ".", digits, NULL);
}

static char **split_checked(const char *text)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    char *last_dot = strrchr(copy, '.');
    if (!g_str_has_prefix(copy, PREFIX) || last_dot < copy + strlen(PREFIX))
        return NULL;
    *last_dot = '\0';
    g_autofree char *digits = check_digits(copy + strlen(PREFIX));
    return g_str_equal(digits, last_dot + 1) ? g_strsplit(copy + strlen(PREFIX), ".", -1) : NULL;
}

NsToken *ns_token_from_text(const char *text, GError **error)
{
    g_auto(GStrv) parts = split_checked(text);
    gsize size = 0;
    g_autofree guchar *decoded = parts && g_strv_length(parts) == 3 ? g_base64_decode(parts[0], &size) : NULL;
    if (!size) {
        ns_fail(error, NS_ERROR_USAGE,
                "the join token is damaged or incomplete; copy all that `nsctl token` prints");
        return NULL;
    }
    g_autofree char *addresses = g_strndup((const char *)decoded, size);
    NsToken *token = g_new(NsToken, 1);
    *token = (NsToken){ g_strsplit(addresses, " ", -1), g_strdup(parts[1]), g_strdup(parts[2]) };
    return token;
}

void ns_token_free(NsToken *token)
{
    g_strfreev(token->addresses);
    g_free(token->pool);
    g_free(token->secret);
    g_free(token);
}

bool ns_node_name_check(const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:@+");
    if (length == 0 || length > NS_MAX_NODE_NAME || name[length])
        return ns_fail(error, NS_ERROR_USAGE,
                       "--name: a node's name is 1 to %d letters, digits and . _ - : @ +", NS_MAX_NODE_NAME);
    return true;
}
