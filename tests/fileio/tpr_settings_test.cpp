// Settings beyond plain dynamics, and refusals. The expected values are those of data/cases.txt.
#include <map>

#include "fileio/files.h"

namespace
{

using Values = std::vector<double>;

Values tensor(const double *t)
{
    return {t[TERN_XX], t[TERN_YY], t[TERN_ZZ], t[TERN_XY], t[TERN_XZ], t[TERN_YZ]};
}

Values numbers(const tern_field &f)
{
    return {f.amplitude, f.frequency, f.centre, f.width};
}

class TprSettings : public FileTest
{
protected:
    const tern_run_input &read(const std::string &name)
    {
        ok(tern_tpr_read(ctx, fixture(name + ".tpr").c_str(), tpr.out()));
        return *tern_tpr_input(tpr);
    }
    void expect_refusal(const std::string &name, const std::string &reason)
    {
        const std::string file_name = fixture(name + ".tpr");
        EXPECT_EQ(tern_tpr_read(ctx, file_name.c_str(), tpr.out()), TERN_ERR_UNSUPPORTED) << name;
        EXPECT_TRUE(says(file_name));
        EXPECT_NE(message().find(reason, file_name.size()), std::string::npos) << message();
        EXPECT_EQ(static_cast<tern_tpr *>(tpr), nullptr);
    }
    // What the refusal of each case must say.
    static std::map<std::string, std::string> reasons()
    {
        std::map<std::string, std::string> all;
        std::istringstream cases(contents(fixture("cases.txt")));
        for (std::string line; std::getline(cases, line);) {
            const size_t first = line.find(" | "), second = line.find(" |", first + 1);
            if (line[0] != '#')
                all[line.substr(0, first)] = line.substr(first + 3, second - first - 3);
        }
        return all;
    }

