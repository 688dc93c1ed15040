// What is read from good files. The expected values are those of the sources in data/.
#include <cmath>
#include <set>

#include "fileio/files.h"

namespace
{

constexpr double pi = 3.14159265358979323846, coulomb = 138.935457644;
// The system is a water, two chains of ten sites, a water and an atom.
constexpr int first_chain = 3, second_chain = 13;

using Atoms = std::vector<int32_t>;

class Tpr : public FileTest
{
protected:
    const tern_run_input &read(const std::string &name)
    {
        ok(tern_tpr_read(ctx, fixture(name + ".tpr").c_str(), tpr.out()));
        return *tern_tpr_input(tpr);
    }
    const tern_bonded_list &list(tern_term term) const
    {
        const tern_system &s = tern_tpr_input(tpr)->system;
        for (size_t i = 0; i < s.bonded_count; i++)
            if (s.bonded[i].term == term)
                return s.bonded[i];
        throw std::runtime_error(std::string("no list of ") + tern_term_describe(term)->name);
    }
    // The tolerance allows a few roundings to single precision.
    void expect_entry(tern_term term, size_t entry, const Atoms &atoms,
                      const std::vector<double> &parameters) const
    {
        const tern_bonded_list &l = list(term);
        SCOPED_TRACE(tern_term_describe(term)->name);
        ASSERT_LT(entry, l.count);
        ASSERT_EQ(parameters.size(), size_t(tern_term_describe(term)->parameter_count));
        const int32_t *own = l.atoms + entry * atoms.size();
        EXPECT_EQ(Atoms(own, own + atoms.size()), atoms);
        for (size_t k = 0; k < parameters.size(); k++)
            EXPECT_NEAR(l.parameters[entry * parameters.size() + k], parameters[k],
                        1e-6 * std::abs(parameters[k]));
    }
    // Whatever the scaling, each chain's second atom is tied to where it starts.
    void expect_restraints_at_rest() const
    {
        const tern_run_input &in = *tern_tpr_input(tpr);
        const tern_bonded_list &l = list(TERN_TERM_POSITION_RESTRAINT);
        ASSERT_EQ(Atoms(l.atoms, l.atoms + l.count), (Atoms{first_chain + 1, second_chain + 1}));
        for (size_t i = 0; i < 2; i++) {
            const float *p = l.parameters + 9 * i;
            const tern_triangular &b = in.box;
            const tern_vec3 x = in.x[l.atoms[i]];
            EXPECT_EQ(std::vector<float>(p, p + 3), (std::vector<float>{100, 200, 300}));
            EXPECT_NEAR(p[3] + p[6] * b.xx + p[7] * b.yx + p[8] * b.zx, x.x, 1e-6);
            EXPECT_NEAR(p[4] + p[7] * b.yy + p[8] * b.zy, x.y, 1e-6);
            EXPECT_NEAR(p[5] + p[8] * b.zz, x.z, 1e-6);
        }
    }

