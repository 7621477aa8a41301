/* A library to preload: every so many calls, the device refuses ibv_post_send. */
#include <dlfcn.h>
#include <errno.h>
#include <rdma/rdma_cma.h>

enum { CALLS_PER_FAILURE = 37 };

static int (*real_post)(struct ibv_qp *, struct ibv_send_wr *, struct ibv_send_wr **);

static int post_or_fail(struct ibv_qp *pair, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
    static unsigned calls;
    *bad = request;
    return ++calls % CALLS_PER_FAILURE ? real_post(pair, request, bad) : ENOMEM;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    if (!real_post) {
        real_post = id->verbs->ops.post_send;
        id->verbs->ops.post_send = post_or_fail;
    }
    __typeof__(rdma_create_qp) *real = dlsym(dlopen("librdmacm.so.1", RTLD_NOW), "rdma_create_qp");
    return real(id, pd, qp_init_attr);
}