    Owned<tern_tpr> tpr{tern_tpr_destroy};
};

TEST_F(TprSettings, LeavesOffWhatIsNotAskedFor)
{
    for (const char *name : {"everything", "versions/2019"}) {
        const tern_run_input &in = read(name);
        const tern_parameters &p = in.parameters;
        EXPECT_EQ(p.integrator, TERN_INTEGRATOR_LEAPFROG);
        EXPECT_EQ(p.part, 1);
        EXPECT_FALSE(p.removes_rotation || p.slab);
        EXPECT_EQ(p.constraint_tolerance, 0);
        EXPECT_EQ(p.annealing, nullptr);
        EXPECT_EQ(p.pair_model.lj_mesh, TERN_LJ_MESH_NONE);
        EXPECT_EQ(p.piston.coupling, TERN_COUPLING_ISOTROPIC);
        EXPECT_EQ(numbers(p.field[1]), (Values{0, 0, 0, 0}));
        EXPECT_EQ(in.system.frozen, nullptr);
        EXPECT_EQ(in.system.energy_groups.count, 1);
        EXPECT_EQ(in.box_velocity.xx, 0);
    }
}

TEST_F(TprSettings, ReadsPullingAsAVariableAndABias)
{
    const tern_run_input &in = read("pulled");
    const tern_pull &pull = *in.parameters.pull;
    ASSERT_EQ(pull.set.centre_count, 3);
    ASSERT_EQ(pull.set.variable_count, 1);
    const tern_centre &first = pull.set.centres[1];
    const tern_variable &v = pull.set.variables[0];
    const tern_bias &bias = pull.set.biases[0];
    EXPECT_EQ(first.imaging, TERN_IMAGING_PREVIOUS);
    EXPECT_EQ(first.reference, 1);
    EXPECT_EQ(first.weights[1], in.system.masses[first.atoms[1]]);
    EXPECT_EQ(v.kind, TERN_VARIABLE_AXIS_ANGLE);
    EXPECT_NEAR(v.axis[2], 0.8, 1e-7);
    EXPECT_EQ(bias.side, 1);
    EXPECT_NEAR(bias.at, 1.5707963, 1e-7);
    EXPECT_NEAR(bias.rate, 0.31415927, 1e-7);
    EXPECT_TRUE(pull.averages_positions && !pull.averages_forces);
}

TEST_F(TprSettings, ReadsAMembraneInAField)
{
    const tern_run_input &in = read("membrane");
    const tern_parameters &p = in.parameters;
    EXPECT_EQ(p.part, 3);
    EXPECT_TRUE(p.removes_rotation);
    EXPECT_TRUE(p.slab);
    EXPECT_EQ(p.pair_model.lj_modifier, TERN_MODIFIER_POTENTIAL_SWITCH);
    EXPECT_EQ(p.piston.coupling, TERN_COUPLING_SURFACE_TENSION);
    EXPECT_EQ(tensor(p.piston.pressure), (Values{200, 200, 2, 0, 0, 0}));
    EXPECT_EQ(tensor(p.piston.compressibility), (Values{1e-5f, 1e-5f, 2e-5f, 0, 0, 0}));
    EXPECT_EQ(numbers(p.field[0]), (Values{0.5, 2, 0, 0}));
    EXPECT_EQ(numbers(p.field[1]), (Values{0, 0, 0, 0}));
    EXPECT_EQ(numbers(p.field[2]), (Values{-0.25, 4, 8, 1.5}));
    const tern_groups &g = in.system.energy_groups;
    ASSERT_EQ(g.count, 3);
    EXPECT_STREQ(g.names[1], "Water");
    EXPECT_STREQ(g.names[2], "rest");
    EXPECT_EQ((std::vector<int>{g.of_atom[0], g.of_atom[3], g.of_atom[26]}),
              (std::vector<int>{1, 0, 2}));
}

TEST_F(TprSettings, ReadsAnnealingAndFrozenAtoms)
{
    const tern_run_input &in = read("annealed");
    EXPECT_EQ(in.parameters.integrator, TERN_INTEGRATOR_LANGEVIN);
    EXPECT_EQ(in.parameters.thermostat, TERN_THERMOSTAT_NONE);
    const tern_annealing *a = in.parameters.annealing;
    ASSERT_NE(a, nullptr);
    EXPECT_EQ(in.parameters.piston.temperature, in.parameters.baths[0].temperature);
    EXPECT_TRUE(a[0].periodic);
    EXPECT_FALSE(a[1].periodic);
    EXPECT_EQ(Values(a[0].times, a[0].times + a[0].point_count), (Values{0, 4, 8}));
    EXPECT_EQ(Values(a[1].temperatures, a[1].temperatures + a[1].point_count), (Values{280, 320}));
    ASSERT_NE(in.system.frozen, nullptr);
    for (int i = 0; i < 27; i++)
        EXPECT_EQ(in.system.frozen[i], i == 26 ? 6 : i < 3 || i >= 23) << i;
}

TEST_F(TprSettings, ReadsTensorsShakeAndAMeshForLennardJonesAlone)
{
    const tern_parameters &p = read("annealed").parameters;
    EXPECT_EQ(p.piston.coupling, TERN_COUPLING_ANISOTROPIC);
    EXPECT_EQ(tensor(p.piston.pressure), (Values{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(tensor(p.piston.compressibility), (Values{0.125, 0.25, 0.5, 1, 2, 4}));
    EXPECT_EQ(p.constraint_tolerance, 3e-5f);
    EXPECT_EQ(p.pair_model.coulomb, TERN_COULOMB_CUTOFF);
    EXPECT_EQ(p.pair_model.lj_mesh, TERN_LJ_MESH_LORENTZ_BERTHELOT);
    EXPECT_EQ(p.pair_model.lj_mesh_tolerance, 0.002f);
    EXPECT_EQ((std::vector<int>{p.mesh[0], p.mesh[1], p.mesh[2], p.mesh_order}),
              (std::vector<int>{32, 40, 48, 5}));
}

TEST_F(TprSettings, ReadsANoseHooverChain)
{
    const tern_parameters &p = read("chained").parameters;
    EXPECT_EQ(p.integrator, TERN_INTEGRATOR_VELOCITY_VERLET);
    EXPECT_EQ(p.thermostat, TERN_THERMOSTAT_NOSE_HOOVER);
    EXPECT_EQ(p.chain_length, 7);
}

// Its topology has distance restraints, which disre = no switches off.
TEST_F(TprSettings, ReadsAMinimiserWithoutTheIntervalsOfDynamics)
{
    const tern_parameters &p = read("minimise").parameters;
    EXPECT_EQ(p.integrator, TERN_INTEGRATOR_STEEPEST_DESCENT);
    EXPECT_EQ(p.minimiser.force_tolerance, 250);
    EXPECT_EQ(p.minimiser.first_move, 0.03125);
    EXPECT_EQ(p.minimiser.restart_interval, 70);
    const tern_intervals &e = p.every;
    EXPECT_EQ((std::vector<int>{e.sample, e.momentum, e.thermostat, e.barostat, e.energies}),
              (std::vector<int>{0, 0, 0, 0, 60}));
    EXPECT_EQ(p.piston.kind, TERN_BAROSTAT_NONE);
    EXPECT_EQ(p.pair_model.lj_modifier, TERN_MODIFIER_FORCE_SWITCH); // from vdwtype = shift
}

TEST_F(TprSettings, RefusesWhatItCannotExpressByName)
{
    int count = 0;
    for (const auto &[name, reason] : reasons()) {
        if (name.rfind("refused/", 0) == 0) {
            expect_refusal(name, reason);
            count++;
        }
    }
    EXPECT_GT(count, 15);
}

// A file is refused only if it ends where it should.
TEST_F(TprSettings, StepsOverRefusedFeaturesInOlderFormats)
{
    for (const std::string year : {"2019", "2022", "2024"})
        expect_refusal("versions/" + year + "-many", reasons().at("refused/many"));
    expect_refusal("versions/2019-group", reasons().at("old/group"));
}

} // namespace
