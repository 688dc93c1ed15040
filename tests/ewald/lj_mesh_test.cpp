// The mesh for Lennard-Jones against sums over images in real space.
#include "support/ewald_reference.h"
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

constexpr tern_lj_mesh_kind RULES[] = {TERN_LJ_MESH_GEOMETRIC, TERN_LJ_MESH_LORENTZ_BERTHELOT};

tern_pme_options lj_options(const tern_pair_model &m, int32_t points, int32_t order)
{
    tern_pme_options o = TERN_PME_OPTIONS_INIT;
    o.split = tern_split_dispersion(m.lj_cutoff, m.lj_mesh_tolerance);
    o.mesh[0] = o.mesh[1] = o.mesh[2] = points;
    o.order = order;
    return o;
}

void add_lj_mesh(Engine &e, const System &s, const tern_pair_model &m, int32_t points,
                 int32_t order)
{
    const tern_pme_options o = lj_options(m, points, order);
    const tern_pair_topology topology = s.topology();
    check(e.ctx, tern_pme_create_lj(e.workspace, &o, m.lj_mesh, &topology, e.pme.out()));
}

// All images within a sphere, and a uniform fluid beyond it.
struct ImageSum {
    double energy = 0;
    Tensor virial{};
    std::vector<Vector> f;

    ImageSum(const System &s, const tern_pair_model &m) : f(s.x.size())
    {
        const double radius = 9, beta = lj_coefficient(m);
        const auto potential = [&](double r) { return -dispersion_background(beta, r); };
        for (int32_t a = 0; a < s.size(); a++) {
            for (int32_t b = 0; b < s.size(); b++) {
                const double c6 = mesh_c6(s, m.lj_mesh, a, b);
                const double tail = -2 * PI / 3 * c6 / (volume(s.box) * std::pow(radius, 3));
                energy += tail;
                for (int k = TERN_XX; k <= TERN_ZZ; k++)
                    virial[k] -= tail;
                for_images(s.box, between(s.x[a], s.x[b]), c6 > 0 ? radius : 0,
                           [&](Vector d, double r) {
                               const double force = r > 0 ? -c6 * slope(potential, r) / r : 0;
                               energy += 0.5 * c6 * potential(r);
                               for (int axis = 0; axis < 3; axis++)
                                   f[a][axis] += force * d[axis];
                               for (int k = 0; k < TERN_COMPONENTS; k++)
                                   virial[k] -= 0.25 * force * d[ROW[k]] * d[COLUMN[k]];
                           });
            }
        }
    }

    // The mesh is converged, so what remains is the rounding of sums of floats.
    void expect(const Result &got) const
    {
        double largest = 0;
        for (const Vector &force : f)
            largest = std::max(largest, length(force));
        for (size_t i = 0; i < f.size(); i++)
            for (int axis = 0; axis < 3; axis++)
                ASSERT_NEAR(widen(got.f[i])[axis], f[i][axis], 5e-5 * largest + 1e-5) << i;
        const double tolerance = 5e-6 * std::fabs(energy) + 5e-5;
        EXPECT_NEAR(got.energies.terms[TERN_TERM_LJ_MESH], energy, tolerance);
        EXPECT_EQ(got.energies.terms[TERN_TERM_MESH], 0);
        for (int k = 0; k < TERN_COMPONENTS; k++)
            EXPECT_NEAR(got.energies.virial[k], virial[k], tolerance) << k;
    }
};

using LjMesh = PairTest;

TEST_P(LjMesh, AloneWithEitherRuleAndAChangingBox)
{
    for (tern_lj_mesh_kind rule : RULES) {
        SCOPED_TRACE(rule);
        System s = liquid(1, octahedron(2), 40);
        for (std::vector<float> *table : {&s.c6, &s.c12})
            for (float &value : *table)
                value *= 100; // far above the resolution of the sums
        tern_pair_model m = TERN_PAIR_MODEL_INIT;
        m.lj_mesh = rule;
        Engine engine(ctx, s);
        add_lj_mesh(engine, s, m, 48, 6);
        engine.load(s);
        const Result first = engine.compute();
        ImageSum(s, m).expect(first);
        EXPECT_TRUE(same_forces(engine.compute(0), first));

        s.deform(brick(1.05f, 0.97f, 1.1f));
        engine.add_list(s, list_options(TERN_COULOMB_CUTOFF, 0.1));
        ok(tern_pme_compute(engine.pme, TERN_COMPUTE_ENERGY));
        ImageSum(s, m).expect(engine.collect());
    }
}

