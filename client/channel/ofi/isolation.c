/* What keeps jobs apart on a fabric: Omni-Path's job key, and Slingshot's virtual network. Only
 * processes that have the same one can talk. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/channel/ofi/internal.h"
#include "common/number.h"

/* As fi_cxi(7) gives it. Only a libfabric that has the provider has its header. */
struct cxi_auth_key {
    uint32_t svc_id;
    uint16_t vni;
};

/* Providers take these only from the environment. The user's values win. */
int ofi_set_variables(const struct transport_host *host, struct error *error)
{
    enum { PEERS_OF_OTHER_JOBS = 64 };
    char job_key[33], peers[16];
    snprintf(peers, sizeof peers, "%" PRIu32, host->size + PEERS_OF_OTHER_JOBS);
    snprintf(job_key, sizeof job_key, "%016" PRIx64 "%016" PRIx64, host->self.job, host->self.job);
    const char *const defaults[][2] = {
        {"FI_OPX_UUID", job_key}, /* for other launchers than Pando */
        /* A rank may fork, as in system(). */
        {"FI_EFA_FORK_SAFE", "1"},
        {"CXI_FORK_SAFE", "1"},
        {"CXI_FORK_SAFE_HP", "1"},
        /* Slingshot ends the process when its queue overflows, or its matching hardware is full. */
        {"FI_CXI_DEFAULT_CQ_SIZE", "131072"},
        {"FI_CXI_RX_MATCH_MODE", "hybrid"},
        /* The channel has shared memory of its own. */
        {"FI_EFA_ENABLE_SHM_TRANSFER", "0"},
        /* It sizes a queue of verbs, and the default of 1,024 is more than some devices allow. */
        {"FI_UNIVERSE_SIZE", peers},
        /* In microseconds. Each step of a new connection would otherwise wait for 10 ms. */
        {"FI_OFI_RXM_CM_PROGRESS_INTERVAL", "100"},
        /* Over tcp it would fill 64 MiB with receives. */
        {"FI_OFI_RXM_MSG_RX_SIZE", "128"},
    };
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (setenv(defaults[i][0], defaults[i][1], false) < 0)
            return error_errno(error, "cannot set %s", defaults[i][0]);
    return 0;
}

/* Of a variable that is a list with commas. It is empty beyond the end. */
static struct excerpt item_of(const char *variable, int index)
{
    struct excerpt item;
    const char *list = getenv(variable);
    for (list = list ? list : ""; index > 0 && *list; index--) {
        list += strcspn(list, ",");
        list += *list == ',';
    }
    snprintf(item.text, sizeof item.text, "%.*s", (int)strcspn(list, ","), list);
    return item;
}

/* The workload manager makes a service on each device that the job may use, and lists them. */
static bool has_slingshot_services(const struct fi_info *info)
{
    return text_is(info->fabric_attr->prov_name, "cxi") && *item_of("SLINGSHOT_DEVICES", 0).text;
}

/* -1 if there is none on this device. */
static int index_of_service(const struct fi_info *info)
{
    for (int index = 0; *item_of("SLINGSHOT_DEVICES", index).text; index++)
        if (text_is(item_of("SLINGSHOT_DEVICES", index).text, info->domain_attr->name))
            return index;
    return -1;
}

bool ofi_may_use(const struct fi_info *info)
{
    return !has_slingshot_services(info) || index_of_service(info) >= 0;
}

static int read_item(const char *variable, int index, int64_t most, int64_t *number,
                     struct error *error)
{
    if (number_parse(item_of(variable, index).text, 0, most, number, error) < 0)
        return error_prefix(error, "item %d of %s", index + 1, variable);
    return 0;
}

/* The endpoint inherits the domain's key. */
static int join_virtual_network(struct fi_info *info, int64_t *vni, struct error *error)
{
    int64_t service;
    if (read_item("SLINGSHOT_SVC_IDS", index_of_service(info), UINT32_MAX, &service, error) < 0 ||
        read_item("SLINGSHOT_VNIS", 0, UINT16_MAX, vni, error) < 0)
        return -1;
    if (info->domain_attr->auth_key)
        return 0; /* the provider has read the same variables */
    struct cxi_auth_key *key = calloc(1, sizeof *key);
    if (!key)
        return error_set(error, "out of memory");
    key->svc_id = (uint32_t)service;
    key->vni = (uint16_t)*vni;
    info->domain_attr->auth_key = (uint8_t *)key;
    info->domain_attr->auth_key_size = sizeof *key;
    return 0;
}

int ofi_join_fabric(struct ofi *ofi, struct error *error)
{
    struct fi_info *info = ofi->info;
    const char *provider = info->fabric_attr->prov_name;
    int64_t vni = -1;
    if (has_slingshot_services(info) && join_virtual_network(info, &vni, error) < 0)
        return -1;
    struct phrase all =
        phrase_format("%s %" PRIu32 " %" PRId64 " %s", provider, info->addr_format, vni,
                      text_is(provider, "opx") ? item_of("FI_OPX_UUID", 0).text : "");
    HASH_FNV(all.text, strlen(all.text), ofi->transport.host->address.ofi.fabric);
    return 0;
}
