// What a run says and leaves when its system blows up.
#include <cmath>
#include <random>
#include <regex>

#include "mdrun/run.h"

namespace
{

class Instability : public PeptideTest
{
protected:
    void SetUp() override
    {
        PeptideTest::SetUp();
        if (!ctx)
            return;
        x.assign(input.x, input.x + system.atom_count);
        v.assign(input.v, input.v + system.atom_count);
        input.x = x.data(), input.v = v.data();
        options.last_good = last_good.c_str();
        options.keep_mesh = options.overwrite = true;
        options.search_interval = 10;
        every.positions = every.velocities = every.energies = every.sample = every.log = 1;
    }

    std::string named(int32_t atom) const
    {
        const tern_atom_label &label = system.labels[atom];
        return std::to_string(atom + 1) + " (" + label.residue + " " +
               std::to_string(label.residue_number) + " " + label.name + ")";
    }

    void expect_words(std::initializer_list<std::string> words) const
    {
        for (const std::string &word : words)
            EXPECT_TRUE(says(word)) << tern_context_message(ctx) << "\nlacks: " << word;
    }

    int64_t number_after(const std::string &text, const std::string &words) const
    {
        const size_t at = text.find(words);
        if (at == std::string::npos)
            throw std::runtime_error("'" + words + "' is not in: " + text);
        return std::stoll(text.substr(at + words.size()));
    }

    // The outputs end just before the step that failed, are finite, and hold the saved state.
    void expect_sound_outputs() const
    {
        const int64_t failed = number_after(tern_context_message(ctx), "unstable at step ");
        const int64_t good = number_after(contents(folder / "md.log"), "The state before step ");
        const auto frames = trajectory();
        ASSERT_EQ(int64_t(frames.size()), failed);
        ASSERT_LE(good, failed);
        for (const TrrFrame &frame : frames)
            for (const auto *vectors : {&frame.x, &frame.v})
                for (const tern_vec3 &p : *vectors)
                    ASSERT_TRUE(std::isfinite(p.x + p.y + p.z));
        for (const EdrFrame &frame : energies())
            for (const auto &[name, value] : frame.value)
                ASSERT_TRUE(std::isfinite(value)) << name;
        if (good == failed)
            return;
        std::istringstream lines(contents(last_good));
        std::string line;
        std::getline(lines, line), std::getline(lines, line);
        int moved = 0; // by the wrapping of a search
        for (const tern_vec3 &p : frames[size_t(good)].x)
            moved +=
                std::getline(lines, line) && std::abs(std::stof(line.substr(36)) - p.z) > 6e-4f;
        EXPECT_LE(moved, good % options.search_interval == 0 ? 50 : 0);
    }

    void move_water(size_t water, tern_vec3 to)
    {
        const tern_vec3 from = x[system.waters[water].atoms[0]];
        for (const int32_t atom : system.waters[water].atoms)
            x[atom] = {x[atom].x + to.x - from.x, x[atom].y + to.y - from.y,
                       x[atom].z + to.z - from.z};
    }

    // Scales the force constant of an entry, and returns its atoms.
    const int32_t *stiffen(tern_term term, size_t entry, float factor)
    {
        const tern_term_info *info = tern_term_describe(term);
        lists.assign(system.bonded, system.bonded + system.bonded_count);
        system.bonded = lists.data();
        tern_bonded_list &list =
            *std::find_if(lists.begin(), lists.end(), [&](auto &l) { return l.term == term; });
        parameters.assign(list.parameters, list.parameters + list.count * info->parameter_count);
        list.parameters = parameters.data();
        parameters[entry * info->parameter_count + 1] *= factor;
        return list.atoms + entry * info->atom_count;
    }

    // Leap-frog is stable while the frequency times the step is below 2. The bond starts at rest.
    const int32_t *stiffen_just_too_much()
    {
        const int32_t *atoms = stiffen(TERN_TERM_BOND, 0, 1.0f);
        const tern_vec3 a = x[atoms[0]], b = x[atoms[1]];
        const double frequency = 2.05 / settings.time_step;
        parameters[0] = std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
        parameters[1] = float(frequency * frequency /
                              (1 / system.masses[atoms[0]] + 1 / system.masses[atoms[1]]));
        return atoms;
    }

