/* The transport's life cycle. */
#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#include "client/channel/ofi/internal.h"

enum { COMPLETIONS = 4096, COPY_LIMIT = 64 << 10, SEGMENT_SIZE = 1 << 20 };

void ofi_fail(struct ofi *ofi, const char *step, ssize_t result)
{
    struct error error;
    error_format(&error, "%s on %s: %s", step, ofi->name, fi_strerror((int)-result));
    ofi->transport.host->fail(ofi->transport.host, error.text);
}

/* What will not close stays until the process exits, which is all that could be done about it. */
static void close_object(struct fid *object)
{
    if (object)
        (void)fi_close(object);
}

/* Memory that is bound to the endpoint must go before it, and other memory after its receives. */
static void close_endpoint(struct ofi *ofi)
{
    if (ofi->endpoint && ofi_requires(ofi, FI_MR_ENDPOINT))
        ofi_deregister_frames(ofi);
    close_object((struct fid *)ofi->endpoint);
    ofi->endpoint = NULL;
    ofi_deregister_frames(ofi);
}

static void ofi_close(struct transport *transport)
{
    struct ofi *ofi = ofi_of(transport);
    if (ofi->watch.fd >= 0)
        transport->host->watch(transport->host, &ofi->watch, 0, false);
    while (ofi->links)
        ofi_free_link(ofi->links);
    close_endpoint(ofi);
    ofi_free_frames(ofi);
    close_object((struct fid *)ofi->completions);
    close_object((struct fid *)ofi->addresses);
    close_object((struct fid *)ofi->domain);
    close_object((struct fid *)ofi->fabric);
    fi_freeinfo(ofi->info);
    if (!ofi->closer)
        free(ofi);
}

/* Some providers keep files in /dev/shm, and packets to repeat, until the endpoint is closed. */
static void close_at_exit(int status, void *context)
{
    struct ofi *ofi = context;
    if (ofi->is_shut_down && ofi->closer == getpid())
        close_endpoint(ofi);
}

/* The endpoint stays for now, because a session may follow, and peers know its address. */
static void ofi_shut_down(struct transport *transport)
{
    struct ofi *ofi = ofi_of(transport);
    ofi->is_shut_down = true;
    if (!ofi->closer && on_exit(close_at_exit, ofi) == 0)
        ofi->closer = getpid();
}

static void ofi_resume(struct transport *transport)
{
    struct ofi *ofi = ofi_of(transport);
    ofi->is_shut_down = false;
    if (!ofi->endpoint)
        ofi_fail(ofi, "cannot begin a session while exiting", -FI_ESHUTDOWN);
}

static void ofi_count(const struct transport *transport, struct phrase *line)
{
    const struct fi_info *info = ofi_of(transport)->info;
    *line = phrase_format("%s provider=%s device=%s", line->text, info->fabric_attr->prov_name,
                          info->domain_attr->name);
}

static void ofi_describe(struct transport *transport, const struct peer *peer,
                         struct port_description *description)
{
    const struct fi_info *info = ofi_of(transport)->info;
    snprintf(description->device, sizeof description->device, "%s", info->domain_attr->name);
    snprintf(description->kind, sizeof description->kind, "%s", info->fabric_attr->prov_name);
    description->megabits_per_second = ofi_megabits(info);
}

static int open_completions(struct ofi *ofi)
{
    struct fi_cq_attr wanted = {.size = ofi->provider->sizes_its_queue ? 0 : COMPLETIONS,
                                .format = FI_CQ_FORMAT_MSG,
                                .wait_obj = FI_WAIT_FD};
    if (fi_cq_open(ofi->domain, &wanted, &ofi->completions, NULL) != 0) {
        wanted.wait_obj = FI_WAIT_NONE;
        ofi->completions = NULL;
        return fi_cq_open(ofi->domain, &wanted, &ofi->completions, NULL);
    }
    if (fi_control(&ofi->completions->fid, FI_GETWAIT, &ofi->watch.fd) != 0)
        ofi->watch.fd = -1;
    return 0;
}

