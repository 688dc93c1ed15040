// A fixture with checks on errors, thread counts and graphs.
#ifndef TERN_TESTS_SUPPORT_MODULE_H
#define TERN_TESTS_SUPPORT_MODULE_H

#include <functional>

#include <tern/pbc.h>

#include "support/backend.h"
#include "support/geometry.h"

// A periodic cell; without a box it converts to NULL.
class Cell : public Owned<tern_pbc>
{
public:
    Cell(tern_context *ctx, const tern_triangular *box) : Owned(tern_pbc_destroy)
    {
        if (box)
            check(ctx, tern_pbc_create(ctx, box, out()));
    }
};

class ModuleTest : public BackendTest
{
protected:
    testing::AssertionResult failed(tern_status status, tern_status expected,
                                    const char *words) const
    {
        if (status == expected && says(words))
            return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << tern_status_string(status) << ": " << tern_context_message(ctx);
    }
    testing::AssertionResult rejected(tern_status status, const char *words) const
    {
        return failed(status, TERN_ERR_ARGUMENT, words);
    }
    // Waits for queued work.
    testing::AssertionResult faulted(const char *words) const
    {
        return failed(tern_context_wait(ctx), TERN_ERR_UNSTABLE, words);
    }

    // Calls `run`, which returns a vector, in fresh contexts with different thread counts.
    // Nothing made from the old context may be alive.
    template <typename Run>
    void expect_reproducible(Run run)
    {
        const auto first = run();
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = GetParam();
        for (int threads : {1, 3}) {
            options.thread_count = threads;
            ASSERT_EQ(tern_context_create(&options, ctx.out()), TERN_OK);
            EXPECT_TRUE(geometry::same_bits(run(), first)) << threads << " threads";
        }
    }

    // Queues the work `count` times, directly or by replaying one graph, and waits.
    void repeat(int count, bool as_graph, std::function<tern_status()> work)
    {
        Owned<tern_graph> graph(tern_graph_destroy);
        const tern_work call = [](void *data) { return (*static_cast<decltype(work) *>(data))(); };
        if (as_graph)
            ok(tern_graph_create(ctx, call, &work, graph.out()));
        for (int i = 0; i < count; i++)
            ok(as_graph ? tern_graph_launch(graph) : work());
        ok(tern_context_wait(ctx));
    }
};

#endif
