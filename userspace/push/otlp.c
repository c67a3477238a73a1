/* OTLP profiles over HTTP: a request for each window, a resource for each container or unit. */
#include "base/gzip.h"
#include "base/protobuf.h"
#include "push/otlp_dictionary.h"
#include "push/protocol.h"
#include "query/group.h"

#define ENDPOINT "/v1development/profiles"
/* A collector takes more, but may pass it on by gRPC, whose usual limit this is. */
#define MOST_BYTES (4 * MIB)

/* The first of the protocol's fields tell resources apart. */
#define RESOURCE_KEYS 6

/* By the semantic conventions, where those have a name. */
static const char *const attribute_names[FIELDS] = {[BY_UNIT] = "aggprof.unit",
                                                    [BY_POD] = "k8s.pod.uid",
                                                    [BY_CONTAINER] = "container.id",
                                                    [BY_NAMESPACE] = "k8s.namespace.name",
                                                    [BY_POD_NAME] = "k8s.pod.name",
                                                    [BY_CONTAINER_NAME] = "container.name",
                                                    [BY_PROCESS] = "process.executable.name",
                                                    [BY_PID] = "process.pid",
                                                    [BY_PROGRAM] = "aggprof.program",
                                                    [BY_THREAD] = "thread.name",
                                                    [BY_TID] = "thread.id",
                                                    [BY_CGROUP] = "process.linux.cgroup",
                                                    [BY_STATE] = "aggprof.state",
                                                    [BY_IDLE] = "aggprof.idle",
                                                    [BY_LOCK_TYPE] = "aggprof.lock_type",
                                                    [BY_LOCK] = "aggprof.lock",
                                                    [BY_TRUNCATED] = "aggprof.truncated"};

struct sample {
    const struct view_profile *profile;
    struct result_row row;
};

struct packer {
    const struct view *view;
    const struct window *window;
    GPtrArray *pool;
    struct otlp_dictionary dictionary;
};

static uint32_t value_of(const struct sample *sample, enum field_id field)
{
    return sample->row.values[grouping_find(&otlp_protocol.detail, field)];
}

static int resource_compare(const void *a, const void *b, void *dictionary)
{
    const struct sample *left = a, *right = b;
    int order = 0;

    for (int i = 0; !order && i < RESOURCE_KEYS; i++)
        order = dictionary_compare_strings(&left->row.values[i], &right->row.values[i], dictionary);
    return order;
}

static Otlp__Value *value_new(const struct packer *packer, enum field_id field, uint32_t value)
{
    const char *text = group_text(packer->view, field, value);

    if (fields[field].type == FIELD_FLAG || fields[field].type == FIELD_ANSWER)
        return otlp_flag(packer->pool, g_str_equal(text, "true"));
    return text ? otlp_text(packer->pool, text) : otlp_number(packer->pool, value);
}

static void resource_describe(const struct packer *packer, Otlp__Resource *resource,
                              const char *key, const char *text)
{
    Otlp__KeyValue *pair = message_new(packer->pool, &otlp__key_value__descriptor);

    pair->key = (char *)key;
    pair->value = otlp_text(packer->pool, text);
    if (*text)
        resource->attributes[resource->n_attributes++] = pair;
}

static Otlp__Resource *resource_new(const struct packer *packer, const struct sample *sample)
{
    const struct dictionary *from = &packer->view->dictionary;
    const uint32_t name = value_of(sample, BY_CONTAINER_NAME);
    Otlp__Resource *resource = message_new(packer->pool, &otlp__resource__descriptor);

    resource->attributes = pool_take(packer->pool, RESOURCE_KEYS + 4, sizeof(void *));
    resource_describe(packer, resource, "host.name",
                      string_at(from, g_array_index(packer->view->hosts, uint32_t, 0)));
    resource_describe(packer, resource, "os.type", "linux");
    /* A container's unit is named after its ID, and would make a new service of each. */
    resource_describe(
        packer, resource, "service.name",
        string_at(from, value_of(sample, BY_CONTAINER) ? name : value_of(sample, BY_UNIT)));
    resource_describe(packer, resource, "k8s.container.name",
                      string_at(from, value_of(sample, BY_POD_NAME) ? name : 0));
    for (int i = 0; i < RESOURCE_KEYS; i++)
        resource_describe(packer, resource, attribute_names[otlp_protocol.detail.by[i]],
                          string_at(from, sample->row.values[i]));
    return resource;
}