static int check(const struct ofi *ofi, int result, const char *step, struct error *error)
{
    return result ? error_set(error, "cannot %s %s: %s", step, ofi->name, fi_strerror(-result)) : 0;
}

static int open_endpoint(struct ofi *ofi, struct error *error)
{
    struct fi_av_attr addresses = {.type = ofi->info->domain_attr->av_type,
                                   .count = ofi->transport.host->size};
    if (check(ofi, fi_fabric(ofi->info->fabric_attr, &ofi->fabric, NULL), "open the fabric of",
              error) < 0 ||
        check(ofi, fi_domain(ofi->fabric, ofi->info, &ofi->domain, NULL), "open", error) < 0 ||
        check(ofi, fi_av_open(ofi->domain, &addresses, &ofi->addresses, NULL),
              "make an address vector on", error) < 0 ||
        check(ofi, open_completions(ofi), "make a completion queue on", error) < 0)
        return -1;
    int result = fi_endpoint(ofi->domain, ofi->info, &ofi->endpoint, NULL);
    if (result == 0)
        result = fi_ep_bind(ofi->endpoint, &ofi->addresses->fid, 0);
    if (result == 0)
        result = fi_ep_bind(ofi->endpoint, &ofi->completions->fid, FI_TRANSMIT | FI_RECV);
    if (result == 0)
        result = fi_enable(ofi->endpoint);
    return check(ofi, result, "make an endpoint on", error);
}

static int set_up(struct ofi *ofi, struct error *error)
{
    struct transport_host *host = ofi->transport.host;
    size_t size = sizeof host->address.ofi.name;
    if (ofi_set_variables(host, error) < 0 || ofi_choose_provider(ofi, error) < 0 ||
        ofi_join_fabric(ofi, error) < 0 || open_endpoint(ofi, error) < 0 ||
        ofi_open_frames(ofi, error) < 0 ||
        check(ofi, fi_getname(&ofi->endpoint->fid, host->address.ofi.name, &size),
              "get the address of", error) < 0) {
        ofi->watch.fd = -1;
        return -1;
    }
    host->address.ofi.size = (uint32_t)size;
    if (ofi->watch.fd >= 0)
        host->watch(host, &ofi->watch, EPOLLONESHOT, true);
    ofi->transport.eager_limit = ofi->transport.chunk_size =
        (uint32_t)(ofi->frame_size - sizeof(struct frame_header) - sizeof(struct packet));
    ofi->transport.copy_limit = COPY_LIMIT;
    /* Only a provider that pins memory gains by it. */
    ofi->transport.segment_size = ofi_requires(ofi, FI_MR_ALLOCATED) ? SEGMENT_SIZE : 0;
    return 0;
}

struct transport *pando_ofi_open(struct transport_host *host, struct error *error)
{
    static const struct transport_ops ops = {.send = ofi_send,
                                             .poll = ofi_poll,
                                             .prepare_to_sleep = ofi_prepare_to_sleep,
                                             .close = ofi_close,
                                             .connect = ofi_connect,
                                             .abandon = ofi_abandon,
                                             .forget = ofi_forget,
                                             .is_drained = ofi_is_drained,
                                             .register_memory = ofi_register_memory,
                                             .deregister_memory = ofi_deregister_memory,
                                             .access = ofi_access,
                                             .shut_down = ofi_shut_down,
                                             .resume = ofi_resume,
                                             .count = ofi_count,
                                             .describe = ofi_describe};
    struct ofi *ofi = malloc(sizeof *ofi);
    if (!ofi) {
        error_format(error, "out of memory");
        return NULL;
    }
    *ofi = (struct ofi){.transport = {&ops, host}, .watch = {-1, ofi_on_completions}};
    if (set_up(ofi, error) == 0)
        return &ofi->transport;
    ofi_close(&ofi->transport);
    return NULL;
}
