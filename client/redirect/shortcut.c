/* Before glibc 2.35, any LD_AUDIT module makes the loader leave each slot of a PLT unbound, so that
 * every call between libraries goes through it and takes fifty times as long. This part of the
 * module for those versions binds the slot at its first call, as the loader otherwise would. */
#include <sys/mman.h>

#include "client/redirect/bare.h"
#include "client/redirect/loaded.h"

#if defined(__x86_64__)

enum { PAGE = 4096 };

/* The slots of an object that was linked with -z now may be read-only. Their page stays writable,
 * as that of any other object's slots is: another thread may be binding one too. */
static bool make_writable(const struct link_map *object, const Elf64_Addr *slot)
{
    bool may_be_protected =
        loaded_value(object, DT_FLAGS) & DF_BIND_NOW || loaded_value(object, DT_FLAGS_1) & DF_1_NOW;
    return !may_be_protected ||
           bare_syscall(SYS_mprotect, (long)slot & -PAGE, PAGE, PROT_READ | PROT_WRITE, 0, 0) == 0;
}

Elf64_Addr la_x86_64_gnu_pltenter(Elf64_Sym *sym, unsigned ndx, uintptr_t *refcook,
                                  uintptr_t *defcook, La_x86_64_regs *regs, unsigned *flags,
                                  const char *symname, long *framesizep)
{
    /* Below the return address, the PLT has pushed the number of its slot and then the object. */
    const uintptr_t *pushed = (const uintptr_t *)regs->lr_rsp - 2;
    const struct link_map *object = (const struct link_map *)*refcook;
    const Elf64_Rela *calls = loaded_table(object, DT_JMPREL);
    if (pushed[0] == *refcook && pushed[1] < loaded_value(object, DT_PLTRELSZ) / sizeof *calls) {
        Elf64_Addr *slot = (Elf64_Addr *)(object->l_addr + calls[pushed[1]].r_offset);
        if (make_writable(object, slot))
            __atomic_store_n(slot, sym->st_value, __ATOMIC_RELEASE);
    }
    return sym->st_value;
}

#endif
