// Text inputs in a scratch folder, which a test changes before it reads them.
#ifndef TERN_TESTS_PREPARE_FIXTURE_H
#define TERN_TESTS_PREPARE_FIXTURE_H

#include <map>

#include <tern/prepare.h>

#include "fileio/files.h"

class TextTest : public FileTest
{
protected:
    std::map<std::string, std::string> files = {
        {"topol.top", contents("tests/prepare/data/types.top")},
        {"conf.gro", contents("tests/prepare/data/types.gro")},
        {"run.mdp", "nsteps = 5\n"}};
    std::string structure = "conf.gro", library;
    Owned<tern_prepared> made{tern_prepared_destroy};

    void use_peptide()
    {
        for (const char *name : {"topol.top", "conf.gro"})
            files[name] = contents(std::string("examples/peptide/") + name);
    }

    void replace(const std::string &name, const std::string &words, const std::string &with)
    {
        const size_t at = files[name].find(words);
        ASSERT_NE(at, std::string::npos) << words;
        files[name].replace(at, words.size(), with);
    }

    tern_status prepare()
    {
        for (const auto &[name, text] : files) {
            std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
            std::ofstream(path(name), std::ios::binary) << text;
        }
        const std::string paths[] = {path("run.mdp"), path(structure), path("topol.top"),
                                     path("index.ndx")};
        tern_sources s = TERN_SOURCES_INIT;
        s.settings = paths[0].c_str(), s.structure = paths[1].c_str();
        s.topology = paths[2].c_str(), s.library = library.c_str();
        s.index = files.count("index.ndx") ? paths[3].c_str() : nullptr;
        return tern_prepare(ctx, &s, made.out());
    }

    const tern_run_input &read()
    {
        ok(prepare());
        return *tern_prepared_input(made);
    }

    testing::AssertionResult notes(const std::string &words) const
    {
        const std::string all = tern_prepared_notes(made);
        return testing::AssertionResult(all.find(words) != std::string::npos) << all;
    }

    // With one change to a file, which is then taken back.
    void expect_fault(const std::string &name, const std::string &words, const std::string &with,
                      const std::string &cause, tern_status status = TERN_ERR_FORMAT)
    {
        const auto before = files;
        replace(name, words, with);
        EXPECT_EQ(prepare(), status) << with << ": " << message();
        EXPECT_TRUE(says(cause));
        files = before;
    }
};

#endif
