// Variables and biases against their definitions and against finite differences.
#include <numeric>

#include <tern/colvars.h>

#include "support/backend.h"
#include "support/geometry.h"

namespace
{
using namespace geometry;

constexpr tern_triangular BOX = {4.0f, 1.0f, -1.5f, 4.5f, 0.5f, 3.5f};

struct Step {
    Floats f;
    double energy;
    Tensor virial;
    std::vector<tern_variable_report> variables;
    std::vector<tern_bias_report> biases;
};

// Four small clouds of atoms, and a large one around them.
class Colvars : public BackendTest
{
protected:
    static constexpr size_t SMALL = 6, ATOMS = 4 * SMALL + 300;

    Colvars() : atoms(ATOMS), weights(ATOMS)
    {
        const Vec spots[] = {{1, 1, 1}, {1.5, 1.1, 1.2}, {1.6, 1.7, 1}, {1.2, 1.9, 1.6}};
        Random random(1);
        std::iota(atoms.begin(), atoms.end(), 0);
        for (size_t i = 0; i < ATOMS; i++) {
            x.push_back(i < 4 * SMALL ? spots[i / SMALL] + random.in_cube(-0.2, 0.2)
                                      : spots[0] + random.in_cube(-0.7, 0.7));
            weights[i] = random.uniform(1, 16);
        }
        for (size_t k = 0; k < 5; k++)
            centres.push_back({k < 4 ? SMALL : 300, &atoms[k * SMALL], &weights[k * SMALL],
                               tern_imaging(k < 4 ? k % 3 : 1), int32_t(k % 4 * SMALL)});
        centres.push_back({});
    }

    void create()
    {
        const tern_colvar_set set = {int32_t(centres.size()), int32_t(variables.size()),
                                     int32_t(biases.size()),  centres.data(),
                                     variables.data(),        biases.data()};
        colvars.out(), workspace.out();
        ok(tern_pbc_create(ctx, &BOX, pbc.out()));
        ok(tern_workspace_create(pbc, ATOMS, nullptr, workspace.out()));
        ok(tern_colvars_create(ctx, pbc, ATOMS, &set, colvars.out()));
        state = std::make_unique<Buffer<double>>(
            ctx, tern_colvars_state_offset(colvars, set.bias_count));
        ok(tern_colvars_start(colvars, Buffer<tern_vec3>(ctx, narrow(x)), *state));
    }

    Step step(const Vecs &at, int64_t number = 0, const tern_triangular &box = BOX)
    {
        const Buffer<tern_vec3> positions(ctx, narrow(at)), f(ctx, ATOMS);
        const tern_moment moment = {
            {nullptr, number}, 1.0, 0.5, TERN_COMPUTE_ENERGY, TERN_TERM_PULL};
        tern_energies sums;
        ok(tern_pbc_set_box(pbc, &box));
        ok(tern_colvars_evaluate(colvars, positions, &moment, *state));
        ok(tern_colvars_add_forces(colvars, workspace));
        ok(tern_colvars_add_hills(colvars, *state));
        ok(tern_workspace_take_forces(workspace, f));
        ok(tern_workspace_take_energies(workspace, &sums));
        Step s = {{},
                  sums.terms[TERN_TERM_PULL],
                  {},
                  {variables.size(), tern_variable_report()},
                  {biases.size(), tern_bias_report()}};
        std::copy_n(sums.virial, TERN_COMPONENTS, s.virial.begin());
        const auto *report = (const tern_variable_report *)tern_colvars_report(colvars, nullptr);
        ok(tern_copy(ctx, s.variables.data(), report, variables.size() * sizeof *report));
        ok(tern_copy(ctx, s.biases.data(), report + variables.size(),
                     biases.size() * sizeof(tern_bias_report)));
        s.f = f.read();
        return s;
    }

    Vec centre(size_t k) const
    {
        Vec sum;
        double total = 0;
        for (size_t i = k * SMALL; i < (k + 1) * SMALL; i++)
            sum += weights[i] * x[i], total += weights[i];
        return 1 / total * sum;
    }

    tern_variable &add_variable(tern_variable_kind kind, std::vector<int32_t> ends)
    {
        tern_variable v = {};
        v.kind = kind, v.axis[0] = 0.6, v.axis[2] = 0.8, v.radius = 0.6, v.origin[0] = 0.9;
        std::copy(ends.begin(), ends.end(), v.centres);
        return variables.emplace_back(v);
    }

    tern_bias &add_bias(tern_bias_kind kind, double at, double strength)
    {
        tern_bias b = {};
        b.kind = kind, b.variable = int32_t(variables.size()) - 1, b.at = at, b.strength = strength;
        return biases.emplace_back(b);
    }

