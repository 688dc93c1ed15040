// Runs of the example peptide, with settings that a test changes first.
#ifndef TERN_TESTS_MDRUN_RUN_H
#define TERN_TESTS_MDRUN_RUN_H

#include <tern/mdrun.h>

#include "mdrun/outputs.h"
#include "support/backend.h"

using Steps = std::vector<int64_t>;

class PeptideTest : public BackendTest
{
protected:
    void SetUp() override
    {
        BackendTest::SetUp();
        if (!ctx)
            return;
        ok(tern_tpr_read(ctx, "examples/peptide/peptide.tpr", tpr.out()));
        input = *tern_tpr_input(tpr);
        settings.step_count = 40;
        every.compressed = every.log = 0;
    }

    // Writes NAME.trr, NAME.edr and so on into the folder.
    tern_status run(const std::string &name = "md", tern_context *elsewhere = nullptr)
    {
        const std::string stem = folder / name;
        const std::string paths[] = {stem + ".trr", stem + ".xtc", stem + ".edr",
                                     stem + ".gro", stem + ".log", stem + ".cpt"};
        options.trajectory = paths[0].c_str();
        options.compressed = paths[1].c_str();
        options.energies = paths[2].c_str();
        options.structure = paths[3].c_str();
        options.log = paths[4].c_str();
        options.checkpoint = options.resume = resumes ? paths[5].c_str() : nullptr;
        return tern_mdrun(elsewhere ? elsewhere : ctx, &input, &options);
    }
    std::vector<EdrFrame> energies(const std::string &name = "md") const
    {
        return read_edr(folder / (name + ".edr"));
    }
    std::vector<TrrFrame> trajectory(const std::string &name = "md") const
    {
        return read_trr(folder / (name + ".trr"));
    }

    bool resumes = false; // from NAME.cpt, which it also writes
    Folder folder;
    Owned<tern_tpr> tpr{tern_tpr_destroy};
    tern_run_input input = {};
    tern_parameters &settings = input.parameters;
    tern_intervals &every = settings.every;
    tern_mdrun_options options = TERN_MDRUN_OPTIONS_INIT;
};

#endif
