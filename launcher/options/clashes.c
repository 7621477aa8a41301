#include "launcher/options/clashes.h"

#include <stdlib.h>

#include "common/number.h"
#include "launcher/dialects/names.h"

/* The last option with one of these names in that segment, or NULL. */
static const struct typed_option *find(const struct foreign *line, const char *names,
                                       size_t segment)
{
    for (size_t i = line->typed_count; i--;)
        if (line->typed[i].segment == segment && names_include(names, line->typed[i].name))
            return &line->typed[i];
    return NULL;
}

/* Whose options the line has, of those that only srun, or only mpiexec, takes. */
struct evidence {
    bool of_srun, of_mpiexec;
};

static struct evidence evidence_in(const struct foreign *line)
{
    struct evidence evidence = {0};
    for (size_t i = 0; i < line->typed_count; i++) {
        struct bytes name = line->typed[i].name;
        /* Whichever launcher it names, this one says nothing about the rest of the line. */
        if (names_include("N, c, x, launcher", name))
            continue;
        bool in_srun = dialect_has(&dialect_srun, name), in_others = false;
        for (const struct dialect *const *other = dialects; *other; other++)
            in_others |= *other != &dialect_srun && dialect_has(*other, name);
        evidence.of_srun |= in_srun && !in_others;
        evidence.of_mpiexec |= in_others && !in_srun;
    }
    return evidence;
}

static void remark_on_count(const struct foreign *line, const struct typed_option *c,
                            struct remarks *remarks)
{
    const struct typed_option *n = find(line, "n, np, ntasks", c->segment);
    if (n)
        remarks_add(remarks,
                    "-c counts ranks here, as for Open MPI, and the last count holds: %s; for "
                    "srun's meaning, write --cpus-per-task %s",
                    (n > c ? n : c)->value, c->value);
    else if (evidence_in(line).of_srun)
        remarks_add(remarks,
                    "-c %s counts ranks here, as for Open MPI; for srun's meaning, write "
                    "--cpus-per-task %s",
                    c->value, c->value);
}

static bool is_unset_name(const char *text)
{
    return !strchr(text, '=') && !strchr(text, '*') && !getenv(text);
}

void clashes_remark_on_words(const struct foreign *line, struct remarks *remarks)
{
    for (size_t i = 0; i < line->typed_count; i++) {
        const struct typed_option *typed = &line->typed[i];
        if (names_include("c", typed->name) && typed == find(line, "c", typed->segment))
            remark_on_count(line, typed, remarks);
        else if (names_include("x", typed->name) && is_unset_name(typed->value) &&
                 (strpbrk(typed->value, "[-.") || evidence_in(line).of_srun))
            remarks_add(remarks,
                        "-x passes a variable here, as for Open MPI, and there is no %s; for "
                        "srun's meaning, write --exclude",
                        error_excerpt(typed->value).text);
    }
}

void clashes_remark_on_shape(const struct foreign *line, struct job_shape shape,
                             struct remarks *remarks)
{
    const struct typed_option *typed = find(line, "N", 0);
    if (!typed || !number_is_digits(typed->value))
        return;
    uint64_t count = strtoull(typed->value, NULL, 10);
    struct evidence evidence = evidence_in(line);
    bool has_total = find(line, "n, ntasks", 0);
    /* A line of srun's may name ranks a host as well, and then -N has to be the hosts. */
    bool is_overruled = evidence.of_srun && find(line, "ntasks-per-node, tasks-per-node", 0) &&
                        find(line, "ntasks-per-node, tasks-per-node", 0) < typed;
    if (shape.hosts_used == count && !is_overruled)
        return;
    bool is_beyond_open_mpi = shape.ranks > count * shape.hosts_given;
    bool suits_srun = has_total && !evidence.of_mpiexec && shape.hosts_given >= count;
    if (evidence.of_srun || suits_srun || (has_total && is_beyond_open_mpi))
        remarks_add(remarks,
                    "-N %s means ranks a host here, as for Open MPI; for srun's meaning, write "
                    "--nodes %s, and for this one without a remark, -ppn %s",
                    typed->value, typed->value, typed->value);
}