    // Steps of 0.002 nm leave errors of about 1e-4 from both rounding and curvature.
    void expect_derivatives(bool with_virial)
    {
        const double h = 2e-3;
        const Step s = step(x);
        Random random(3);
        for (int trial = 0; trial < 4; trial++) {
            const Vecs way = random.vectors(ATOMS, 1.0);
            double power = 0, size = 0;
            for (size_t i = 0; i < ATOMS; i++)
                power += dot(s.f[i], way[i]), size += dot(s.f[i], s.f[i]);
            ASSERT_GT(size, 1.0);
            EXPECT_NEAR((step(add(x, way, -h)).energy - step(add(x, way, h)).energy) / (2 * h),
                        power, 2e-3 * std::sqrt(size));
        }
        for (int k = 0; k < 3 && with_virial; k++) {
            double energies[2];
            for (const int sign : {-1, 1}) {
                Vecs moved = x;
                for (Vec &p : moved)
                    p = strained(p, k, sign * h);
                energies[sign > 0] = step(moved).energy;
            }
            EXPECT_NEAR((energies[1] - energies[0]) / (4 * h), s.virial[k], 0.01 + 1e-3 * s.energy);
        }
    }

    Vecs x;
    std::vector<int32_t> atoms;
    std::vector<double> weights;
    std::vector<tern_centre> centres;
    std::vector<tern_variable> variables;
    std::vector<tern_bias> biases;
    Owned<tern_pbc> pbc{tern_pbc_destroy};
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_colvars> colvars{tern_colvars_destroy};
    std::unique_ptr<Buffer<double>> state;
};

TEST_P(Colvars, MeasureWhatTheySayInAnyImage)
{
    add_variable(TERN_VARIABLE_DISTANCE, {0, 1});
    add_variable(TERN_VARIABLE_DISTANCE, {5, 0}).ignored[1] = true;
    add_variable(TERN_VARIABLE_DIRECTION, {0, 3});
    add_variable(TERN_VARIABLE_ANGLE, {1, 0, 1, 2});
    add_variable(TERN_VARIABLE_AXIS_ANGLE, {0, 2});
    add_variable(TERN_VARIABLE_DIHEDRAL, {0, 1, 1, 2, 2, 3});
    create();
    const Vec a = centre(1) - centre(0), b = centre(2) - centre(1), c = centre(3) - centre(2);
    const Vec axis(0.6, 0, 0.8), m = unit(cross(a, b)), n = unit(cross(b, c));
    const double expected[] = {norm(a),
                               std::hypot(centre(0).x - 0.9, centre(0).z),
                               dot(a + b + c, axis),
                               std::acos(-dot(unit(a), unit(b))),
                               std::acos(dot(unit(a + b), axis)),
                               std::copysign(std::acos(dot(m, n)), dot(a, n))};
    Random random(2);
    Vecs images = x;
    for (Vec &p : images)
        p += Vec(random.below(3) - 1, random.below(3) - 1, random.below(3) - 1) * BOX;
    for (const Step &s : {step(x), step(images)})
        for (size_t k = 0; k < variables.size(); k++)
            EXPECT_NEAR(s.variables[k].value, expected[k], 2e-6) << k;
}

TEST_P(Colvars, ForcesAndVirialAreFiniteDifferences)
{
    const tern_contacts contacts = {{TERN_SWITCH_RATIONAL, 6, 0, false, 0.2, 0, 0, 0},
                                    12,
                                    &atoms[0],
                                    300,
                                    &atoms[6],
                                    false,
                                    false};
    for (int kind = 0; kind <= TERN_VARIABLE_COORDINATION; kind++) {
        SCOPED_TRACE(kind);
        const bool cylinder = kind == TERN_VARIABLE_CYLINDER;
        variables.clear(), biases.clear();
        add_variable(TERN_VARIABLE_DISTANCE, {1, 4}).ignored[2] = true;
        tern_bias &wall = add_bias(TERN_BIAS_WALL, 0.8, 30);
        wall.side = -1, wall.scale = 0.5, wall.power = 2.5, wall.offset = 0.1;
        add_variable(tern_variable_kind(kind), {cylinder ? 4 : 0, 1, 1, 2, 2, 3}).contacts =
            &contacts;
        add_bias(TERN_BIAS_HARMONIC, -0.3, kind == TERN_VARIABLE_COORDINATION ? 0.1 : 100).slope =
            3;
        create();
        expect_derivatives(!cylinder && kind != TERN_VARIABLE_PERIODIC_DIRECTION);
    }
}

TEST_P(Colvars, ACentreThatFollowsItselfLeavesTheBox)
{
    add_variable(TERN_VARIABLE_PERIODIC_DIRECTION, {0, 2}).expected_rate = 0.6;
    create();
    const double start = dot(centre(2) - centre(0), Vec(0.6, 0, 0.8));
    for (int number = 0; number < 30; number++) {
        EXPECT_NEAR(step(x, number).variables[0].value, start + 0.3 * number, 1e-5);
        for (size_t i = 2 * SMALL; i < 3 * SMALL; i++)
            x[i] += 0.3 * Vec(0.6, 0, 0.8), x[i] = x[i] - lattice_part(x[i], BOX);
    }
}

TEST_P(Colvars, AMovingRestraintDoesTheWorkThatItStores)
{
    const tern_waypoint points[] = {{2, 3.0, 10}, {12, -2.5, 10}, {22, -2.5, 50}};
    add_variable(TERN_VARIABLE_DIHEDRAL, {0, 1, 1, 2, 2, 3});
    tern_bias &b = add_bias(TERN_BIAS_HARMONIC, 0, 0);
    b.waypoint_count = 3, b.waypoints = points;
    create();
    const double first = step(x).energy;
    for (int number = 1; number < 25; number++) {
        const tern_bias_report r = step(x, number).biases[0];
        EXPECT_NEAR(r.work, r.energy - first, 1e-5);
        if (number == 7) {
            EXPECT_NEAR(r.at, (3.0 + 2 * PI - 2.5) / 2, 1e-12);
        }
    }
}

TEST_P(Colvars, TheGridHoldsTheSumOfTemperedHills)
{
    add_variable(TERN_VARIABLE_DIHEDRAL, {0, 1, 1, 2, 2, 3});
    add_variable(TERN_VARIABLE_DISTANCE, {0, 3});
    add_bias(TERN_BIAS_METADYNAMICS, 0, 0).hills = {
        2, 2, {{0, 120, -PI, PI, 0.5}, {1, 150, 0.0, 3.0, 0.2}}, 3.0, 12.0};
    create();
    std::vector<std::array<double, 3>> hills;
    Random random(4);
    const Vecs start = x;
    for (int number = 0; number < 100; number++) {
        const Vec shift = random.in_cube(-0.6, 0.6);
        for (size_t i = 3 * SMALL; i < 4 * SMALL; i++)
            x[i] = start[i] + shift;
        const Step s = step(x, number);
        const double phi = s.variables[0].value, d = s.variables[1].value, end = std::exp(-6.25);
        double sum = 0;
        for (const auto &[a, b, height] : hills) {
            const double u = std::remainder(phi - a, 2 * PI) / 0.5, v = (d - b) / 0.2;
            sum += height * std::max(std::exp(-(u * u + v * v) / 2) - end, 0.0) / (1 - end);
        }
        EXPECT_NEAR(s.energy, sum, 5e-3) << number; // the rims of hills are kinks between points
        ASSERT_EQ(s.biases[0].hills, number > 0 && number % 2 == 0);
        if (s.biases[0].hills != 0)
            hills.push_back({phi, d, 3.0 * std::exp(-s.energy / 12.0)});
    }
    biases[0].hills.height = 0;
    const std::vector<double> grid = state->read();
    create();
    state->write(grid);
    expect_derivatives(true);
}

TEST_P(Colvars, FaultsAreNamed)
{
    const auto raises = [&](const char *words) {
        create();
        EXPECT_THROW(step(x), std::runtime_error);
        variables.clear(), biases.clear();
        return says(words);
    };
    add_variable(TERN_VARIABLE_DISTANCE, {0, 1});
    add_bias(TERN_BIAS_METADYNAMICS, 0, 0).hills = {1, 1, {{0, 10, 0.0, 0.1, 0.1}}, 1.0, 0.0};
    EXPECT_TRUE(raises("left its metadynamics grid"));
    add_variable(TERN_VARIABLE_CYLINDER, {0, 3}).radius = 0.01;
    EXPECT_TRUE(raises("within the cylinder"));
    add_variable(TERN_VARIABLE_DISTANCE, {0, 1});
    add_bias(TERN_BIAS_HARMONIC, 1e6, 1e6);
    EXPECT_TRUE(raises("force of a bias"));
    tern_variable &far = add_variable(TERN_VARIABLE_DISTANCE, {5, 0});
    far.guarded = far.ignored[1] = far.ignored[2] = true;
    far.origin[0] = centre(0).x - 1.98, far.origin[1] = far.origin[2] = 1;
    EXPECT_TRUE(raises("0.49 of the box"));
}

ON_BOTH_BACKENDS(Colvars);

} // namespace
