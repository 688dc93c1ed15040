// The chosen split and window against direct Ewald sums, and the model against measured errors.
#include "support/ewald_reference.h"

using namespace pairs;

namespace
{

// Coulomb's law for all images in double precision, from a split of its own.
struct ExactSum {
    std::vector<Vector> f;
    double energy;
    Tensor virial;

    ExactSum(const System &s, double epsilon_r)
    {
        const double reach = 1.7, beta = 4.2 / reach, prefactor = COULOMB / epsilon_r;
        tern_pme_options o = mesh_options(beta, {33, 33, 33}, 4);
        o.epsilon_r = epsilon_r;
        const WaveSum waves(s, o, WaveSum::EXACT);
        f = waves.f, energy = waves.energy, virial = waves.virial;
        for (int32_t a = 0; a < s.size(); a++) {
            energy -= prefactor * s.q[a] * s.q[a] * beta / std::sqrt(PI);
            for (int32_t b = 0; b < a; b++)
                for_images(s.box, between(s.x[a], s.x[b]), reach, [&](Vector d, double r) {
                    const double potential = std::erfc(beta * r) / r;
                    const double bell = 2 * beta / std::sqrt(PI) * std::exp(-beta * beta * r * r);
                    add(a, b, d, prefactor * s.q[a] * s.q[b], potential,
                        (potential + bell) / (r * r));
                });
        }
        for (const auto &[a, b] : s.excluded_pairs()) {
            const Vector d = shortest_image(s.box, between(s.x[a], s.x[b]));
            add(a, b, d, -prefactor * s.q[a] * s.q[b], 1 / length(d), std::pow(length(d), -3));
        }
    }

    void add(int32_t a, int32_t b, Vector d, double qq, double potential, double force)
    {
        energy += qq * potential;
        for (int c = 0; c < 3; c++)
            f[a][c] += qq * force * d[c], f[b][c] -= qq * force * d[c];
        for (int k = 0; k < TERN_COMPONENTS; k++)
            virial[k] -= 0.5 * qq * force * d[ROW[k]] * d[COLUMN[k]];
    }

    double error(const Result &got) const
    {
        double sum = 0;
        for (size_t i = 0; i < f.size(); i++)
            for (int c = 0; c < 3; c++)
                sum += std::pow(widen(got.f[i])[c] - f[i][c], 2);
        return std::sqrt(sum / double(f.size()));
    }
};

// Close pairs are excluded, because their rounding would hide the mesh's error.
System random_charges(Random &random, tern_triangular box, int count)
{
    System s(box);
    s.scatter(random, count, 0.5, 0);
    s.exclude_within(0.2);
    return s;
}

tern_triangular random_cell(Random &random)
{
    const auto pick = [&](double low, double high) { return float(random.uniform(low, high)); };
    const float x = pick(2.6, 3.2), y = pick(2.6, 3.2);
    return {x, x * pick(-0.5, 0.5), x * pick(-0.5, 0.5), y, y * pick(-0.5, 0.5), pick(2.4, 3.2)};
}

double coulomb_energy(const Result &result)
{
    return result.energies.terms[TERN_TERM_COULOMB] + result.energies.terms[TERN_TERM_MESH];
}

// As in a GROMACS input.
struct Settings {
    double cutoff, tolerance, spacing;
    int32_t order;
};

constexpr Settings USUAL = {1.0, 1e-5, 0.12, 4};

tern_pme_options classic(const tern_triangular &box, Settings settings)
{
    const auto points = [&](Vector edge) {
        return int32_t(std::ceil(length(edge) / settings.spacing));
    };
    return mesh_options(
        tern_split_gaussian(settings.cutoff, settings.tolerance).coefficient,
        {points({box.xx, 0, 0}), points({box.yx, box.yy, 0}), points({box.zx, box.zy, box.zz})},
        settings.order);
}

double point_count(const tern_pme_options &o)
{
    return double(o.mesh[0]) * o.mesh[1] * o.mesh[2];
}

class Choice : public PairTest
{
protected:
    tern_pme_choice choose(const System &s, const tern_pme_options &given, double cutoff)
    {
        tern_pme_choice choice = {};
        ok(tern_pme_choose(ctx, &given, cutoff, &s.box, s.x.size(), s.q.data(), &choice));
        return choice;
    }

    static tern_nbnxm_options pairs_for(const tern_pme_options &mesh, double cutoff)
    {
        tern_nbnxm_options o = list_options(TERN_COULOMB_EWALD, cutoff);
        o.model.split = mesh.split;
        o.model.epsilon_r = mesh.epsilon_r;
        return o;
    }

