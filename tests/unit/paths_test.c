/* The pairs and the verdict of `pando check --network`, on models of networks. */
#include "launcher/check/network_results.h"
#include "launcher/check/verdict.h"
#include "tests/unit/unit.h"

enum { FACTOR = 3, PARTNERS = 7, NOBODY = 1 << 30 };

/* A fault lies on the paths from `from` to `to`, where NOBODY stands for any host. */
struct model {
    uint32_t hosts, from, to;
    struct finding faulty;
    bool is_both_ways;
    uint32_t noise_percent; /* of the first two trials of a path, which seem very slow */
    uint64_t seed;

    struct paths paths;
    struct verdict verdict;
    uint32_t rounds, waits; /* the second are those that have taken a whole timeout */
};

static const struct finding healthy = {2e-6, 1e10}, narrow = {2e-6, 1e9}, late = {4e-5, 1e10},
                            silent = {.fault = FAULT_BROKEN, .timed_out = true},
                            corrupt = {.fault = FAULT_CORRUPT};

static bool *all_fit(uint32_t hosts)
{
    return memset(mem_array(hosts, sizeof(bool)), true, hosts);
}

static bool lies_on(const struct model *model, uint32_t from, uint32_t to)
{
    return (model->from == NOBODY || model->from == from) &&
           (model->to == NOBODY || model->to == to);
}

static struct finding try(struct model *model, const struct path *path)
{
    bool is_faulty = lies_on(model, path->from, path->to) ||
                     (model->is_both_ways && lies_on(model, path->to, path->from));
    struct finding found = is_faulty ? model->faulty : healthy;
    double worse = 1 + roll(&model->seed, 50) / 100.0;
    if (path->trials < 2 && roll(&model->seed, 100) < model->noise_percent)
        worse = 100;
    found.latency *= worse;
    found.bandwidth /= worse;
    return found;
}

static void run(struct model *model)
{
    bool *is_fit = all_fit(model->hosts);
    struct bout *bouts = mem_array(model->hosts / 2, sizeof *bouts);
    model->paths = paths_make(is_fit, model->hosts, PARTNERS);
    for (size_t count;
         (count = verdict_choose(&model->paths, is_fit, model->rounds, FACTOR, bouts));
         model->rounds++) {
        bool waits = false;
        assert_true(count <= model->hosts / 2);
        for (size_t i = 0; i < count; i++) {
            struct finding found = try(model, bouts[i].path);
            waits |= found.timed_out && !bouts[i].is_hopeless;
            if (!found.timed_out || !bouts[i].is_hopeless)
                path_add_trial(bouts[i].path, found);
        }
        model->waits += waits;
    }
    model->verdict = verdict_make(&model->paths, FACTOR);
    free(bouts);
    free(is_fit);
}

/* Returns how many paths are blamed on their links, and releases the model. */
static size_t expect_host(struct model *model, uint32_t culprit, enum fault fault)
{
    size_t links = 0;
    for (uint32_t host = 0; host < model->hosts; host++)
        assert_int_equal(model->verdict.of_host[host], host == culprit ? fault : FAULT_NONE);
    for (size_t i = 0; i < model->paths.count; i++)
        links += verdict_blames_link(&model->verdict, &model->paths, i);
    verdict_release(&model->verdict);
    paths_release(&model->paths);
    return links;
}

static uint32_t root_of(const uint32_t *parents, uint32_t host)
{
    while (parents[host] != host)
        host = parents[host];
    return host;
}

