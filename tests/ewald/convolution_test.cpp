// The mesh's transforms at many sizes, against plain sums over all of its waves. The split is so
// sharp that the highest waves count as much as the rest.
#include "support/ewald_reference.h"

using namespace pairs;

namespace
{

using Complex = std::complex<double>;
using Mesh = std::array<int32_t, 3>;

constexpr float SPACING = 0.125f;
constexpr double BETA = 15;

// Per wave along an axis of a rectangular box, an atom's structure factor and its derivative.
std::vector<std::array<Complex, 2>> waves_of(double x, int size, int order)
{
    std::vector<std::array<Complex, 2>> waves(size);
    const double u = x / SPACING;
    for (int k = 0; k < size; k++) {
        Complex norm = 0;
        for (int p = 0; p < order; p++)
            norm += b_spline(order, p) * std::polar(1.0, -2 * PI * k * p / size);
        for (int p = 0; p < order; p++) {
            const double point = std::floor(u) - p, t = u - point;
            const Complex wave = std::polar(1.0, 2 * PI * k * point / size) / norm;
            waves[k][0] += b_spline(order, t) * wave;
            waves[k][1] += (b_spline(order - 1, t) - b_spline(order - 1, t - 1)) / SPACING * wave;
        }
    }
    return waves;
}

struct AllWaves {
    double energy = 0;
    std::vector<Vector> f;

