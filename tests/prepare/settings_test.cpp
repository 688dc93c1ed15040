// The options of an .mdp file, groups and new velocities.
#include "prepare/fixture.h"

namespace
{

class Settings : public TextTest
{
protected:
    void expect_refused(const std::string &lines, const std::string &cause,
                        tern_status status = TERN_ERR_FORMAT)
    {
        expect_fault("run.mdp", "\n", "\n" + lines + "\n", cause, status);
    }
};

TEST_F(Settings, AreReadAsPeopleWriteThem)
{
    files["run.mdp"] = "title = x = y\nNS_TYPE=grid\nnstxtcout\t=\t7 ; old\nNSteps = 5e3\nrvdw =\n"
                       "Coulomb_Type = pme\nvdw-type = Shift\nrvdw_switch = .5\nawh1-ndim = 2\n"
                       "pull = no\npull_coord12_k = 3\ncolvars-seed = 1\nnstenergy = 150";
    const tern_parameters &p = read().parameters;
    EXPECT_EQ(p.every.compressed, 7);
    EXPECT_EQ(p.step_count, 5000);
    EXPECT_EQ(p.pair_model.coulomb, TERN_COULOMB_EWALD);
    EXPECT_EQ(p.pair_model.lj_modifier, TERN_MODIFIER_FORCE_SWITCH);
    EXPECT_EQ(p.mesh[0], 25);
    EXPECT_EQ(p.every.energies, 200);
    EXPECT_EQ(p.pull, nullptr);
}

TEST_F(Settings, SuggestTheKeyThatWasMeant)
{
    const char *const slips[][2] = {{"nstesp", "nsteps"},
                                    {"tcouple", "tcoupl"},
                                    {"constraint", "constraints"},
                                    {"pulll", "pull"},
                                    {"pull_cord17_k", "pull-coord17-k"},
                                    {"colvars-activ", "colvars-active"},
                                    {"electric_feild_x", "electric-field-x"}};
    for (const auto &[wrong, right] : slips)
        expect_refused(std::string(wrong) + " = 1",
                       std::string("run.mdp, line 2: there is no option ") + wrong +
                           "; did you mean " + right + "?");
    expect_refused(std::string(5000, 'q') + " = 1", "there is no option qqq");
}

TEST_F(Settings, NameTheLineAndTheCause)
{
    const char *const faults[][2] = {
        {"n_steps = 6", "line 2: n_steps is also set in line 1"},
        {"dt 0.002", "there is no = in 'dt 0.002'"},
        {"dt = 0,002", "dt is '0,002', which is not a number"},
        {"dt = 0", "dt must be positive"},
        {"nstlog = 2.5", "must be a whole number"},
        {"tcoupl = vrescal", "it takes no, Berendsen, Nose-Hoover, yes, V-rescale"},
        {"tcoupl = v-rescale", "needs tc-grps"},
        {"tcoupl = yes\ntc-grps = ONE\ntau-t = 1\nref-t = 1", "atom 4, C of TWO, is in none"},
        {"tcoupl = yes\ntc-grps = ONE TWO\ntau-t = 1\nref-t = 1 1", "line 4: tau-t has 1 values"},
        {"pcoupl = C-rescale", "C-rescale needs one ref-t"},
        {"pcoupl = Berendsen\nref-p = 1", "compressibility has 0 values"},
        {"rvdw = 1.2", "rvdw = 1.2 must be rcoulomb = 1"},
        {"energygrps = Protein", "line 2: Protein is not a default group"},
        {"energygrps = System TWO", "atom 4 is in the energygrps twice"},
        {"freezegrps = ONE\nfreezedim = Y Y", "needs 3"},
        {"define = POSRES", "must be -D and then a name"},
        {"gen-vel = yes\ncontinuation = yes", "cannot go with continuation"},
        {"mass-repartition-factor = 3", "cannot get a mass of 36"},
        {"pull = yes\npull-group2-name = TWO", "line 3: this is past pull-ngroups = 1"}};
    for (const auto &[lines, cause] : faults)
        expect_refused(lines, cause);
    for (const std::string line : {"mts = yes", "pbc = no", "integrator = bd", "morse = yes",
                                   "nwall = 1", "deform = 0 0 1 0 0 0", "colvars-active = true"})
        expect_refused(line, "line 2: Tern does not support " + line, TERN_ERR_UNSUPPORTED);
}

TEST_F(Settings, PreferTheIndexFile)
{
    files["index.ndx"] = "[ two ] ; other than the residue\r\n1\t2\r\n[Far]\n10\n";
    files["run.mdp"] += "compressed-x-grps = TWO\nenergygrps = ONE\n";
    const tern_system &s = read().system;
    EXPECT_EQ(std::count(s.compressed_groups.of_atom, s.compressed_groups.of_atom + 9, 0), 2);
    EXPECT_EQ(std::count(s.energy_groups.of_atom, s.energy_groups.of_atom + 9, 0), 3);
    expect_refused("comm-grps = far", "index.ndx, line 3: the group far has atom 10");
    expect_fault("index.ndx", "1\t2", "1-2", "has '1-2' in line 2, which is not an atom");
}

TEST_F(Settings, RefuseAnAmbiguousGroup)
{
    replace("topol.top", "1  ONE A1", "1 ION A1");
    files["run.mdp"] += "energygrps = Ion";
    EXPECT_EQ(read().system.energy_groups.of_atom[0], 0);
    expect_fault("topol.top", "1  ONE A2", "1 NA A2", "both a default group and a residue");
}

TEST_F(Settings, RefuseAPullGroupWhoseCentreIsInDoubt)
{
    use_peptide();
    expect_refused("pull = yes\npull-ngroups = 2\npull-group1-name = Protein\n"
                   "pull-group2-name = Water\npull-coord1-groups = 1 2",
                   "pull group 2 reaches over a quarter of the box");
}

TEST_F(Settings, DrawVelocitiesFromMaxwellsDistribution)
{
    use_peptide();
    const auto draw = [&](const std::string &seed) {
        files["run.mdp"] = "gen-vel = yes\ngen-temp = 250\ngen-seed = " + seed;
        const tern_run_input &input = read();
        return std::vector<float>(&input.v->x, &input.v->x + 3 * input.system.atom_count);
    };
    EXPECT_NE(draw("-1"), draw("-1"));
    EXPECT_TRUE(notes("was drawn"));
    EXPECT_NE(draw("1"), draw("2"));
    EXPECT_EQ(draw("1"), draw("1"));
    const std::vector<float> v = draw("1");
    const float *masses = tern_prepared_input(made)->system.masses;
    double momentum = 0, second = 0, fourth = 0, light = 0, lights = 0;
    for (size_t k = 0; k < v.size(); k++) {
        const double m = masses[k / 3], square = m * v[k] * v[k] / (8.31446262e-3 * 250);
        momentum += m * v[k], second += square, fourth += square * square;
        light += m < 2 ? square : 0, lights += m < 2;
    }
    const auto n = double(v.size());
    EXPECT_NEAR(momentum, 0, 1e-3);
    EXPECT_NEAR(second / n, 1, 20 / n); // less the drift, which had three degrees
    EXPECT_NEAR(fourth / n, 3, 4 * std::sqrt(24 / n));
    EXPECT_NEAR(light / lights, 1, 4 * std::sqrt(2 / lights));
}

} // namespace