    Owned<tern_tpr> tpr{tern_tpr_destroy};
};

// One system as several releases wrote it.
class TprVersion : public Tpr, public testing::WithParamInterface<const char *>
{
protected:
    bool from(const std::string &year) const
    {
        return std::string(GetParam()).find(year) != std::string::npos;
    }
};

INSTANTIATE_TEST_SUITE_P(, TprVersion,
                         testing::Values("everything", "versions/2025", "versions/2024",
                                         "versions/2022", "versions/2022-double", "versions/2019"));

TEST_P(TprVersion, ReadsTheSchedule)
{
    const tern_parameters &p = read(GetParam()).parameters;
    EXPECT_EQ(p.first_step, 1200);
    EXPECT_EQ(p.step_count, 5000000000);
    EXPECT_EQ(p.time_origin, 2.5);
    EXPECT_EQ(p.time_step, 0.002);
    EXPECT_TRUE(p.continuation);
    EXPECT_EQ(p.seed, 4242u);
    const tern_intervals &e = p.every;
    EXPECT_EQ(
        (std::vector<int>{e.search, e.momentum, e.thermostat, e.barostat, e.sample, e.energies,
                          e.log, e.positions, e.velocities, e.forces, e.compressed}),
        (std::vector<int>{10, 40, 5, 4, 20, 60, 80, 100, 200, 300, 400}));
    EXPECT_EQ(p.compressed_precision, 500);
    EXPECT_EQ(p.lincs_order, 6);
    EXPECT_EQ(p.lincs_iterations, 2);
}

TEST_P(TprVersion, ReadsThePairModel)
{
    const tern_parameters &p = read(GetParam()).parameters;
    const tern_pair_model &m = p.pair_model;
    EXPECT_EQ(m.coulomb, TERN_COULOMB_EWALD);
    EXPECT_EQ(m.coulomb_modifier, TERN_MODIFIER_SHIFT);
    EXPECT_EQ(m.coulomb_cutoff, 1.125);
    EXPECT_EQ(m.epsilon_r, 2);
    EXPECT_NEAR(std::erfc(m.split.coefficient * 1.125), 1e-4, 1e-9);
    EXPECT_EQ(m.lj_modifier, TERN_MODIFIER_FORCE_SWITCH);
    EXPECT_EQ(m.lj_switch, 0.75);
    EXPECT_EQ(m.lj_cutoff, 1);
    EXPECT_EQ(m.dispersion, uint32_t(TERN_DISPERSION_ENERGY | TERN_DISPERSION_PRESSURE));
    EXPECT_EQ(p.list_radius, 1.25);
    EXPECT_EQ(p.drift_tolerance, -1);
    EXPECT_EQ(p.pressure_tolerance, -1);
    EXPECT_EQ(Atoms(p.mesh, p.mesh + 3), (Atoms{32, 40, 48}));
    EXPECT_EQ(p.mesh_order, 5);
}

TEST_P(TprVersion, ReadsTheCoupling)
{
    const tern_parameters &p = read(GetParam()).parameters;
    EXPECT_EQ(p.thermostat, TERN_THERMOSTAT_V_RESCALE);
    // Each chain has 6 masses, 2 constraints and a fixed centre; the rest is 2 waters and an atom.
    EXPECT_NEAR(p.baths[0].degrees_of_freedom, 2 * (18 - 2 - 3), 1e-5);
    // The grompp of 2019 counts the centre of the rest as fixed too.
    EXPECT_NEAR(p.baths[1].degrees_of_freedom, 2 * 6 + (from("2019") ? 0 : 3), 1e-5);
    EXPECT_EQ(p.baths[1].temperature, 310);
    EXPECT_EQ(p.baths[0].time_constant, 0.5);
    EXPECT_EQ(p.baths[1].time_constant, 0.25);
    EXPECT_EQ(p.piston.kind, from("2019") ? TERN_BAROSTAT_BERENDSEN : TERN_BAROSTAT_C_RESCALE);
    EXPECT_EQ(p.piston.pressure[TERN_XX], 1.5);
    EXPECT_FLOAT_EQ(p.piston.compressibility[TERN_XX], 4.5e-5);
    EXPECT_EQ(p.piston.time_constant, 3);
    EXPECT_EQ(p.piston.temperature, 310);
}

TEST_P(TprVersion, GivesBackTheStructureThatItWasMadeFrom)
{
    const tern_run_input &in = read(GetParam());
    const tern_frame frame = {0, 0, in.box, in.system.atom_count, in.x, in.v, nullptr, 0};
    const std::string name = create("out.gro");
    ok(tern_write_gro(file, &in.system, &frame));
    EXPECT_EQ(contents(name), contents(fixture("conf.gro")));
}

TEST_P(TprVersion, ReadsAtomsAndExclusions)
{
    const tern_system &s = read(GetParam()).system;
    ASSERT_EQ(s.atom_count, 27u);
    EXPECT_FALSE(s.unbounded_molecules);
    EXPECT_EQ(std::vector<float>(s.masses + second_chain, s.masses + 27),
              (std::vector<float>{12, 13, 14, 12, 12, 16, 0, 0, 0, 0, 16, 1, 1, 40}));
    EXPECT_EQ(s.charges[second_chain + 1], -0.25f);
    const tern_pair_topology &t = s.pairs;
    const int oxygen_carbon = t.types[23] * t.type_count + t.types[26];
    EXPECT_FLOAT_EQ(t.c6[oxygen_carbon], 0.002f);
    EXPECT_FLOAT_EQ(t.c12[oxygen_carbon], 2e-6f);

    std::multiset<std::pair<int, int>> expected, found;
    for (int o : {0, 23})
        expected.insert({{o, o + 1}, {o, o + 2}, {o + 1, o + 2}});
    for (int o : {first_chain, second_chain})
        expected.insert({{o, o + 1},
                         {o + 1, o + 2},
                         {o + 2, o + 3},
                         {o + 3, o + 4},
                         {o, o + 6},
                         {o + 6, o + 7}});
    for (size_t i = 0; i < t.exclusion_count; i++)
        found.insert(std::minmax(t.exclusions[2 * i], t.exclusions[2 * i + 1]));
    EXPECT_EQ(found, expected);
}

TEST_P(TprVersion, ConvertsBondedParameters)
{
    EXPECT_EQ(read(GetParam()).system.bonded_count, 15u);
    // The second chain's entries, with its atoms numbered as in topol.top.
    const auto expect = [&](tern_term term, size_t entry, Atoms atoms,
                            const std::vector<double> &p) {
        for (auto &atom : atoms)
            atom += second_chain - 1;
        expect_entry(term, entry, atoms, p);
    };
    expect(TERN_TERM_BOND, 1, {1, 2}, {0.15, 1000});
    expect(TERN_TERM_GROMOS_BOND, 1, {2, 3}, {0.04, 2000});
    expect(TERN_TERM_CONNECTION, 1, {3, 4}, {});
    expect(TERN_TERM_SPRING, 1, {1, 6}, {0.4, 30});
    expect(TERN_TERM_ANGLE, 1, {1, 2, 3}, {2 * pi / 3, 300});
    expect(TERN_TERM_GROMOS_ANGLE, 1, {2, 3, 4}, {-0.5, 400});
    expect(TERN_TERM_UREY_BRADLEY, 1, {3, 4, 5}, {pi / 2, 500, 0.25, 600});
    expect(TERN_TERM_PROPER, 2, {1, 2, 3, 4}, {pi, 5, 2});
    expect(TERN_TERM_PROPER, 3, {1, 2, 3, 4}, {pi / 3, 6, 3});
    expect(TERN_TERM_RYCKAERT_BELLEMANS, 1, {2, 3, 4, 5}, {1, 2, 3, 4, 5, 6});
    expect(TERN_TERM_FOURIER, 1, {3, 4, 5, 6}, {1.5, -2.5, 3.5, 4.5});
    expect(TERN_TERM_IMPROPER, 1, {1, 3, 2, 4}, {pi / 6, 70});
    expect(TERN_TERM_PERIODIC_IMPROPER, 1, {2, 4, 3, 5}, {pi / 2, 8, 1});
    expect(TERN_TERM_CMAP, 1, {1, 2, 3, 4, 5}, {0});
    expect(TERN_TERM_PAIR_14, 2, {1, 4}, {0.002, 3e-6, 0.5 * 0.5 * -0.25 * coulomb / 2});
    expect(TERN_TERM_PAIR_14, 3, {2, 5}, {0.005, 6e-6, 0.8 * 0.3 * -0.2 * coulomb / 2});
    // Between molecules.
    expect_entry(TERN_TERM_SPRING, 2, {3, 26}, {0.9, 40});
    EXPECT_EQ(list(TERN_TERM_SPRING).count, 3u);
}

TEST_P(TprVersion, GivesMapDerivativesPerRadian)
{
    const tern_cmap &map = read(GetParam()).system.cmap;
    ASSERT_EQ(map.map_count, 1);
    ASSERT_EQ(map.size, 4);
    // The grid samples -2 sin a - sin b. A periodic cubic spline through four samples of a sine has
    // a steepest slope of 3/pi; that of grompp is not quite periodic.
    for (int node = 0; node < 16; node++) {
        const int row = node / 4, column = node % 4;
        const double a = (row - 2) * pi / 2, b = (column - 2) * pi / 2;
        const float *n = map.nodes + 4 * node;
        EXPECT_NEAR(n[0], -2 * std::sin(a) - std::sin(b), 1e-6);
        EXPECT_NEAR(n[1], -6 / pi * std::cos(a), 0.15);
        EXPECT_NEAR(n[2], -3 / pi * std::cos(b), 0.15);
        EXPECT_NEAR(n[3], 0, 0.01);
    }
}

TEST_P(TprVersion, ReadsConstraintsAndSites)
{
    const tern_system &s = read(GetParam()).system;
    ASSERT_EQ(s.constraint_count, 4u);
    EXPECT_EQ(Atoms(s.constraints[3].atoms, s.constraints[3].atoms + 2), (Atoms{17, 18}));
    EXPECT_EQ(s.constraints[2].length, 0.16f);
    EXPECT_EQ(s.constraints[3].length, 0.14f);
    ASSERT_EQ(s.water_count, 2u);
    EXPECT_EQ(Atoms(s.waters[1].atoms, s.waters[1].atoms + 3), (Atoms{23, 24, 25}));
    EXPECT_EQ(s.waters[1].oh, 0.1f);
    EXPECT_EQ(s.waters[1].hh, 0.16f);
    ASSERT_EQ(s.vsite_count, 8u);
    const tern_vsite expected[4] = {{{19, 13, 14, 15}, TERN_VSITE_3, 0.25f, 0.5f, 0},
                                    {{20, 13, 14, 15}, TERN_VSITE_3FD, 0.5f, 0.1f, 0},
                                    {{21, 13, 14, 15}, TERN_VSITE_3FAD, 0.1f, 0.17320508f, 0},
                                    {{22, 13, 14, 15}, TERN_VSITE_3OUT, 0.1f, 0.2f, 3}};
    for (int i = 0; i < 4; i++) {
        const tern_vsite &v = s.vsites[4 + i], &e = expected[i];
        EXPECT_EQ(Atoms(v.atoms, v.atoms + 4), Atoms(e.atoms, e.atoms + 4));
        EXPECT_EQ(v.kind, e.kind);
        EXPECT_FLOAT_EQ(v.a, e.a);
        EXPECT_FLOAT_EQ(v.b, e.b);
        EXPECT_FLOAT_EQ(v.c, e.c);
    }
}

TEST_P(TprVersion, ReadsGroups)
{
    const tern_system &s = read(GetParam()).system;
    ASSERT_EQ(s.temperature_groups.count, 2);
    EXPECT_STREQ(s.temperature_groups.names[1], "Solvent");
    ASSERT_EQ(s.momentum_groups.count, 2);
    EXPECT_STREQ(s.momentum_groups.names[1], "Second");
    EXPECT_STREQ(s.compressed_groups.names[0], "Chains");
    for (int i = 0; i < 27; i++) {
        const bool solvent = i < first_chain || i >= second_chain + 10;
        EXPECT_EQ(s.temperature_groups.of_atom[i], solvent);
        EXPECT_EQ(s.momentum_groups.of_atom[i], solvent ? 2 : i >= second_chain);
        EXPECT_EQ(s.compressed_groups.of_atom[i], solvent);
    }
}

TEST_P(TprVersion, TiesRestraintsToCentresOfMass)
{
    read(GetParam());
    expect_restraints_at_rest();
    // The chains are 1 nm apart in z. Releases before 2025 have one centre for both.
    const float *p = list(TERN_TERM_POSITION_RESTRAINT).parameters;
    EXPECT_NEAR(p[9 + 8] - p[8], from("2019") || from("2022") || from("2024") ? 0 : 1.0 / 6, 1e-6);
    EXPECT_GT(p[8], 0.1);
}

TEST_F(Tpr, ReadsScaledRestraintsAndAReactionField)
{
    const tern_run_input &in = read("scaled");
    const tern_parameters &p = in.parameters;
    expect_restraints_at_rest();
    EXPECT_EQ(list(TERN_TERM_POSITION_RESTRAINT).parameters[3], 0);
    EXPECT_TRUE(in.system.unbounded_molecules);
    EXPECT_EQ(p.thermostat, TERN_THERMOSTAT_BERENDSEN);
    EXPECT_EQ(p.piston.kind, TERN_BAROSTAT_PARRINELLO_RAHMAN);
    EXPECT_EQ(p.pair_model.coulomb, TERN_COULOMB_REACTION_FIELD);
    EXPECT_EQ(p.pair_model.epsilon_rf, 60);
    EXPECT_EQ(p.pair_model.lj_modifier, TERN_MODIFIER_NONE);
    EXPECT_EQ(p.pair_model.dispersion,
              uint32_t(TERN_DISPERSION_ENERGY | TERN_DISPERSION_REPULSION));
    EXPECT_FLOAT_EQ(p.drift_tolerance, 0.01);
    EXPECT_EQ(p.pressure_tolerance, 0.25);
}

TEST_F(Tpr, ReadsARunWithoutCoupling)
{
    const tern_run_input &in = read("plain");
    const tern_parameters &p = in.parameters;
    expect_restraints_at_rest();
    EXPECT_EQ(list(TERN_TERM_POSITION_RESTRAINT).parameters[6], 0);
    EXPECT_LT(p.step_count, 0);
    EXPECT_FALSE(p.continuation);
    EXPECT_EQ(p.thermostat, TERN_THERMOSTAT_NONE);
    EXPECT_EQ(p.piston.kind, TERN_BAROSTAT_NONE);
    EXPECT_EQ((Atoms{p.every.momentum, p.every.thermostat, p.every.barostat}), (Atoms{0, 0, 0}));
    ASSERT_EQ(in.system.temperature_groups.count, 1);
    EXPECT_EQ(in.system.temperature_groups.of_atom, nullptr);
    EXPECT_EQ(in.system.compressed_groups.of_atom, nullptr);
    EXPECT_EQ(p.baths[0].degrees_of_freedom, 2 * 16 + 2 * 6 + 3);
    EXPECT_EQ(p.pair_model.coulomb, TERN_COULOMB_CUTOFF);
    EXPECT_EQ(p.pair_model.coulomb_modifier, TERN_MODIFIER_NONE);
    EXPECT_EQ(p.pair_model.dispersion, 0u);
    // An infinite permittivity leaves pairs without a Coulomb term.
    expect_entry(TERN_TERM_PAIR_14, 0, {3, 6}, {0.002, 3e-6, 0});
}

} // namespace