static Otlp__Sample *sample_new(struct packer *packer, const struct sample *sample)
{
    const struct grouping *by = &otlp_protocol.detail;
    Otlp__Sample *own = message_new(packer->pool, &otlp__sample__descriptor);

    own->stack = otlp_add_stack(&packer->dictionary, value_of(sample, BY_STACK));
    own->n_values = 1;
    own->values = pool_take(packer->pool, 1, sizeof(int64_t));
    own->values[0] = (int64_t)MIN(sample->row.amount.total, INT64_MAX);
    own->attributes = pool_take(packer->pool, by->length, sizeof(int32_t));
    for (uint32_t i = RESOURCE_KEYS; i < by->length; i++)
        if (sample->row.values[i] && by->by[i] != BY_STACK)
            own->attributes[own->n_attributes++] =
                otlp_add_attribute(&packer->dictionary, attribute_names[by->by[i]],
                                   value_new(packer, by->by[i], sample->row.values[i]));
    if (sample->row.estimated)
        own->attributes[own->n_attributes++] = otlp_add_attribute(
            &packer->dictionary, "aggprof.estimated", otlp_flag(packer->pool, true));
    return own;
}

/* The same each time that it is sent, so that a receiver can count it once. */
static ProtobufCBinaryData profile_id(const struct packer *packer, guint place)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize size = g_checksum_type_get_length(G_CHECKSUM_SHA256);
    uint8_t *digest = pool_take(packer->pool, size, 1);

    g_checksum_update(checksum, (const guchar *)&packer->window->id, sizeof(packer->window->id));
    g_checksum_update(checksum, (const guchar *)&place, sizeof(place));
    g_checksum_get_digest(checksum, digest, &size);
    return (ProtobufCBinaryData){ID_BYTES, digest};
}

/* Of the samples from `*next` on that share their resource and their profile. */
static Otlp__Profile *profile_new(struct packer *packer, const struct sample *all, guint *next,
                                  guint end)
{
    const struct dictionary *from = &packer->view->dictionary;
    const struct sample *first = &all[*next];
    const struct profile *about = &first->profile->about;
    const char *unit = string_at(from, about->unit);
    Otlp__Profile *profile = message_new(packer->pool, &otlp__profile__descriptor);

    profile->id = profile_id(packer, *next);
    profile->time = packer->view->start;
    profile->duration = packer->view->duration;
    profile->sample_type = message_new(packer->pool, &otlp__value_type__descriptor);
    profile->sample_type->type = otlp_add_string(&packer->dictionary, string_at(from, about->name));
    profile->sample_type->unit =
        otlp_add_string(&packer->dictionary, g_str_equal(unit, UNIT_EVENTS) ? "count" : unit);
    if (about->kind == KIND_SAMPLES) {
        profile->period_type = profile->sample_type;
        profile->period = (int64_t)(about->period ?: amount_average(&first->profile->selected));
    }
    while (*next < end && all[*next].profile == first->profile &&
           !resource_compare(first, &all[*next], (void *)from))
        ++*next;
    profile->samples = pool_take(packer->pool, &all[*next] - first, sizeof(void *));
    for (const struct sample *sample = first; sample < &all[*next]; sample++)
        profile->samples[profile->n_samples++] = sample_new(packer, sample);
    return profile;
}

static Otlp__ResourceProfiles *profiles_new(struct packer *packer, const struct sample *all,
                                            guint *next, guint end)
{
    const struct sample *first = &all[*next];
    Otlp__ResourceProfiles *own = message_new(packer->pool, &otlp__resource_profiles__descriptor);
    Otlp__ScopeProfiles *scope = message_new(packer->pool, &otlp__scope_profiles__descriptor);

    own->resource = resource_new(packer, first);
    own->n_scopes = 1;
    own->scopes = pool_take(packer->pool, 1, sizeof(void *));
    own->scopes[0] = scope;
    scope->scope = message_new(packer->pool, &otlp__scope__descriptor);
    scope->scope->name = "aggprof";
    scope->scope->version = VERSION;
    scope->profiles = pool_take(packer->pool, packer->view->profiles->len, sizeof(void *));
    while (*next < end && !resource_compare(first, &all[*next], (void *)&packer->view->dictionary))
        scope->profiles[scope->n_profiles++] = profile_new(packer, all, next, end);
    return own;
}

