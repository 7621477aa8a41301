/* Discovery, domains, addresses and memory. */
#include <dlfcn.h>

#include "tests/programs/posing_fabric/pose.h"

static const struct pose poses[] = {
    {"efa",
     {"rdmap0s6-rdm", "rdmap0s7-rdm"},
     0,
     FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
     8,
     32,
     1 << 30,
     64},
    {"cxi",
     {"cxi0", "cxi1", "cxi2", "cxi3"},
     0,
     FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
     8,
     8,
     100000,
     1024},
    {"opx", {"ib0", "ib1"}, FI_CONTEXT2 | FI_ASYNC_IOV, 0, 2, 48, 8000, 16},
};

const struct pose *pose;
static struct fi_info *real_info;
static struct fi_ops_fabric real_fabric;
static struct fi_ops_domain real_domain;
static struct fi_ops_mr real_mr;
static struct fi_ops_av real_av;
static struct fi_ops_cm real_cm;
static struct fi_ops real_endpoint;
static unsigned bound_regions;

/* What an address begins with. */
struct name {
    struct in_addr ip;
    uint16_t port, network;
};

static uint16_t network; /* from the job's key */

static void *real(const char *name)
{
    return dlsym(dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
}

static bool is(const char *name)
{
    return text_is(pose->name, name);
}

/* libfabric 1.17 would read all of this in each rank, which is most of a test's time. */
FILE *fopen(const char *filename, const char *modes)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(text_is(filename, "/proc/kallsyms") ? "/dev/null" : filename, modes);
}

static void rename_to(char **name, const char *text)
{
    free(*name);
    *name = strdup(text);
}

static struct fi_info *describe(const char *fabric, const char *device)
{
    struct fi_info *info = ((__typeof__(fi_dupinfo) *)real("fi_dupinfo"))(real_info);
    rename_to(&info->fabric_attr->prov_name, pose->name);
    rename_to(&info->fabric_attr->name, fabric);
    rename_to(&info->domain_attr->name, device);
    info->addr_format = FI_FORMAT_UNSPEC;
    info->mode = pose->mode;
    info->domain_attr->mr_mode = pose->mr_mode;
    info->domain_attr->mr_key_size = pose->key_size;
    info->ep_attr->max_msg_size = pose->largest_message;
    info->tx_attr->size = info->rx_attr->size = pose->queue_size;
    info->tx_attr->inject_size = info->tx_attr->msg_order = info->rx_attr->msg_order = 0;
    return info;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info)
{
    static bool is_inside; /* a provider asks for those beneath it */
    __typeof__(fi_getinfo) *next = real("fi_getinfo");
    const char *wanted = getenv("POSE_AS");
    if (!wanted || is_inside)
        return next(version, node, service, flags, hints, info);
    for (pose = poses; !is(wanted);)
        pose++;
    const char *provider = hints->fabric_attr->prov_name;
    if ((provider && !is(provider)) || (pose->mode & ~hints->mode) ||
        (pose->mr_mode & ~hints->domain_attr->mr_mode) || hints->ep_attr->type != FI_EP_RDM ||
        hints->domain_attr->data_progress == FI_PROGRESS_AUTO || (hints->caps & FI_RMA_EVENT))
        return -FI_ENODATA;
    DEMAND(!is("efa") || getenv("FI_EFA_FORK_SAFE"));
    DEMAND(!is("cxi") || (getenv("CXI_FORK_SAFE") && getenv("CXI_FORK_SAFE_HP")));

    struct fi_fabric_attr fabric = {.prov_name = "tcp"};
    struct fi_domain_attr domain = {.data_progress = FI_PROGRESS_MANUAL};
    struct fi_info plain = *hints;
    plain.fabric_attr = &fabric;
    plain.domain_attr = &domain;
    is_inside = true;
    int result = next(version, "127.0.0.1", NULL, FI_SOURCE, &plain, &real_info);
    if (result)
        return result;
    struct fi_info **list = info;
    if (is("efa")) {
        *list = describe("efa-direct", pose->devices[0]);
        list = &(*list)->next;
    }
    for (size_t i = 0; i < COUNT_OF(pose->devices) && pose->devices[i]; i++) {
        *list = describe(pose->name, pose->devices[i]);
        list = &(*list)->next;
    }
    return 0;
}

static int close_mr(struct fid *fid)
{
    struct posed_mr *region = (struct posed_mr *)fid;
    int result = fi_close(&region->real->fid);
    bound_regions -= region->is_bound;
    free(region);
    return result;
}

static int bind_mr(struct fid *fid, struct fid *to, uint64_t flags)
{
    DEMAND((pose->mr_mode & FI_MR_ENDPOINT) && to->fclass == FI_CLASS_EP && !flags);
    ((struct posed_mr *)fid)->is_bound = true;
    bound_regions++;
    return 0;
}

static int enable_mr(struct fid *fid, int command, void *argument)
{
    struct posed_mr *region = (struct posed_mr *)fid;
    DEMAND(command == FI_ENABLE && region->is_bound);
    region->is_enabled = true;
    region->mr.key = fi_mr_key(region->real);
    return 0;
}

