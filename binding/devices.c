/* The CPUs near devices, by their kind or by Hydra's and Open MPI's names for them. */
#include <stdio.h>
#include <stdlib.h>

#include "binding/internal.h"
#include "common/number.h"

/* By PCI class, which needs no vendor's library. A plain display adapter counts only from a maker
 * of GPUs, because every server's management controller has one. */
bool device_is_of_kind(hwloc_obj_t device, enum bind_object object)
{
    enum {
        NETWORK = 0x02,
        INFINIBAND = 0x0c06,
        DISPLAY = 0x03,
        VGA = 0x0300,
        ACCELERATOR = 0x12,
        NVIDIA = 0x10de,
        AMD = 0x1002
    };
    unsigned class = device->attr->pcidev.class_id, vendor = device->attr->pcidev.vendor_id;
    if (object == BIND_NIC)
        return class >> 8 == NETWORK || class == INFINIBAND;
    return class >> 8 == ACCELERATOR ||
           (class >> 8 == DISPLAY && (class != VGA || vendor == NVIDIA || vendor == AMD));
}

/* "ib" is every InfiniBand adapter, and "ib1" the second. */
static bool is_of_family(hwloc_obj_t device, const char *family)
{
    if (text_is(family, "gpu"))
        return device->type == HWLOC_OBJ_PCI_DEVICE && device_is_of_kind(device, BIND_GPU);
    if (device->type != HWLOC_OBJ_OS_DEVICE || !device->name)
        return false;
    if (text_is(family, "ib"))
        return device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS;
    if (text_is(family, "en") || text_is(family, "eth"))
        return text_starts(device->name, "en") || text_starts(device->name, "eth");
    return (text_is(family, "hfi") || text_is(family, "hsn")) && text_starts(device->name, family);
}

static hwloc_obj_t find_by_name(hwloc_topology_t hwloc, const char *name)
{
    if (text_starts(name, "pci:"))
        return hwloc_get_pcidev_by_busidstring(hwloc, name + strlen("pci:"));
    hwloc_obj_t device = NULL;
    while ((device = hwloc_get_next_osdev(hwloc, device)))
        if (device->name && text_is(device->name, name))
            break;
    return device;
}

static void add_near(hwloc_topology_t hwloc, hwloc_obj_t device, hwloc_const_bitmap_t within,
                     struct sets *sets)
{
    hwloc_const_bitmap_t near = hwloc_get_non_io_ancestor_obj(hwloc, device)->cpuset;
    if (!hwloc_bitmap_intersects(near, within))
        return;
    hwloc_bitmap_t set = set_copy(near);
    set_must(hwloc_bitmap_and(set, set, within));
    sets_add(sets, set);
}

static void add_family(hwloc_topology_t hwloc, const char *name, hwloc_const_bitmap_t within,
                       struct sets *sets)
{
    int length = (int)strcspn(name, "0123456789");
    struct phrase family = phrase_format("%.*s", length, name);
    const char *number = name + length;
    if (*number && !number_is_digits(number))
        return;
    hwloc_obj_type_t type =
        text_is(family.text, "gpu") ? HWLOC_OBJ_PCI_DEVICE : HWLOC_OBJ_OS_DEVICE;
    unsigned long index = 0;
    for (hwloc_obj_t each = NULL; (each = hwloc_get_next_obj_by_type(hwloc, type, each));)
        if (is_of_family(each, family.text) && (!*number || index++ == strtoul(number, NULL, 10)))
            add_near(hwloc, each, within, sets);
}

int devices_list(const struct topology *topology, const char *name, hwloc_const_bitmap_t within,
                 struct sets *sets, struct error *error)
{
    hwloc_obj_t device = find_by_name(topology->hwloc, name);
    if (device)
        add_near(topology->hwloc, device, within, sets);
    else
        add_family(topology->hwloc, name, within, sets);
    return sets->count
               ? 0
               : error_set(error,
                           "there is no device '%s' at the allowed CPUs %s; lstopo lists them",
                           error_excerpt(name).text, set_text(within).text);
}