    tern_system &system = input.system;
    std::vector<tern_vec3> x, v;
    std::vector<tern_bonded_list> lists;
    std::vector<float> parameters;
    const std::string last_good = folder / "last_good.gro";
};

TEST_P(Instability, NamesOverlappingAtoms)
{
    const int32_t first = system.waters[10].atoms[0], second = system.waters[200].atoms[0];
    for (const float gap : {0.0f, 0.02f, 0.12f}) {
        move_water(200, {x[first].x + gap, x[first].y, x[first].z});
        ASSERT_EQ(run(), TERN_ERR_UNSTABLE) << gap;
        expect_words(
            {"at fault is Lennard-Jones on atoms " + named(first) + " and " + named(second),
             "minimise the energy"});
        expect_sound_outputs();
    }
}

TEST_P(Instability, TracesASlowGrowthToItsBond)
{
    const int32_t *atoms = stiffen_just_too_much();
    settings.step_count = 400;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words({"at fault is Bond on atoms " + named(atoms[0]) + " and " + named(atoms[1]),
                  "shorter time step"});
    EXPECT_GT(trajectory().size(), 2u);
    expect_sound_outputs();
}

TEST_P(Instability, NamesAllAtomsOfATerm)
{
    const int32_t *atoms = stiffen(TERN_TERM_ANGLE, 30, 1e5f);
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words(
        {"Angle on atoms " + named(atoms[0]) + ", " + named(atoms[1]) + " and " + named(atoms[2])});
}

TEST_P(Instability, NamesAnAtomThatStartsTooFast)
{
    const int32_t hydrogen = system.waters[50].atoms[1];
    v[hydrogen] = {900.0f, 0.0f, 0.0f};
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words({"The hottest is atom " + named(hydrogen), "starting velocities"});
    expect_sound_outputs();
}

TEST_P(Instability, NamesAConstraintOfTheStartBeforeWriting)
{
    const tern_water &water = system.waters[5];
    x[water.atoms[1]] = x[water.atoms[2]] = x[water.atoms[0]];
    settings.continuation = false;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words({"starting structure", "The worst is on atoms " + named(water.atoms[0])});
    EXPECT_TRUE(folder.names().empty());
}

TEST_P(Instability, BlamesNoOrdinaryTermForALongTimeStep)
{
    options.search_interval = 2;
    for (const double step : {0.012, 0.02}) {
        settings.time_step = step;
        ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
        expect_words({"shorter time step"});
        EXPECT_FALSE(says("minimise")) << tern_context_message(ctx);
    }
}

TEST_P(Instability, NamesAnAtomThatIsLost)
{
    x[40].y = 9000.0f;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words({"The furthest is atom " + named(40)});
}

TEST_P(Instability, BlamesTheBarostatAndNoAtom)
{
    for (double &pressure : settings.piston.pressure)
        pressure *= 1e7;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    expect_words({"barostat", "ref-p"});
    EXPECT_FALSE(says("atom"));
}

TEST_P(Instability, IsExplainedAlikeAfterACheckpoint)
{
    stiffen_just_too_much();
    options.search_interval = 40;
    settings.step_count = 400;
    ASSERT_EQ(run("whole"), TERN_ERR_UNSTABLE);
    const std::string message = tern_context_message(ctx), state = contents(last_good);
    resumes = true;
    options.step_count = 1;
    ok(run());
    options.step_count = TERN_STEPS_OF_INPUT;
    ASSERT_EQ(run(), TERN_ERR_UNSTABLE);
    EXPECT_EQ(tern_context_message(ctx), message);
    EXPECT_TRUE(contents(last_good) == state);
}

TEST_P(Instability, AnyAbuseEndsInAnAccountAndFiniteOutput)
{
    std::mt19937 random(3);
    const auto power = [&](double low, double high) {
        return float(std::pow(10.0, std::uniform_real_distribution<>(low, high)(random)));
    };
    const tern_run_input sound = input;
    const std::vector<tern_vec3> sound_v = v;
    std::vector<float> values;
    for (int round = 0; round < 15; round++) {
        SCOPED_TRACE(round);
        input = sound;
        std::copy(sound_v.begin(), sound_v.end(), v.begin());
        const size_t atom = random() % system.atom_count;
        const float *&changed = round % 5 == 0 ? system.charges : system.masses;
        values.assign(changed, changed + system.atom_count);
        changed = values.data();
        if (round % 5 == 0)
            values[atom] = power(2, 4);
        else if (round % 5 == 1)
            values[atom % 100] = power(-8, -3);
        else if (round % 5 == 2)
            v[atom].y = power(3, 4);
        else if (round % 5 == 3)
            stiffen(TERN_TERM_PROPER, atom % 100, power(6, 30));
        else
            settings.time_step *= power(1, 1.5);
        settings.drift_tolerance = 0.0, settings.list_radius = 1.0, every.search = 10;
        ASSERT_EQ(run(), TERN_ERR_UNSTABLE) << tern_context_message(ctx);
        const std::string message = tern_context_message(ctx);
        EXPECT_TRUE(std::regex_search(message, std::regex("atoms? [0-9]+ \\("))) << message;
        expect_sound_outputs();
    }
}

ON_BOTH_BACKENDS(Instability);

} // namespace