    Result compute(const System &s, const tern_pme_options &mesh, double cutoff)
    {
        Engine engine(ctx, s, pairs_for(mesh, cutoff));
        engine.add_mesh(mesh);
        Result result = engine.compute();
        EXPECT_TRUE(same_forces(engine.compute(0), result));
        return result;
    }
};

// The error of so few charges scatters by a tenth about its mean.
TEST_P(Choice, RandomChargesInRandomCellsErrAsPredictedAndNoMoreThanGiven)
{
    const Settings inputs[] = {
        USUAL, {0.9, 1e-5, 0.12, 5}, {1.1, 1e-6, 0.1, 4}, {1.0, 1e-6, 0.1, 6}};
    Random random(1);
    for (const Settings &settings : inputs) {
        const System s = random_charges(random, random_cell(random), 600);
        tern_pme_options given = classic(s.box, settings);
        given.epsilon_r = random.uniform(1, 3);
        const tern_pme_choice choice = choose(s, given, settings.cutoff);
        ASSERT_EQ(choice.options.split.kind, TERN_SPLIT_POLYNOMIAL);
        const ExactSum exact(s, given.epsilon_r);
        const double ours = exact.error(compute(s, choice.options, settings.cutoff));
        const double theirs = exact.error(compute(s, given, settings.cutoff));
        EXPECT_LT(ours, theirs);
        EXPECT_NEAR(ours / choice.error.random, 1, 0.2);
        EXPECT_NEAR(theirs / choice.given_error.random, 1, 0.2);
    }
}

// Only if pairs, near and far exclusions, self terms, the background and the mesh all agree.
TEST_P(Choice, EnergyAndVirialOfAChargedSystemAreThoseOfTheEwaldSum)
{
    Random random(2);
    System s = random_charges(random, random_cell(random), 100);
    for (int32_t atom = 0; atom < 20; atom++) {
        s.q[atom] = 1;
        s.exclude(atom, atom + 50);
    }
    const tern_pme_options fine = choose(s, classic(s.box, {1.0, 1e-6, 0.1, 6}), 1.0).options;
    ASSERT_EQ(fine.split.kind, TERN_SPLIT_POLYNOMIAL);
    const Result got = compute(s, fine, 1.0);
    const ExactSum exact(s, 1);
    // The background alone is worth 600 kJ/mol, and the self terms 9000.
    EXPECT_NEAR(coulomb_energy(got), exact.energy, 0.1);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        EXPECT_NEAR(got.energies.virial[k], exact.virial[k], 0.2) << k;
}

TEST_P(Choice, ALoneChargePushesItselfLess)
{
    System s(cube(3));
    s.add({0, 0, 0}, 1);
    const tern_pme_options given = classic(s.box, USUAL);
    const tern_pme_options meshes[] = {given, choose(s, given, 1.0).options};
    double squares[2] = {0, 0};
    Random random(3);
    for (int k = 0; k < 2; k++) {
        Engine engine(ctx, s, meshes[k]);
        for (int place = 0; place < 20; place++) {
            s.x[0] = narrow(random.vector(0, 3));
            engine.load(s);
            squares[k] += std::pow(length(widen(engine.compute(0).f[0])), 2);
        }
    }
    EXPECT_LT(squares[1], squares[0]);
}

// On the coarsest mesh. Over steps of 0.004, the rounding of the energies leaves 0.03.
TEST_P(Choice, ForcesAndVirialAreDerivativesOfTheEnergy)
{
    Random random(4);
    System s(random_cell(random));
    s.scatter(random, 30, 0.5, 0.45);
    const tern_pme_options mesh = choose(s, classic(s.box, {1.0, 1e-4, 0.2, 4}), 1.0).options;
    ASSERT_EQ(mesh.split.kind, TERN_SPLIT_POLYNOMIAL);
    Engine engine(ctx, s, pairs_for(mesh, 1.0));
    engine.add_mesh(mesh);
    expect_derivatives(s, engine.compute(), 0.1, [&](const System &other) {
        engine.search(other);
        return coulomb_energy(engine.compute());
    });
}

TEST_P(Choice, ThePairsPotentialAndForceEndAtZero)
{
    System s(cube(3));
    s.add({0, 0, 0}, 1);
    s.add({1.1999f, 0, 0}, 1);
    Engine engine(ctx, s,
                  pairs_for(choose(s, classic(s.box, {1.2, 1e-5, 0.12, 4}), 1.2).options, 1.2));
    const Result inside = engine.compute();
    s.x[1].x = 1.2001f;
    engine.search(s);
    // Of a bare 100 kJ/(mol nm) and 100 kJ/mol.
    EXPECT_NEAR(inside.f[0].x, 0, 1e-3);
    EXPECT_NEAR(coulomb_energy(inside), coulomb_energy(engine.compute()), 1e-3);
}

TEST_P(Choice, TheUsualInputGetsAFifthOfThePointsInAnyBoxAndWhateverTheCharges)
{
    for (const tern_triangular &box :
         {cube(6.2f), brick(2.2f, 7, 30), dodecahedron(9), octahedron(12)}) {
        const tern_pme_options given = classic(box, USUAL);
        tern_pme_choice choice = {};
        ok(tern_pme_choose(ctx, &given, 1.0, &box, size_t(100 * volume(box)), nullptr, &choice));
        EXPECT_EQ(choice.options.order, 4);
        EXPECT_LT(point_count(choice.options), point_count(given) / 5);
        EXPECT_EQ(choice.error.liquid, 0);
        for (int32_t size : choice.options.mesh)
            EXPECT_EQ(tern_pme_fast_size(ctx, size), size);
    }
}

TEST_P(Choice, OptionsAsAccurateAsFloatsAllowAreKept)
{
    Random random(5);
    const System s = random_charges(random, cube(3), 50);
    const tern_pme_options given = classic(s.box, {1.0, 1e-7, 0.05, 8});
    const tern_pme_choice choice = choose(s, given, 1.0);
    EXPECT_EQ(choice.options.split.kind, TERN_SPLIT_GAUSSIAN);
    EXPECT_EQ(choice.options.split.coefficient, given.split.coefficient);
    EXPECT_EQ(choice.options.order, 8);
    EXPECT_EQ(point_count(choice.options), point_count(given));
    EXPECT_EQ(choice.error.random, choice.given_error.random);
}

TEST_P(Choice, SubtractingUndoesComputing)
{
    Random random(6);
    const System s = random_charges(random, octahedron(3), 100);
    Engine engine(ctx, s, choose(s, classic(s.box, USUAL), 1.0).options);
    const Result added = engine.compute();
    ok(tern_pme_subtract(engine.pme, TERN_COMPUTE_ENERGY));
    const Result taken = engine.collect();
    EXPECT_NEAR(coulomb_energy(taken), -coulomb_energy(added), 1e-3);
    for (int k = 0; k < TERN_COMPONENTS; k++)
        EXPECT_NEAR(taken.energies.virial[k], -added.energies.virial[k], 1e-3);
    for (int32_t i = 0; i < s.size(); i++)
        ASSERT_LT(length(widen(moved(taken.f[i], widen(added.f[i])))), 1e-3);
}

TEST_P(Choice, BadArgumentsAreRefused)
{
    Random random(7);
    const System s = random_charges(random, cube(3), 10);
    const tern_pme_options given = classic(s.box, USUAL), good = choose(s, given, 1.0).options;
    const auto refuses = [&](const tern_pme_options &o, double cutoff, tern_triangular box,
                             const char *words) {
        tern_pme_choice choice;
        return fails(tern_pme_choose(ctx, &o, cutoff, &box, 10, nullptr, &choice),
                     TERN_ERR_ARGUMENT, words);
    };
    EXPECT_TRUE(refuses(given, NAN, s.box, "cut-off"));
    EXPECT_TRUE(refuses(given, 1, brick(3, 0, 3), "box"));
    EXPECT_TRUE(refuses(mesh_options(3, {2, 20, 20}, 4), 1, s.box, "mesh"));
    tern_pme_options bad = good;
    bad.window[1][0] += 0.01f;
    EXPECT_TRUE(refuses(bad, 1, s.box, "window"));
    bad = good;
    bad.split.terms[2] += 0.01;
    EXPECT_TRUE(refuses(bad, 1, s.box, "terms"));
    EXPECT_TRUE(refuses(good, 1, s.box, "Gaussian"));

    Engine engine(ctx, s);
    const tern_nbnxm_options other = pairs_for(good, 0.9);
    const tern_pair_topology topology = s.topology();
    EXPECT_TRUE(fails(tern_nbnxm_create(engine.workspace, &other, &topology, engine.nbnxm.out()),
                      TERN_ERR_ARGUMENT, "cut-off of 1 nm"));
}

ON_BOTH_BACKENDS(Choice);

} // namespace