    AllWaves(const System &s, Mesh mesh, int order) : f(s.x.size())
    {
        std::vector<std::vector<std::array<Complex, 2>>> waves[3];
        for (tern_vec3 x : s.x)
            for (int axis = 0; axis < 3; axis++)
                waves[axis].push_back(waves_of(widen(x)[axis], mesh[axis], order));
        for (int at = 1; at < mesh[0] * mesh[1] * mesh[2]; at++) {
            const int k[3] = {at / mesh[2] / mesh[1], at / mesh[2] % mesh[1], at % mesh[2]};
            double m2 = 0;
            for (int axis = 0; axis < 3; axis++)
                m2 += std::pow(std::min(k[axis], mesh[axis] - k[axis]) / double(mesh[axis]), 2);
            m2 /= SPACING * SPACING;
            const double strength =
                COULOMB * std::exp(-PI * PI * m2 / (BETA * BETA)) / (PI * m2 * volume(s.box));
            const auto term = [&](int atom, int by) {
                return double(s.q[atom]) * waves[0][atom][k[0]][by == 0] *
                       waves[1][atom][k[1]][by == 1] * waves[2][atom][k[2]][by == 2];
            };
            Complex sum = 0;
            for (int atom = 0; atom < s.size(); atom++)
                sum += term(atom, -1);
            energy += 0.5 * strength * std::norm(sum);
            for (int atom = 0; atom < s.size(); atom++)
                for (int axis = 0; axis < 3; axis++)
                    f[atom][axis] -= strength * std::real(term(atom, axis) * std::conj(sum));
        }
    }
};

// Neutral, so that there is no background.
System few_charges(Mesh mesh)
{
    Random random(mesh[0] + 7 * mesh[1] + 61 * mesh[2]);
    System s(brick(SPACING * mesh[0], SPACING * mesh[1], SPACING * mesh[2]));
    for (float q : {1.0f, -0.5f, 0.25f, -0.75f})
        s.add(narrow(times(random.vector(0, 1), s.box)), q);
    return s;
}

class Convolution : public PairTest
{
protected:
    void compare(Mesh mesh, int order = 4)
    {
        SCOPED_TRACE(testing::Message() << mesh[0] << " " << mesh[1] << " " << mesh[2]);
        const System s = few_charges(mesh);
        const AllWaves expected(s, mesh, order);
        // A position is good to 1e-7 of the box, and the force changes over a spacing.
        const double unit = COULOMB / (SPACING * SPACING);
        const double tolerance = 1e-7 * (10 + *std::max_element(mesh.begin(), mesh.end()));
        with_each_simd([&](tern_context *context) {
            Engine engine(context, s, mesh_options(BETA, mesh, order));
            const Result got = engine.compute();
            EXPECT_NEAR(got.energies.terms[TERN_TERM_MESH] / expected.energy, 1, 2 * tolerance);
            for (int atom = 0; atom < s.size(); atom++)
                EXPECT_LT(length(between(got.f[atom], narrow(expected.f[atom]))), tolerance * unit);
            EXPECT_TRUE(same_forces(engine.compute(0), got));
        });
    }
};

TEST_P(Convolution, EveryRadixFirstAndLastOnEveryAxis)
{
    for (int32_t size :
         {4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16, 25, 27, 32, 36, 49, 64, 81, 100, 144}) {
        compare({size, 5, 6});
        compare({4, size, 7});
        compare({5, 9, size});
    }
}

TEST_P(Convolution, LongLines)
{
    for (int32_t size : {140, 625, 686, 1024}) {
        compare({size, 4, 5});
        compare({5, size, 4});
        compare({4, 5, size});
    }
}

// The last two are more than a GPU's block holds.
TEST_P(Convolution, LargePlanes)
{
    for (const Mesh &mesh : {Mesh{36, 36, 36}, {6, 72, 40}, {7, 63, 75}, {6, 108, 64}})
        compare(mesh, mesh[0] == 6 ? 6 : 4);
}

TEST_P(Convolution, SizesThatALibraryTransforms)
{
    for (const Mesh &mesh : {Mesh{13, 8, 8}, {8, 22, 9}, {6, 7, 52}, {4, 1080, 4}})
        compare(mesh);
}

// Slabs of one plane, of several, and more threads than planes.
TEST_P(Convolution, ThreadsChangeNoBitsOfSortedAtoms)
{
    Random random(1);
    System s(octahedron(4));
    s.scatter(random, 3000, 0.5, 0);
    for (const Mesh &mesh : {Mesh{20, 21, 24}, {140, 9, 10}, {5, 16, 13}}) {
        const auto compute = [&](tern_context *context) {
            Engine engine(context, s, mesh_options(3, mesh, 5));
            engine.add_list(s, list_options(TERN_COULOMB_CUTOFF, 0.1));
            check(context, tern_pme_compute(engine.pme, TERN_COMPUTE_ENERGY));
            return engine.collect();
        };
        const Result expected = compute(ctx);
        for (int threads : {1, 16})
            with_context(TERN_SIMD_AUTO, threads, [&](tern_context *context) {
                const Result got = compute(context);
                EXPECT_TRUE(same_forces(got, expected) && same_energies(got, expected)) << threads;
            });
    }
}

// A GPU adds charges as integers, and must not let them wrap unnoticed.
TEST_P(Convolution, ACrowdedPointIsRightOrAFault)
{
    const auto crowd = [](int count) {
        System s(cube(2));
        for (int atom = 0; atom < count; atom++)
            s.add({0.5f, 0.5f, 0.5f}, 0.99f);
        return s;
    };
    const tern_pme_options o = mesh_options(3, {16, 16, 16}, 4);
    const auto energy = [](const Result &r) { return r.energies.terms[TERN_TERM_MESH]; };
    const double one = energy(Engine(ctx, crowd(1), o).compute());
    EXPECT_NEAR(energy(Engine(ctx, crowd(200), o).compute()) / (200 * 200 * one), 1, 1e-5);
    Engine engine(ctx, crowd(600), o);
    ok(tern_pme_compute(engine.pme, TERN_COMPUTE_ENERGY));
    if (GetParam() == TERN_BACKEND_CUDA)
        EXPECT_TRUE(fails(tern_context_wait(ctx), TERN_ERR_UNSTABLE, "mesh point"));
    else
        EXPECT_NEAR(energy(engine.collect()) / (600 * 600 * one), 1, 1e-4);
}

ON_BOTH_BACKENDS(Convolution);

} // namespace
