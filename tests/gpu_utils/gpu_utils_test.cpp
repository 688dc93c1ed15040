#include <numeric>
#include <sched.h>
#include <set>
#include <thread>

#include <tern/scaling.h>

#include "support/module.h"

namespace
{

using namespace geometry;

TEST(Status, HasItsOwnWords)
{
    std::set<std::string> words;
    for (int status = TERN_OK; status <= TERN_ERR_UNSTABLE + 1; status++)
        EXPECT_TRUE(words.insert(tern_status_string(tern_status(status))).second) << status;
    int major, minor, patch;
    EXPECT_EQ(std::sscanf(tern_version(), "%d.%d.%d", &major, &minor, &patch), 3);
}

TEST(Context, GivesTheCauseOfAMissingGpu)
{
    for (int device : {0, -1, 1000}) {
        tern_device_info info;
        const tern_status probed = tern_device_probe(device, &info);
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = TERN_BACKEND_CUDA, options.device = device;
        Owned<tern_context> ctx(tern_context_destroy);
        EXPECT_EQ(tern_context_create(&options, ctx.out()), probed);
        if (device == 0 && probed == TERN_OK) {
            EXPECT_STREQ(info.problem, "");
            EXPECT_STREQ(tern_context_device(ctx)->name, info.name);
        } else {
            EXPECT_TRUE(probed == TERN_ERR_NO_CUDA || probed == TERN_ERR_DEVICE) << probed;
            EXPECT_STRNE(info.problem, "");
            EXPECT_EQ(ctx, nullptr);
        }
    }
    EXPECT_EQ(tern_device_probe(0, nullptr), TERN_ERR_ARGUMENT);
}

// On a thread of its own, whose OpenMP workers end with it.
TEST(Context, PinsOnlyARunThatHasEveryCore)
{
    std::thread([] {
        cpu_set_t before, after;
        ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
        const int cores = CPU_COUNT(&before);
        for (int threads : {cores + 1, 1, cores}) {
            tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
            options.thread_count = threads;
            Owned<tern_context> ctx(tern_context_destroy);
            ASSERT_EQ(tern_context_create(&options, ctx.out()), TERN_OK);
            EXPECT_EQ(tern_context_pin(ctx), threads == cores ? cores - 1 : 0);
        }
        ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
        EXPECT_TRUE(CPU_EQUAL(&before, &after));
    }).join();
}

TEST(Context, ChecksItsOptions)
{
    Owned<tern_context> ctx(tern_context_destroy);
    const auto with = [&](auto change) {
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        change(options);
        return tern_context_create(&options, ctx.out());
    };
    EXPECT_EQ(tern_context_create(nullptr, ctx.out()), TERN_ERR_ARGUMENT);
    EXPECT_EQ(with([](auto &o) { o.thread_count = -1; }), TERN_ERR_ARGUMENT);
    EXPECT_EQ(with([](auto &o) { o.thread_count = 1025; }), TERN_ERR_ARGUMENT);
    EXPECT_EQ(with([](auto &o) { o.struct_size = 0; }), TERN_ERR_ARGUMENT);
    EXPECT_EQ(with([](auto &o) { o.struct_size += 8; }), TERN_ERR_ARGUMENT);
    EXPECT_EQ(with([](auto &o) { o.struct_size = sizeof(size_t), o.thread_count = -1; }), TERN_OK);
    ASSERT_EQ(with([](auto &o) { o.thread_count = 3, o.simd = TERN_SIMD_PORTABLE; }), TERN_OK);
    EXPECT_EQ(tern_context_device(ctx)->processor_count, 3);
    EXPECT_STREQ(tern_context_device(ctx)->name, "CPU (portable)");
}

class Runtime : public ModuleTest
{
protected:
    // Shears that do not commute, so that the order of work shows in the result.
    tern_status add_y_to_x(tern_vec3 *v) const
    {
        return shear({1, 1, 0, 1, 0, 1}, v);
    }
    tern_status add_z_to_y(tern_vec3 *v) const
    {
        return shear({1, 0, 0, 1, 1, 1}, v);
    }
    tern_status shear(tern_triangular matrix, tern_vec3 *v) const
    {
        return tern_scale(ctx, &matrix, COUNT, v);
    }
    static constexpr size_t COUNT = 50001;
};

TEST_P(Runtime, BuffersStartZeroedAndCopyBothWays)
{
    for (size_t n : {0, 1, 1001}) {
        std::vector<int> values(n);
        Buffer<int> a(ctx, n), b(ctx, n);
        EXPECT_EQ(a.read(), values);
        std::iota(values.begin(), values.end(), 1);
        a.write(values);
        ok(tern_copy(ctx, b, a, n * sizeof(int)));
        ok(tern_zero(ctx, b, n / 2 * sizeof(int)));
        std::fill_n(values.begin(), n / 2, 0);
        EXPECT_EQ(b.read(), values);
    }
}

TEST_P(Runtime, AnotherThreadWaitsForAnEvent)
{
    void *pinned = nullptr;
    ok(tern_pinned_create(ctx, sizeof(tern_vec3), &pinned));
    const tern_vec3 *result = static_cast<tern_vec3 *>(pinned);
    EXPECT_EQ(norm(*result), 0);
    const Buffer<tern_vec3> v(ctx, Floats(COUNT, {1, 2, 3}));
    Owned<tern_event> event(tern_event_destroy);
    ok(tern_event_create(ctx, event.out()));
    EXPECT_EQ(tern_event_wait(event), TERN_OK); // nothing is marked yet
    ok(add_y_to_x(v));
    ok(tern_copy(ctx, pinned, v + (COUNT - 1), sizeof(tern_vec3)));
    ok(tern_event_record(event));
    std::thread([&] {
        EXPECT_EQ(tern_event_wait(event), TERN_OK);
        EXPECT_EQ(result->x, 3);
    }).join();
    tern_pinned_destroy(ctx, pinned);
}

TEST_P(Runtime, BranchesFollowEarlierWorkAndPrecedeAJoin)
{
    for (bool as_graph : {false, true}) {
        const Buffer<tern_vec3> a(ctx, Floats(COUNT, {0, 0, 1})), b(ctx, Floats(COUNT, {0, 0, 1}));
        repeat(3, as_graph, [&] {
            for (int branch = 0; branch < 2; branch++) {
                ok(add_z_to_y(branch ? a : b));
                ok(tern_branch_open(ctx, branch));
                ok(add_y_to_x(branch ? a : b));
                ok(tern_branch_close(ctx));
            }
            ok(tern_branch_join(ctx));
            ok(add_z_to_y(a));
            return add_z_to_y(b);
        });
        EXPECT_EQ(distance(a.read(), Vecs(COUNT, {1 + 3 + 5, 6, 1})), 0);
        EXPECT_TRUE(same_bits(a.read(), b.read()));
    }
}

TEST_P(Runtime, RecordingRunsNothing)
{
    const Buffer<int> value(ctx, std::vector{7});
    struct Target {
        tern_context *ctx;
        int *value;
    } target = {ctx, value};
    const tern_work zero = [](void *data) {
        const Target *t = static_cast<Target *>(data);
        return tern_zero(t->ctx, t->value, sizeof(int));
    };
    Owned<tern_graph> graph(tern_graph_destroy);
    ok(tern_graph_create(ctx, zero, &target, graph.out()));
    EXPECT_EQ(value.read()[0], 7);
    ok(tern_graph_launch(graph));
    graph.out(); // the launch outlives the graph
    EXPECT_EQ(value.read()[0], 0);
}

TEST_P(Runtime, SurvivesWorkThatFailsInABranchOfAGraph)
{
    const tern_work fail = [](void *data) {
        tern_context *context = static_cast<tern_context *>(data);
        const tern_status opened = tern_branch_open(context, 0);
        return opened ? opened : tern_zero(context, nullptr, 1);
    };
    Owned<tern_graph> graph(tern_graph_destroy);
    tern_status status = tern_graph_create(ctx, fail, ctx, graph.out());
    if (GetParam() == TERN_BACKEND_CPU) // which first calls the work here
        status = tern_graph_launch(graph);
    EXPECT_TRUE(rejected(status, "cannot zero NULL"));
    ok(tern_branch_open(ctx, 0));
    ok(tern_branch_close(ctx));
    ok(tern_branch_join(ctx));
    EXPECT_EQ(Buffer<int>(ctx, std::vector{7}).read()[0], 7);
}

TEST_P(Runtime, RejectsMisusedBranches)
{
    EXPECT_TRUE(rejected(tern_branch_open(ctx, TERN_BRANCH_COUNT), "branch 4 is not in 0 to 3"));
    EXPECT_TRUE(rejected(tern_branch_close(ctx), "no branch is open"));
    ok(tern_branch_open(ctx, 1));
    EXPECT_TRUE(rejected(tern_branch_open(ctx, 0), "branch 1 is still open"));
    EXPECT_TRUE(rejected(tern_branch_join(ctx), "branch 1 is still open"));
    ok(tern_branch_close(ctx));
    Owned<tern_graph> graph(tern_graph_destroy);
    EXPECT_TRUE(rejected(tern_graph_create(
                             ctx, [](void *) { return TERN_OK; }, nullptr, graph.out()),
                         "join the branches"));
    EXPECT_TRUE(rejected(tern_graph_create(ctx, nullptr, nullptr, graph.out()), "NULL"));
}

TEST_P(Runtime, RejectsNullMemory)
{
    int value = 0;
    EXPECT_TRUE(rejected(tern_buffer_create(ctx, 1, nullptr), "NULL"));
    EXPECT_TRUE(rejected(tern_copy(ctx, &value, nullptr, sizeof value), "NULL"));
    EXPECT_EQ(tern_copy(ctx, nullptr, nullptr, 0), TERN_OK);
}

// It provokes a CUDA error, which compute-sanitizer counts unless told --report-api-errors no.
TEST_P(Runtime, SurvivesRunningOutOfMemory)
{
    void *memory = &memory;
    EXPECT_TRUE(failed(tern_buffer_create(ctx, size_t(1) << 62, &memory), TERN_ERR_MEMORY,
                       "4611686018427387904 more bytes"));
    EXPECT_EQ(memory, nullptr);
    EXPECT_EQ(Buffer<int>(ctx, std::vector{7}).read()[0], 7);
}

TEST_P(Runtime, LaunchShapesCoverTheThreadsWithinTheLimits)
{
    tern_launch_shape shape;
    const size_t cases[][2] = {{0, 0}, {1, 1}, {96, 1}, {97, 2}, {size_t(96) << 30, 1 << 30}};
    for (const auto &[threads, blocks] : cases) {
        ok(tern_launch_configure(ctx, threads, 96, 128, &shape));
        EXPECT_EQ(shape.block_count, blocks);
        EXPECT_EQ(shape.block_size, 96u);
        EXPECT_EQ(shape.shared_memory, 128u);
    }
    const tern_device_info *info = tern_context_device(ctx);
    for (uint32_t block : {0u, 48u, info->max_block_size + 32})
        EXPECT_TRUE(rejected(tern_launch_configure(ctx, 1, block, 0, &shape), "multiple of 32"));
    EXPECT_TRUE(rejected(tern_launch_configure(ctx, 1, 32, info->max_shared_memory + 1, &shape),
                         "shared memory"));
    EXPECT_TRUE(rejected(tern_launch_configure(ctx, SIZE_MAX, 32, 0, &shape), "blocks exceed"));
}

ON_BOTH_BACKENDS(Runtime);

} // namespace