// The energy rounds by a millionth, which a step of 0.004 makes 2.5e-4.
TEST_P(LjMesh, ForcesAndVirialAreDerivativesOfTheEnergy)
{
    for (tern_lj_mesh_kind rule : RULES) {
        SCOPED_TRACE(rule);
        System s = liquid(2, {2.0f, 0.4f, -0.6f, 2.1f, 0.7f, 1.9f}, 12);
        Random random(3);
        s.draw_types(random, 3, 0);
        for (std::vector<float> *table : {&s.c6, &s.c12})
            for (float &value : *table)
                value *= 1e4f;
        tern_pair_model m = TERN_PAIR_MODEL_INIT;
        m.lj_mesh = rule;
        Engine engine(ctx, s);
        add_lj_mesh(engine, s, m, 16, 4);
        const auto evaluate = [&](const System &other) {
            engine.load(other);
            return engine.compute();
        };
        const Result at = evaluate(s);
        const double tolerance = 5e-4 * std::fabs(at.energies.terms[TERN_TERM_LJ_MESH]);
        EXPECT_GT(length(widen(at.f[0])), 20 * tolerance);
        expect_derivatives(s, at, tolerance, [&](const System &other) {
            return evaluate(other).energies.terms[TERN_TERM_LJ_MESH];
        });
    }
}

// Lennard-Jones and Ingham's sum: each atom has -14.45392 / 2 C6 / a^6.
TEST_P(LjMesh, WithThePairsGivesTheEnergyOfAnFccCrystal)
{
    const double edge = 0.5, nearest = edge / std::sqrt(2.0);
    System s(cube(4 * edge));
    for (int k = 0; k < 512; k++)
        if (const int x = k % 8, y = k / 8 % 8, z = k / 64; (x + y + z) % 2 == 0)
            s.add(narrow({x * edge / 2, y * edge / 2, z * edge / 2}), 0);
    s.c6 = {0.01f};
    s.c12 = {1e-20f};
    const double expected = -0.5 * 14.45392 * s.size() * s.c6[0] / std::pow(nearest, 6);
    for (tern_lj_mesh_kind rule : RULES) {
        tern_nbnxm_options o = list_options(TERN_COULOMB_CUTOFF, 0.97);
        o.model.lj_modifier = TERN_MODIFIER_NONE;
        o.model.lj_mesh = rule;
        o.model.lj_mesh_tolerance = 1e-4;
        o.model.dispersion = TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE;
        Engine engine(ctx, s, o);
        add_lj_mesh(engine, s, o.model, 64, 6);
        const tern_energies got = engine.compute().energies;
        // The sum has seven digits, and r^-6 magnifies the rounding of r.
        EXPECT_NEAR(got.terms[TERN_TERM_LJ] + got.terms[TERN_TERM_LJ_MESH], expected,
                    -1e-5 * expected);
        EXPECT_NEAR(got.virial[TERN_YY], -expected, -1e-5 * expected);
        EXPECT_EQ(got.terms[TERN_TERM_DISPERSION], 0);
    }
}

TEST_P(LjMesh, RejectsBadInput)
{
    System s = liquid(2, cube(2), 10);
    Engine e(ctx, s);
    tern_pme_options o = lj_options(TERN_PAIR_MODEL_INIT, 8, 4);
    const auto rejects = [&](tern_lj_mesh_kind rule, const char *words) {
        const tern_pair_topology t = s.topology();
        return fails(tern_pme_create_lj(e.workspace, &o, rule, &t, e.pme.out()), TERN_ERR_ARGUMENT,
                     words);
    };
    EXPECT_TRUE(
        fails(tern_pme_create(e.workspace, &o, e.pme.out()), TERN_ERR_ARGUMENT, "gaussian"));
    EXPECT_TRUE(fails(tern_pme_create_lj(e.workspace, &o, RULES[0], nullptr, e.pme.out()),
                      TERN_ERR_ARGUMENT, "NULL"));
    EXPECT_TRUE(rejects(TERN_LJ_MESH_NONE, "rule"));
    s.c12.back() = 0;
    EXPECT_TRUE(rejects(TERN_LJ_MESH_LORENTZ_BERTHELOT, "no sigma"));
    s.c6.back() = -1;
    EXPECT_TRUE(rejects(TERN_LJ_MESH_GEOMETRIC, "negative C6"));
    o.split = tern_split_gaussian(1, 1e-5);
    EXPECT_TRUE(rejects(TERN_LJ_MESH_GEOMETRIC, "dispersion"));
}

ON_BOTH_BACKENDS(LjMesh);

} // namespace