static void expect_sound_pairs(uint32_t hosts, uint32_t partners)
{
    bool *is_fit = all_fit(hosts), *has_met = mem_array((size_t)hosts * hosts, sizeof(bool));
    struct paths paths = paths_make(is_fit, hosts, partners);
    bool *is_busy = mem_array((size_t)hosts * paths.rounds, sizeof(bool));
    uint32_t *parents = mem_array(hosts, sizeof *parents), *calls = mem_array(hosts, sizeof *calls);
    for (uint32_t host = 0; host < hosts; host++)
        parents[host] = host;
    for (size_t i = 0; i < paths.count; i++) {
        struct path path = paths.list[i];
        bool *busy = is_busy + (size_t)path.round * hosts;
        assert_true(path.from != path.to && path.from == paths.list[i ^ 1].to);
        assert_false(busy[path.from] || busy[path.to] || has_met[path.from * hosts + path.to]);
        busy[path.from] = busy[path.to] = has_met[path.from * hosts + path.to] = true;
        parents[root_of(parents, path.from)] = root_of(parents, path.to);
        calls[path.from]++;
    }
    assert_true(paths.rounds <= 2 * partners);
    for (uint32_t host = 0; host < hosts; host++) {
        assert_int_equal(root_of(parents, host), root_of(parents, 0));
        assert_in_range(calls[host], MIN(partners - hosts % 2, hosts - 1), partners);
    }
    paths_release(&paths);
    void *arrays[] = {is_fit, has_met, is_busy, parents, calls};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

TEST(pairs_run_side_by_side_never_repeat_and_join_all_hosts)
{
    for (uint32_t hosts = 1; hosts <= 130; hosts++) {
        expect_sound_pairs(hosts, 2);
        expect_sound_pairs(hosts, PARTNERS);
        expect_sound_pairs(hosts, 4096);
    }
}

TEST(hosts_that_are_unfit_have_no_pair)
{
    struct paths paths = paths_make((bool[]){false, true, false, true}, 4, PARTNERS);
    assert_int_equal(paths.count, 2);
    assert_true(paths.list[0].from == 1 && paths.list[0].to == 3);
    struct bout bouts[2];
    assert_int_equal(verdict_choose(&paths, (bool[]){false, true, false, false}, 0, 3, bouts), 0);
    paths_release(&paths);
}

static const uint32_t sizes[] = {3, 4, 5, 7, 8, 9, 16, 33, 257, 5000};

TEST(noise_is_retested_and_not_blamed)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct model quiet = {sizes[i], .faulty = healthy, .seed = i}, noisy = quiet;
        noisy.noise_percent = 20;
        run(&quiet);
        run(&noisy);
        assert_true(quiet.rounds <= 2 * PARTNERS);
        assert_true(sizes[i] < 7 || noisy.rounds > quiet.rounds);
        assert_int_equal(expect_host(&quiet, NOBODY, FAULT_NONE), 0);
        assert_int_equal(expect_host(&noisy, NOBODY, FAULT_NONE), 0);
    }
}

TEST(a_faulty_host_is_named_alone_whichever_way_its_fault_goes)
{
    const struct finding faults[] = {narrow, late, silent, corrupt};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t kind = 0; kind < 3 * COUNT_OF(faults); kind++) {
            uint32_t host = roll(&seed, sizes[i]);
            struct model model = {sizes[i],
                                  kind % 3 ? host : NOBODY,
                                  kind % 3 ? NOBODY : host,
                                  faults[kind / 3],
                                  kind % 3 == 2,
                                  5,
                                  seed};
            run(&model);
            assert_true(model.waits <= 4);
            assert_int_equal(expect_host(&model, host, MAX(model.faulty.fault, FAULT_SLOW)), 0);
        }
}

TEST(a_faulty_link_is_named_and_its_hosts_are_not)
{
    const struct finding faults[] = {narrow, late, silent, corrupt};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t kind = 0; kind < COUNT_OF(faults); kind++) {
            struct model model = {sizes[i], 0, 1, faults[kind], true, 5, kind};
            run(&model);
            assert_int_equal(expect_host(&model, NOBODY, FAULT_NONE), 2);
        }
}

TEST(two_hosts_have_only_a_link_to_blame)
{
    struct model one_way = {2, 0, 1, narrow}, walled = {2, NOBODY, 1, silent};
    run(&one_way);
    run(&walled);
    assert_int_equal(expect_host(&one_way, NOBODY, FAULT_NONE), 1);
    assert_int_equal(expect_host(&walled, NOBODY, FAULT_NONE), 1);
}

TEST(a_network_where_nothing_works_takes_few_timeouts)
{
    struct model model = {100, NOBODY, NOBODY, silent};
    run(&model);
    assert_true(model.waits <= 4);
    for (uint32_t host = 0; host < model.hosts; host++)
        assert_int_equal(model.verdict.of_host[host], FAULT_BROKEN);
    verdict_release(&model.verdict);
    paths_release(&model.paths);
}

