#include "push/server.h"

#include "base/error.h"
#include "base/files.h"
#include "base/times.h"
#include "base/units.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>

#define FIRST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE MINUTE
#define LONGEST_ANSWER 300

struct server {
    const struct server_options *options;
    CURL *curl;
    struct curl_slist *headers;
    GString *answer;
    char problem[CURL_ERROR_SIZE];
};

static size_t answer_take(char *data, size_t size, size_t count, void *context)
{
    GString *answer = context;

    g_string_append_len(answer, data, (gssize)MIN(size * count, LONGEST_ANSWER - answer->len));
    return size * count;
}

static bool text_is_plain(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

static bool url_check(const struct server_options *options, GError **error)
{
    g_autoptr(GUri) uri =
        options->url ? g_uri_parse(options->url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;

    if (!host || !*host || g_uri_get_query(uri) || g_uri_get_fragment(uri) ||
        !(g_str_equal(scheme, "http") || g_str_equal(scheme, "https")))
        return fail_usage(
            error,
            "push needs the server's address; give one such as --url https://profiles.example.org");
    if (g_uri_get_userinfo(uri))
        return fail_usage(error, "a password in the URL shows in ps; put it in a file, and name "
                                 "that with --credentials");
    if (options->credentials && g_str_equal(scheme, "http") && !g_str_equal(host, "localhost") &&
        !g_str_equal(host, "::1") &&
        !(g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127.")))
        return fail_usage(error, "credentials would cross the network in the clear; use https");
    return true;
}

static bool credentials_use(struct server *server, const char *path, GError **error)
{
    g_autofree char *text = file_text(path);
    const char *secret = text && g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;

    if (!text)
        return fail_usage(error, "cannot read the credentials in %s: %s", path, g_strerror(errno));
    if (!*secret || strpbrk(secret, "\r\n"))
        return fail_usage(error, "%s is not one line; put USER:PASSWORD or a token in it", path);
    curl_easy_setopt(server->curl, CURLOPT_HTTPAUTH,
                     strchr(secret, ':') ? CURLAUTH_BASIC : CURLAUTH_BEARER);
    curl_easy_setopt(server->curl, strchr(secret, ':') ? CURLOPT_USERPWD : CURLOPT_XOAUTH2_BEARER,
                     secret);
    return true;
}

struct server *server_open(const struct server_options *options, GError **error)
{
    g_autoptr(server_t) server = g_new0(struct server, 1);
    g_autofree char *tenant = g_strconcat("X-Scope-OrgID: ", options->tenant, NULL);
    CURL *curl = server->curl = curl_easy_init();

    server->options = options;
    server->answer = g_string_new(NULL);
    if (!url_check(options, error) ||
        (options->credentials && !credentials_use(server, options->credentials, error)))
        return NULL;
    if (!text_is_plain(tenant)) {
        (void)fail_usage(error,
                         "--tenant has a character that cannot stand in a header; use plain ASCII");
        return NULL;
    }
    server->headers = curl_slist_append(
        curl_slist_append(NULL, "Content-Type: application/octet-stream"), "Expect:");
    if (options->tenant)
        server->headers = curl_slist_append(server->headers, tenant);
    /* Plain HTTP is allowed with them only to this machine, and a proxy would be given them. */
    if (options->credentials && !g_strcmp0(g_uri_peek_scheme(options->url), "http"))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (options->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "aggprof/" VERSION);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(options->timeout / MILLISECOND, 1));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, answer_take);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, server->answer);
    return g_steal_pointer(&server);
}

void server_close(struct server *server)
{
    curl_easy_cleanup(server->curl);
    curl_slist_free_all(server->headers);
    g_string_free(server->answer, TRUE);
    g_free(server);
}

static char *ingest_url(const char *base, const char *series, int64_t start, int64_t end)
{
    g_autoptr(GString) url = g_string_new(base);

    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    if (!g_str_has_suffix(url->str, "/ingest"))
        g_string_append(url, "/ingest");
    g_string_append_uri_escaped(g_string_append(url, "?name="), series, NULL, FALSE);
    return g_strdup_printf("%s&from=%" PRId64 "&until=%" PRId64 "&format=pprof&spyName=aggprof",
                           url->str, start / SECOND, (end + SECOND - 1) / SECOND);
}

static bool failure_may_pass(CURLcode result, long status)
{
    if (result)
        return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_SSL_CACERT_BADFILE;
    return status == 408 || status == 429 || status >= 500;
}

static enum verdict server_explain(const struct server *server, CURLcode result, long status,
                                   GError **error)
{
    const char *url = server->options->url;
    const bool refused = status == 400 || status == 413 || status == 422;

    if (result)
        (void)fail(error, "cannot push to %s: %s; %s", url,
                   *server->problem ? server->problem : curl_easy_strerror(result),
                   failure_may_pass(result, 0) ? "the next push will go on from here"
                                               : "name its authority's certificate with --ca-file");
    else
        (void)fail(error, "%s %s a profile: status %ld, %s; %s", url,
                   refused ? "refused" : "did not take", status, g_strstrip(server->answer->str),
                   status == 422                    ? "later pushes will try it again, for a while"
                   : refused                        ? "it will not be sent again"
                   : status == 401 || status == 403 ? "check --credentials and --tenant"
                   : failure_may_pass(0, status)    ? "the next push will go on from here"
                                                    : "check --url");
    if (result || !refused)
        return VERDICT_FAILED;
    return status == 422 ? VERDICT_DEFERRED : VERDICT_REFUSED;
}

enum verdict server_ingest(struct server *server, const char *series, int64_t start, int64_t end,
                           GBytes *profile, GError **error)
{
    g_autofree char *url = ingest_url(server->options->url, series, start, end);
    const int64_t deadline = time_now(CLOCK_MONOTONIC) + server->options->retry_for;

    curl_easy_setopt(server->curl, CURLOPT_URL, url);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, g_bytes_get_data(profile, NULL));
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE, (long)g_bytes_get_size(profile));
    for (int64_t pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        curl_off_t asked = 0;
        long status = 0;

        g_string_truncate(server->answer, 0);
        const CURLcode result = curl_easy_perform(server->curl);

        curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &asked);
        if (status / 100 == 2)
            return VERDICT_ACCEPTED;
        /* At random, so that a fleet does not come back all at once. */
        const int64_t jittered = (int64_t)((double)pause * g_random_double_range(0.5, 1));
        const int64_t wait = MAX(jittered, MIN(asked, DAY / SECOND) * SECOND);

        if (!failure_may_pass(result, status) || time_now(CLOCK_MONOTONIC) + wait > deadline)
            return server_explain(server, result, status, error);
        g_usleep(wait / MICROSECOND);
    }
}