static GBytes *samples_pack(struct packer packer, const struct sample *all, guint first, guint end)
{
    g_autoptr(GPtrArray) pool = packer.pool = pool_new();
    Otlp__Request request = OTLP__REQUEST__INIT;

    otlp_dictionary_init(&packer.dictionary, &packer.view->dictionary, pool);
    request.resources = pool_take(pool, end - first, sizeof(void *));
    while (first < end)
        request.resources[request.n_resources++] = profiles_new(&packer, all, &first, end);
    request.dictionary = otlp_dictionary_message(&packer.dictionary);
    GBytes *packed = message_pack(&request.base);

    otlp_dictionary_clear(&packer.dictionary);
    return packed;
}

static void samples_split(GArray *requests, const char *path, const struct packer *packer,
                          const struct sample *all, guint first, guint end)
{
    g_autoptr(GBytes) packed = samples_pack(*packer, all, first, end);
    const guint pieces = MIN(g_bytes_get_size(packed) / MOST_BYTES + 1, end - first);

    if (pieces == 1)
        g_array_append_vals(requests,
                            &(struct request){g_strdup(path), "application/x-protobuf", true,
                                              gzip_pack(packed, GZIP_SMALL)},
                            1);
    g_clear_pointer(&packed, g_bytes_unref);
    for (uint64_t i = 0; pieces > 1 && i < pieces; i++)
        samples_split(requests, path, packer, all, first + i * (end - first) / pieces,
                      first + (i + 1) * (end - first) / pieces);
}

static void otlp_requests_add(GArray *requests, const struct address *address,
                              const struct view *view, const struct window *window)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct sample));

    for (guint i = 0; i < view->profiles->len; i++) {
        g_autoptr(GArray) rows =
            group_rows(view, view->profiles->pdata[i], &otlp_protocol.detail, ORDER_TOTAL);

        for (guint j = 0; j < rows->len; j++)
            *ARRAY_AT(samples, struct sample, samples->len) = (struct sample){
                view->profiles->pdata[i], g_array_index(rows, struct result_row, j)};
    }
    g_array_sort_with_data(samples, resource_compare, (void *)&view->dictionary); /* stable */
    if (samples->len)
        samples_split(requests, g_str_has_suffix(address->http, ENDPOINT) ? "" : ENDPOINT,
                      &(struct packer){view, .window = window}, (struct sample *)samples->data, 0,
                      samples->len);
}

static enum verdict success_judge(GBytes *body, char **said)
{
    Otlp__Response *response = message_unpack(&otlp__response__descriptor, body);
    const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;
    const enum verdict verdict = !response                      ? VERDICT_FAILED
                                 : partial && partial->rejected ? VERDICT_IN_PART
                                                                : VERDICT_ACCEPTED;

    if (!response)
        *said = g_strdup("which is not OTLP's answer");
    else if (partial && partial->rejected)
        *said = g_strdup_printf("%" G_GINT64_FORMAT " rejected: %.*s", partial->rejected,
                                LONGEST_QUOTE, partial->message);
    else if (partial && *partial->message)
        *said = g_strndup(partial->message, LONGEST_QUOTE);
    g_clear_pointer(&response, message_free);
    return verdict;
}

/* OTLP allows a retry for just four. A wrong URL or password is no verdict on the request. */
static enum verdict otlp_judge(const struct response *response, char **said)
{
    const long status = response->status;
    g_autoptr(GBytes) body = g_bytes_new_static(response->body->str, response->body->len);

    if (status / 100 == 2)
        return success_judge(body, said);
    Otlp__Status *failure = message_unpack(&otlp__status__descriptor, body);

    *said = g_strndup(failure && *failure->message ? failure->message : response->body->str,
                      LONGEST_QUOTE);
    g_clear_pointer(&failure, message_free);
    if (status == 429 || (status >= 502 && status <= 504))
        return VERDICT_RETRY;
    return status == 400 || status == 413 || status == 422 || status == 500 ? VERDICT_REFUSED
                                                                            : VERDICT_FAILED;
}

const struct protocol otlp_protocol = {
    {{BY_UNIT, BY_POD, BY_CONTAINER, BY_NAMESPACE, BY_POD_NAME, BY_CONTAINER_NAME, BY_STACK,
      BY_PROCESS, BY_PID, BY_PROGRAM, BY_THREAD, BY_TID, BY_CGROUP, BY_STATE, BY_IDLE, BY_LOCK_TYPE,
      BY_LOCK, BY_TRUNCATED},
     18},
    INT64_MAX,
    otlp_requests_add,
    otlp_judge};
