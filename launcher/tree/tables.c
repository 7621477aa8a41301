#include "launcher/tree/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/tree/listing.h"

static void print_node(const json_t *node, const char *branch, int width)
{
    printf("%s%-*s  %-8s  %5lld", branch, width - (int)strlen(branch), document_text(node, "host"),
           document_text(node, "state"), document_number(node, "slots"));
    if (document_number(node, "pid"))
        printf("  %5lld  %4lld  %6.2f\n", document_number(node, "ranks"),
               document_number(node, "cpus"), json_real_value(json_object_get(node, "load")));
    else
        printf("  %s\n", error_one_line(document_text(node, "reason")).text);
}

static void print_heading(int width)
{
    printf("%-*s  STATE     SLOTS  RANKS  CPUS    LOAD\n", width, "HOST");
}

void tables_print_nodes(const json_t *document)
{
    const json_t *nodes = json_object_get(document, "nodes");
    int width = document_width(nodes, "host", "HOST");
    print_heading(width);
    for (size_t i = 0; i < json_array_size(nodes); i++)
        print_node(json_array_get(nodes, i), "", width);
}

struct twig {
    size_t first_child, next_sibling, depth; /* 0 for none, as the root is nobody's */
    bool is_attached;
};

static struct twig *link_twigs(const json_t *nodes, size_t *depth)
{
    size_t count = json_array_size(nodes), *last_child = mem_array(count, sizeof *last_child);
    struct twig *twigs = mem_array(count, sizeof *twigs);
    json_t *index_of = json_object();
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(nodes, i),
                     *found = json_object_get(index_of, document_text(node, "parent"));
        if (json_object_set_new(index_of, document_text(node, "host"),
                                json_integer((json_int_t)i)) < 0)
            mem_exhausted();
        if (!found)
            continue;
        size_t parent = (size_t)json_integer_value(found);
        *(last_child[parent] ? &twigs[last_child[parent]].next_sibling
                             : &twigs[parent].first_child) = i;
        last_child[parent] = i;
        twigs[i] = (struct twig){.depth = twigs[parent].depth + 1, .is_attached = true};
        *depth = MAX(*depth, twigs[i].depth);
    }
    json_decref(index_of);
    free(last_child);
    return twigs;
}

enum { INDENT = 3 };

static void draw_children(const json_t *nodes, const struct twig *twigs, size_t parent,
                          char *branch, int width)
{
    char *end = branch + INDENT * twigs[parent].depth;
    for (size_t child = twigs[parent].first_child; child; child = twigs[child].next_sibling) {
        memcpy(end, twigs[child].next_sibling ? "|- " : "`- ", INDENT + 1);
        print_node(json_array_get(nodes, child), branch, width);
        memcpy(end, twigs[child].next_sibling ? "|  " : "   ", INDENT + 1);
        draw_children(nodes, twigs, child, branch, width);
    }
}

/* Hosts that are not up follow the tree. */
void tables_draw_nodes(const json_t *document)
{
    const json_t *nodes = json_object_get(document, "nodes");
    size_t depth = 0;
    struct twig *twigs = link_twigs(nodes, &depth);
    char *branch = mem_array(INDENT * depth + 1, 1);
    int width = document_width(nodes, "host", "HOST") + (int)(INDENT * depth);
    print_heading(width);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        if (twigs[i].is_attached)
            continue;
        print_node(json_array_get(nodes, i), "", width);
        draw_children(nodes, twigs, i, branch, width);
    }
    free(branch);
    free(twigs);
}

/* Such as "2 slots on n1, after job 7". */
static struct phrase describe_need(const json_t *job)
{
    long long slots = document_number(job, "slots"), before = document_number(job, "behind");
    const char *hosts = document_text(job, "hosts");
    return phrase_format("%lld slot%s%s%s%s", slots, slots == 1 ? "" : "s", *hosts ? " on " : "",
                         error_excerpt(hosts).text,
                         before ? phrase_format(", after job %lld", before).text : "");
}

static void print_jobs(const json_t *jobs, bool are_waiting)
{
    int alias_width = document_width(jobs, "alias", "ALIAS"),
        host_width = document_width(jobs, "from", "FROM"), number_width = 5,
        need_width = are_waiting ? (int)strlen("WAITS FOR") + 2 : 0;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        number_width = MAX(number_width, snprintf(NULL, 0, "%lld", document_number(job, "job")));
        if (are_waiting)
            need_width = MAX(need_width, (int)strlen(describe_need(job).text) + 2);
    }
    printf("%*s  %-*s  %-*s  RANKS      TIME  %-*sCOMMAND\n", number_width, "JOB", alias_width,
           "ALIAS", host_width, "FROM", need_width, are_waiting ? "WAITS FOR" : "");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        long long seconds = document_number(job, "seconds");
        const char *alias = document_text(job, "alias");
        printf("%*lld  %-*s  %-*s  %5lld  %2lld:%02lld:%02lld  %-*s%s\n", number_width,
               document_number(job, "job"), alias_width, *alias ? error_excerpt(alias).text : "-",
               host_width, document_text(job, "from"), document_number(job, "size"), seconds / 3600,
               seconds / 60 % 60, seconds % 60, need_width,
               are_waiting ? describe_need(job).text : "",
               error_excerpt(document_text(job, "command")).text);
    }
}

void tables_print_jobs(const json_t *document)
{
    const json_t *waiting = json_object_get(document, "waiting");
    print_jobs(json_object_get(document, "jobs"), false);
    if (json_array_size(waiting)) {
        putchar('\n');
        print_jobs(waiting, true);
    }
}

void tables_print_ping(const json_t *document)
{
    printf("%lld round trips through %lld daemons: min %.3f ms, mean %.3f ms, max %.3f ms\n",
           document_number(document, "rounds"), document_number(document, "daemons"),
           json_real_value(json_object_get(document, "min_ms")),
           json_real_value(json_object_get(document, "mean_ms")),
           json_real_value(json_object_get(document, "max_ms")));
}
