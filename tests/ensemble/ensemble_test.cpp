// The order of replicas, and their meetings while pair lists overflow.
#include <mutex>

#include <tern/tern.h>

#include "mdrun/run.h"

namespace
{

class Ensemble : public BackendTest
{
protected:
    struct Run {
        Ensemble *test;
        std::string folder;
        tern_bath bath;
        tern_run_input input;
        tern_mdrun_options options;
    };

    // A hot gas that springs draw together, so that its list outgrows its memory.
    void SetUp() override
    {
        BackendTest::SetUp();
        for (int32_t i = 0; i < 512; i++) {
            x.push_back({float(i & 7), float(i >> 3 & 7), float(i >> 6)});
            x.back() = {x.back().x + 0.5f, x.back().y + 0.5f, x.back().z + 0.5f};
            atoms.push_back(i), masses.push_back(40);
            springs.insert(springs.end(), {40, 40, 40, 4, 4, 4, 0, 0, 0});
        }
        tethers = {TERN_TERM_POSITION_RESTRAINT, atoms.size(), atoms.data(), springs.data()};
        how.gpu_count = GetParam() == TERN_BACKEND_CUDA, how.gpus = &gpu;
    }

    tern_status run(const std::string &name, const std::vector<int64_t> &steps)
    {
        runs.assign(steps.size(), {}), replicas.assign(steps.size(), {});
        for (size_t k = 0; k < steps.size(); k++) {
            Run &r = runs[k];
            r = {this,
                 folder / (name + std::to_string(k)),
                 {-1, 300.0 + 0.01 * double(k), 5.0},
                 {},
                 TERN_MDRUN_OPTIONS_INIT};
            std::filesystem::create_directory(r.folder);
            tern_run_input_init(&r.input);
            tern_system &s = r.input.system;
            s.atom_count = x.size(), s.masses = masses.data(), s.bonded_count = 1;
            s.bonded = &tethers, r.input.x = x.data(), r.input.box = {8, 0, 0, 8, 0, 8};
            tern_parameters &p = r.input.parameters;
            p.integrator = TERN_INTEGRATOR_LANGEVIN, p.baths = &r.bath, p.seed = k;
            p.time_step = 0.01, p.step_count = steps[k], p.every.energies = 10;
            p.drift_tolerance = 0, p.list_radius = 1.2, p.every.search = 8;
            r.options.folder = r.folder.c_str(), r.options.log = "md.log";
            r.options.energies = "ener.edr", r.options.checkpoint = r.options.resume = "state.cpt";
            r.options.progress = note_end, r.options.data = &r;
            replicas[k].input = &r.input, replicas[k].options = &r.options;
        }
        return tern_ensemble_run(ctx, &how, replicas.size(), replicas.data());
    }

    static bool note_end(void *data, const tern_progress *progress)
    {
        Run *r = static_cast<Run *>(data);
        const std::lock_guard guard(r->test->lock);
        if (progress->finished)
            r->test->ends.push_back(progress->step);
        return false;
    }

    const int32_t gpu = 0;
    Folder folder;
    std::vector<tern_vec3> x;
    std::vector<int32_t> atoms;
    std::vector<float> masses, springs;
    tern_bonded_list tethers = {};
    tern_ensemble_options how = TERN_ENSEMBLE_OPTIONS_INIT;
    std::vector<Run> runs;
    std::vector<tern_replica> replicas;
    std::mutex lock;
    Steps ends;
};

TEST_P(Ensemble, TheLongestRunsFirst)
{
    how.gpu_count = 0, how.core_count = 1;
    ok(run("a", {3, 9, 5}));
    EXPECT_EQ(ends, (Steps{9, 5, 3}));
}

TEST_P(Ensemble, AStopEndsEndlessRunsAtOneMeeting)
{
    how.exchange_interval = 5;
    how.progress = [](void *, const tern_ensemble_progress *) { return true; };
    ok(run("a", {-1, -1, -1}));
    EXPECT_EQ(ends, Steps(3, ends.at(0)));
    EXPECT_EQ(ends[0] % 5, 0);
}

// A continuation sizes its list afresh, and so overflows at other steps.
TEST_P(Ensemble, AnOverflowNeitherRepeatsNorSkipsAnExchange)
{
    how.exchange_interval = 5;
    ok(run("whole", {120, 120, 120}));
    for (const int64_t steps : {33, 70, 120})
        ok(run("parts", {steps, steps, steps}));
    for (const std::string k : {"0", "1", "2"}) {
        const std::string log = contents(folder / ("whole" + k + "/md.log"));
        EXPECT_TRUE(contains(log, "more memory") && contains(log, "24 attempts, 12 odd, 12 even"));
        EXPECT_TRUE(contains(log, "0 x  1") && contains(log, "1 x  2"));
        EXPECT_TRUE(contents(folder / ("whole" + k + "/ener.edr")) ==
                    contents(folder / ("parts" + k + "/ener.edr")));
    }
}

TEST_P(Ensemble, BadOptionsAreNamed)
{
    how.exchange_interval = 5;
    EXPECT_EQ(run("a", {1}), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("two replicas"));
    const tern_ranks ranks = {0, 3, nullptr, nullptr, nullptr};
    how.ranks = &ranks;
    EXPECT_EQ(run("a", {1, 1}), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("3 ranks are more than the 2 replicas"));
}

ON_BOTH_BACKENDS(Ensemble);

} // namespace
