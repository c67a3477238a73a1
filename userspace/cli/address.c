#include "cli/address.h"

#include "base/error.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

static const struct scheme {
    const char *name;
    enum server_kind kind;
    bool tls;
    int port;
} schemes[] = {
    {"http", SERVER_PYROSCOPE, false, -1},
    {"https", SERVER_PYROSCOPE, true, -1},
    {"otlp", SERVER_OTLP, false, 4318},
    {"otlps", SERVER_OTLP, true, 4318},
    {"clickhouse", SERVER_CLICKHOUSE, false, 8123},
    {"clickhouses", SERVER_CLICKHOUSE, true, 8443},
};

static const struct scheme *scheme_of(const char *text)
{
    const char *name = text && strstr(text, "://") ? g_uri_peek_scheme(text) : NULL;

    for (size_t i = 0; name && i < G_N_ELEMENTS(schemes); i++)
        if (g_str_equal(name, schemes[i].name))
            return &schemes[i];
    return NULL;
}

bool address_is_database(const char *path)
{
    const struct scheme *scheme = scheme_of(path);

    return scheme && scheme->kind == SERVER_CLICKHOUSE;
}

static bool uri_check(const struct scheme *scheme, GUri *uri, GError **error)
{
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    if (!host || !*host || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return fail_usage(error, "%s",
                          scheme && scheme->kind == SERVER_CLICKHOUSE
                              ? "that is no database's address; give one such as "
                                "clickhouse://HOST:8123/aggprof"
                              : "push needs the server's address; give one such as --url "
                                "https://profiles.example.org for Pyroscope, otlp://HOST:4318 or "
                                "clickhouse://HOST:8123/aggprof");
    if (g_uri_get_userinfo(uri))
        return fail_usage(error, "a password in the URL shows in ps; put it in a file, and name "
                                 "that with --credentials");
    return true;
}

/* It is the path's last part. Any before it are a proxy's. */
static bool database_take(struct address *address, GString *path, GError **error)
{
    const char *slash = strrchr(path->str, '/');

    if (!slash || slash[1 + strspn(slash + 1, NAME_LETTERS)])
        return fail_usage(error,
                          "%s names no database; end it with a name of letters, digits, _ and -, "
                          "as in clickhouse://HOST:8123/aggprof",
                          address->typed);
    address->database = g_strdup(slash + 1);
    g_string_truncate(path, slash - path->str);
    return true;
}

struct address *address_parse(const char *text, GError **error)
{
    const struct scheme *scheme = scheme_of(text);
    g_autoptr(GUri) uri = scheme ? g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL) : NULL;

    if (!uri_check(scheme, uri, error) || !scheme)
        return NULL;
    const char *host = g_uri_get_host(uri);
    const int port = g_uri_get_port(uri) < 0 ? scheme->port : g_uri_get_port(uri);
    g_autoptr(GString) path = g_string_new(g_uri_get_path(uri));
    g_autoptr(address_t) address = g_new(struct address, 1);

    *address = (struct address){scheme->kind, text, .tls = scheme->tls};
    while (g_str_has_suffix(path->str, "/"))
        g_string_truncate(path, path->len - 1);
    if (scheme->kind == SERVER_CLICKHOUSE && !database_take(address, path, error))
        return NULL;
    address->http = g_uri_join(G_URI_FLAGS_ENCODED, scheme->tls ? "https" : "http", NULL, host,
                               port, path->str, NULL, NULL);
    address->loopback = !g_ascii_strcasecmp(host, "localhost") || g_str_equal(host, "::1") ||
                        (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
    return g_steal_pointer(&address);
}

void address_free(struct address *address)
{
    g_free(address->http);
    g_free(address->database);
    g_free(address);
}
