#include <tern/scaling.h>

#include "support/module.h"

namespace
{

using namespace geometry;

class Scaling : public ModuleTest
{
protected:
    const tern_triangular matrix = {1.1f, 0.02f, -0.03f, 0.9f, 0.05f, 1.04f};
};

TEST_P(Scaling, MultipliesRowVectorsAndStopsAtTheCount)
{
    const Buffer<tern_triangular> resident(ctx, std::vector{matrix});
    for (size_t count : {0, 1, 63, 65, 1001}) {
        Vecs expected = Random(count).vectors(count + 1, 0.7);
        const Buffer<tern_vec3> a(ctx, narrow(expected)), b(ctx, narrow(expected));
        ok(tern_scale(ctx, &matrix, count, a));
        ok(tern_scale_resident(ctx, resident, count, b));
        for (size_t i = 0; i < count; i++)
            expected[i] = expected[i] * matrix;
        EXPECT_LT(distance(a.read(), expected), 2 * ULP); // two roundings that matter, below 4
        EXPECT_TRUE(same_bits(a.read(), b.read()));
    }
}

TEST_P(Scaling, HostMatrixIsFreeOnReturn)
{
    const Buffer<tern_vec3> x(ctx, Floats{{1, 2, 3}});
    tern_triangular changing = {2, 0, 0, 2, 0, 2};
    ok(tern_scale(ctx, &changing, 1, x));
    changing = {1, 1, 0, 1, 0, 1};
    ok(tern_scale(ctx, &changing, 1, x));
    EXPECT_EQ(distance(x.read(), {{6, 4, 6}}), 0);
}

TEST_P(Scaling, RejectsBadArguments)
{
    const Buffer<tern_vec3> x(ctx, 1);
    EXPECT_TRUE(rejected(tern_scale(ctx, nullptr, 1, x), "NULL"));
    EXPECT_TRUE(rejected(tern_scale(ctx, &matrix, 1, nullptr), "NULL"));
    EXPECT_TRUE(rejected(tern_scale(ctx, &matrix, TERN_MAX_ATOMS + 1, x), "50000001"));
}

ON_BOTH_BACKENDS(Scaling);

} // namespace