TEST(a_later_trial_makes_up_for_a_timeout_but_not_for_corrupt_data)
{
    struct path path = {0};
    path_add_trial(&path, silent);
    path_add_trial(&path, narrow);
    path_add_trial(&path, late);
    assert_int_equal(path.finding.fault, FAULT_NONE);
    assert_true(path.finding.latency <= narrow.latency && path.finding.bandwidth >= late.bandwidth);
    path_add_trial(&path, corrupt);
    path_add_trial(&path, silent);
    path_add_trial(&path, healthy);
    assert_int_equal(path.finding.fault, FAULT_CORRUPT);
}

/* The rows for 5,000 hosts, of which one is slow, as are 100 links among the others. */
static json_t *rows_of_large_network(char *failure)
{
    enum { HOSTS = 5000 };
    struct model model = {HOSTS, 4242, NOBODY, narrow};
    run(&model);
    for (size_t link = 0; link < 100; link++)
        model.paths.list[2 * link].finding = narrow;
    struct host *hosts = mem_array(HOSTS, sizeof *hosts);
    const struct host **list = mem_array(HOSTS, sizeof(struct host *));
    struct host_port *ports = mem_array(HOSTS, sizeof *ports);
    for (uint32_t i = 0; i < HOSTS; i++) {
        hosts[i].name = mem_format("n%u", i);
        list[i] = &hosts[i];
        ports[i] = i < 10 ? (struct host_port){"tcp", "eth0", ""}
                          : (struct host_port){"verbs", "mlx5_0", "InfiniBand", 1, 200000};
    }
    ports[0].notice = "mlx5_0 port 1 is not active";
    json_t *document = json_pack("{s:[]}", "results");
    network_results_add(
        document,
        &(struct network){list, HOSTS, {.factor = FACTOR}, ports, model.paths, 14, failure}, false);
    assert_int_equal(expect_host(&model, 4242, FAULT_SLOW), 0);
    for (uint32_t i = 0; i < HOSTS; i++)
        free(hosts[i].name);
    free(hosts);
    free(list);
    free(ports);
    return document;
}

static void expect_row(const json_t *document, size_t index, const char *hosts, const char *part)
{
    const json_t *row = json_array_get(json_object_get(document, "results"), index);
    assert_string_equal(document_text(row, "hosts"), hosts);
    assert_contains(document_text(row, "result"), part);
}

TEST(thousands_of_hosts_take_a_few_rows)
{
    json_t *document = rows_of_large_network(NULL);
    assert_int_equal(json_array_size(json_object_get(document, "results")), 16);
    expect_row(document, 0, "n[1-9]", "tcp on eth0: it has no RDMA device");
    expect_row(document, 1, "n0", "tcp on eth0: mlx5_0 port 1 is not active");
    expect_row(document, 2, "n4242", "such as n4242 to ");
    expect_row(document, 11, "n[8-99,4900-4991]", "92 more");
    expect_row(document, 12, "n[10-4999]", "verbs on mlx5_0 port 1, InfiniBand, 200 Gb/s");
    expect_row(document, 15, "n[0-4999]", "17500 of 12497500 links");
    json_decref(document);
}

TEST(nothing_is_called_slow_after_an_early_end)
{
    json_t *document = rows_of_large_network("lost n7");
    expect_row(document, 2, "n[0-4999]", "lost n7");
    expect_row(document, 3, "n[10-4999]", "verbs");
    json_decref(document);
}

TEST(a_busy_host_is_judged_by_its_bandwidth_alone)
{
    struct model busy = {8, 3, NOBODY, late}, busy_and_narrow = {8, 3, NOBODY, narrow};
    busy.faulty.was_busy = busy_and_narrow.faulty.was_busy = true;
    run(&busy);
    run(&busy_and_narrow);
    assert_int_equal(expect_host(&busy, NOBODY, FAULT_NONE), 0);
    assert_int_equal(expect_host(&busy_and_narrow, 3, FAULT_SLOW), 0);
}
