/* old_kernel COMMAND...: runs it with a filter that answers as Linux 4.18 does to the system calls,
 * socket options and memory advice that came later. All descendants inherit that. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* pidfd_send_signal, SO_TXTIME, MADV_COLD and P_PIDFD */
enum { FIRST_NEW_CALL = 424, FIRST_NEW_OPTION = 61, FIRST_NEW_ADVICE = 20, FIRST_NEW_ID_TYPE = 3 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_IS(field, value, count) LOAD(field), BPF_JUMP(BPF_JMP | BPF_JEQ, value, 0, count)
/* Three instructions. */
#define FAIL_FROM(field, least, cause)                     \
    LOAD(field), BPF_JUMP(BPF_JMP | BPF_JGE, least, 0, 1), \
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | (cause))
#define FAIL_NEW_OPTIONS(call)                         \
    IF_IS(nr, call, 5), IF_IS(args[1], SOL_SOCKET, 3), \
        FAIL_FROM(args[2], FIRST_NEW_OPTION, ENOPROTOOPT)

int main(int argc, char **argv)
{
    struct sock_filter filter[] = {
        FAIL_FROM(nr, FIRST_NEW_CALL, ENOSYS),
        FAIL_NEW_OPTIONS(SYS_getsockopt),
        FAIL_NEW_OPTIONS(SYS_setsockopt),
        IF_IS(nr, SYS_madvise, 3),
        FAIL_FROM(args[2], FIRST_NEW_ADVICE, EINVAL),
        IF_IS(nr, SYS_waitid, 3),
        FAIL_FROM(args[0], FIRST_NEW_ID_TYPE, EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[1], argv + 1);
    perror("old_kernel");
    return 125;
}