static int register_memory(struct fid *domain, const void *memory, size_t size, uint64_t rights,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **made,
                           void *context)
{
    static struct fi_ops ops = {sizeof ops, close_mr, bind_mr, enable_mr};
    static uint64_t serial;
    DEMAND(size && !offset);
    if (getenv("POSE_NO_MEMORY") && (rights & FI_REMOTE_READ))
        return -FI_ENOMEM;
    if (pose->mr_mode & FI_MR_PROV_KEY)
        key = ++serial << 48 | (uintptr_t)memory;
    else if (++serial % 3 == 0)
        return -FI_ENOKEY; /* as if it were in use */
    else
        DEMAND(key >> 8 * pose->key_size == 0);
    struct fid_mr *real_one;
    int result = real_mr.reg(domain, memory, size, rights, 0, key, flags, &real_one, context);
    if (result)
        return result;
    struct posed_mr *region = malloc(sizeof *region);
    bool is_enabled = !(pose->mr_mode & FI_MR_ENDPOINT);
    *region = (struct posed_mr){
        {{FI_CLASS_MR, context, &ops}, region, is_enabled ? key : FI_KEY_NOTAVAIL},
        real_one,
        memory,
        size,
        rights,
        .is_enabled = is_enabled};
    *made = &region->mr;
    return 0;
}

static int insert_address(struct fid_av *av, const void *address, size_t count, fi_addr_t *inserted,
                          uint64_t flags, void *context)
{
    struct name name;
    memcpy(&name, address, sizeof name);
    DEMAND(count == 1 && name.network == network);
    for (size_t i = sizeof name; i < pose->name_size; i++)
        DEMAND(((const unsigned char *)address)[i] == i);
    return real_av.insert(av, &(struct sockaddr_in){AF_INET, name.port, name.ip}, 1, inserted,
                          flags, context);
}

static int get_name(struct fid *endpoint, void *address, size_t *size)
{
    struct sockaddr_in ip;
    DEMAND(*size >= pose->name_size);
    *size = pose->name_size;
    int result = real_cm.getname(endpoint, &ip, &(size_t){sizeof ip});
    for (size_t i = 0; i < pose->name_size; i++)
        ((unsigned char *)address)[i] = (unsigned char)i;
    memcpy(address, &(struct name){ip.sin_addr, ip.sin_port, network}, sizeof(struct name));
    return result;
}

static int open_av(struct fid_domain *domain, struct fi_av_attr *attributes, struct fid_av **av,
                   void *context)
{
    DEMAND(!(attributes->flags & FI_EVENT));
    int result = real_domain.av_open(domain, attributes, av, context);
    if (result)
        return result;
    TAKE_OVER((*av)->ops, real_av);
    (*av)->ops->insert = insert_address;
    return 0;
}

static int open_cq(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **queue,
                   void *context)
{
    if (attributes->wait_obj != FI_WAIT_NONE)
        return -FI_ENOSYS;
    DEMAND(attributes->format == FI_CQ_FORMAT_MSG);
    DEMAND(!is("cxi") || (!attributes->size && getenv("FI_CXI_DEFAULT_CQ_SIZE") &&
                          getenv("FI_CXI_RX_MATCH_MODE")));
    int result = real_domain.cq_open(domain, attributes, queue, context);
    if (!result)
        pose_completions(*queue);
    return result;
}

static int close_endpoint(struct fid *endpoint)
{
    return bound_regions ? -FI_EBUSY : real_endpoint.close(endpoint);
}

static int bind_endpoint(struct fid *endpoint, struct fid *to, uint64_t flags)
{
    DEMAND(!is("efa") || !(flags & FI_SELECTIVE_COMPLETION));
    return real_endpoint.bind(endpoint, to, flags);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
                         void *context)
{
    int result = real_domain.endpoint(domain, real_info, endpoint, context);
    if (result)
        return result;
    TAKE_OVER((*endpoint)->fid.ops, real_endpoint);
    (*endpoint)->fid.ops->close = close_endpoint;
    (*endpoint)->fid.ops->bind = bind_endpoint;
    TAKE_OVER((*endpoint)->cm, real_cm);
    (*endpoint)->cm->getname = get_name;
    pose_transfers(*endpoint);
    return 0;
}

/* By the tests' rule, the service on cxiN has the number 10 + N. */
static void check_auth_key(const struct fi_domain_attr *domain)
{
    const struct {
        uint32_t svc_id;
        uint16_t vni;
    } *key = (const void *)domain->auth_key;
    const char *devices = getenv("SLINGSHOT_DEVICES"), *vnis = getenv("SLINGSHOT_VNIS");
    DEMAND(devices && vnis && strstr(devices, domain->name));
    DEMAND(key && domain->auth_key_size == sizeof *key);
    DEMAND(key->svc_id == 10 + strtoul(domain->name + 3, NULL, 10));
    DEMAND(key->vni == strtoul(vnis, NULL, 10));
    network = key->vni;
}

static void check_job_key(const char *uuid)
{
    DEMAND(uuid && *uuid && strlen(uuid) <= 32 && !uuid[strspn(uuid, "0123456789abcdef")]);
    for (; *uuid; uuid++)
        network = (uint16_t)(31 * network + *uuid);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    if (is("cxi") && getenv("SLINGSHOT_DEVICES"))
        check_auth_key(info->domain_attr);
    if (is("opx"))
        check_job_key(getenv("FI_OPX_UUID"));
    int result = real_fabric.domain(fabric, real_info, domain, context);
    if (result)
        return result;
    TAKE_OVER((*domain)->ops, real_domain);
    (*domain)->ops->av_open = open_av;
    (*domain)->ops->cq_open = open_cq;
    (*domain)->ops->endpoint = open_endpoint;
    TAKE_OVER((*domain)->mr, real_mr);
    (*domain)->mr->reg = register_memory;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    __typeof__(fi_fabric) *next = real("fi_fabric");
    if (!pose || !is(attributes->prov_name))
        return next(attributes, fabric, context);
    DEMAND(is(attributes->name));
    int result = next(real_info->fabric_attr, fabric, context);
    if (result)
        return result;
    TAKE_OVER((*fabric)->ops, real_fabric);
    (*fabric)->ops->domain = open_domain;
    return 0;
}
