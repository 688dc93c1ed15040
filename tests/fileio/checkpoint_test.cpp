// Checkpoints: GROMACS's against its own dump and trajectory, and ours by round trips.
#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <random>

#include <tern/checkpoint.h>
#include <tern/trajectory.h>

#include "fileio/files.h"

namespace
{

namespace fs = std::filesystem;
using Doubles = std::vector<double>;

Doubles list(const double *values, size_t count)
{
    return values ? Doubles(values, values + count) : Doubles();
}

std::string bytes_of(const void *values, size_t size)
{
    return size ? std::string(static_cast<const char *>(values), size) : "";
}

// A state with every part, whose numbers single precision holds exactly.
struct Sample {
    Sample()
    {
        parameters.chain_length = 2;
        parameters.time_step = 0.002;
        parameters.thermostat = TERN_THERMOSTAT_NOSE_HOOVER;
        parameters.piston.kind = TERN_BAROSTAT_PARRINELLO_RAHMAN;
        state.parameters = &parameters;
        state.part = 3;
        state.step = 5000000001;
        state.time = 1e7 + 0.002;
        state.atom_count = 2;
        state.box = {4, 0.5f, 1, 5, -1.5f, 6};
        state.x = x, state.v = v;
        state.box_velocity = &box_velocity;
        state.previous_pressure = ramp + 1;
        state.barostat_integral = ramp + 2;
        state.group_count = state.chain_length = 2;
        state.chain_positions = ramp + 3, state.chain_velocities = ramp + 4;
        state.thermostat_integrals = ramp + 5;
        state.half_step_kinetic = ramp;
        state.energies = {3, 7, 2, ramp + 6, ramp + 7, 6000000000, 5000000000, ramp + 8};
        state.file_count = 2, state.files = files;
        state.array_count = 5, state.arrays = arrays;
    }
    Sample(const Sample &) = delete;

    tern_vec3 x[2] = {{1, 2, 3}, {4, 5, 6}}, v[2] = {{-1, -2, -3}, {-4, -5, -6}};
    tern_triangular box_velocity = {1, 2, 3, 4, 5, 6};
    double ramp[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    tern_file_mark files[2] = {{"md.log", 12, 12, {1, 2, 255}},
                               {"out/md.xtc", 0x1c0000001, 1 << 20, {9}}};
    int32_t narrow[2] = {INT32_MIN, 7};
    int64_t broad[1] = {-0x123456789a};
    float singles[3] = {-0.0f, INFINITY, 0.1f};
    double doubles[1] = {0.1};
    tern_named_array arrays[5] = {{"narrow", TERN_ELEMENT_INT32, 2, narrow},
                                  {"broad", TERN_ELEMENT_INT64, 1, broad},
                                  {"singles", TERN_ELEMENT_FLOAT, 3, singles},
                                  {"d", TERN_ELEMENT_DOUBLE, 1, doubles},
                                  {"none", TERN_ELEMENT_FLOAT, 0, nullptr}};
    tern_parameters parameters = {};
    tern_checkpoint state = {};
};

class Checkpoint : public FileTest
{
protected:
    tern_status write(const std::string &name = "state.cpt")
    {
        return tern_checkpoint_write(ctx, path(name).c_str(), &sample.state);
    }
    const tern_checkpoint &read(const std::string &name)
    {
        ok(tern_cpt_read(ctx, name.c_str(), cpt.out()));
        return *tern_cpt_contents(cpt);
    }
    tern_status read_bytes(const std::string &bytes)
    {
        store(path("bad.cpt"), bytes);
        return tern_cpt_read(ctx, path("bad.cpt").c_str(), cpt.out());
    }
    tern_status match(size_t atom_count = 2, int32_t group_count = 2)
    {
        return tern_cpt_match(cpt, &sample.parameters, atom_count, group_count);
    }
    // Our file as GROMACS sees it: without the trailer, and from another writer.
    std::string without_trailer() const
    {
        std::string bytes = contents(path("state.cpt"));
        bytes.resize(size_t(Xdr(bytes.substr(bytes.size() - 36)).hyper()));
        return bytes.replace(8, 4, "2026");
    }
    void expect_gromacs_part(const tern_checkpoint &s) const
    {
        const tern_parameters &p = sample.parameters;
        EXPECT_EQ(s.integrator, p.integrator);
        EXPECT_EQ(s.half_done, sample.state.half_done);
        EXPECT_EQ(s.part, 3);
        EXPECT_EQ(s.step, 5000000001);
        EXPECT_EQ(s.time, 1e7 + 0.002);
        EXPECT_EQ(bytes_of(&s.box, 24), bytes_of(&sample.state.box, 24));
        EXPECT_EQ(bytes_of(s.x, 12 * s.atom_count), bytes_of(sample.x, 24));
        EXPECT_EQ(bytes_of(s.v, 12 * s.atom_count), bytes_of(sample.v, 24));
        const bool chains = p.thermostat == TERN_THERMOSTAT_NOSE_HOOVER;
        const bool scales = p.thermostat != TERN_THERMOSTAT_NONE && !chains;
        const bool inertial = p.piston.kind == TERN_BAROSTAT_PARRINELLO_RAHMAN;
        const bool first_order = p.piston.kind != TERN_BAROSTAT_NONE && !inertial;
        const bool verlet = p.integrator == TERN_INTEGRATOR_VELOCITY_VERLET;
        EXPECT_EQ(list(s.chain_positions, 4), list(sample.ramp + 3, chains ? 4 : 0));
        EXPECT_EQ(list(s.chain_velocities, 4), list(sample.ramp + 4, chains ? 4 : 0));
        EXPECT_EQ(list(s.thermostat_integrals, 2), list(sample.ramp + 5, scales ? 2 : 0));
        EXPECT_EQ(list(s.barostat_integral, 1), list(sample.ramp + 2, first_order));
        EXPECT_EQ(list(s.previous_pressure, 6),
                  list(sample.ramp + 1, inertial && (!verlet || s.half_done) ? 6 : 0));
        EXPECT_EQ(bytes_of(s.box_velocity, s.box_velocity ? 24 : 0),
                  bytes_of(&sample.box_velocity, inertial ? 24 : 0));
        EXPECT_EQ(list(s.half_step_kinetic, 12), list(sample.ramp, verlet ? 0 : 12));
        const tern_energy_history &h = s.energies;
        EXPECT_EQ((std::vector<int64_t>{h.step_count, h.sample_count, h.run_step_count,
                                        h.run_sample_count}),
                  (std::vector<int64_t>{7, 2, 6000000000, 5000000000}));
        EXPECT_EQ(list(h.sums, h.column_count), (Doubles{7, 8, 9}));
        EXPECT_EQ(list(h.squares, h.column_count), (Doubles{8, 9, 10}));
        EXPECT_EQ(list(h.run_sums, h.column_count), (Doubles{9, 10, 11}));
        ASSERT_EQ(s.file_count, 2u);
        for (int i = 0; i < 2; i++) {
            EXPECT_STREQ(s.files[i].path, sample.files[i].path);
            EXPECT_EQ(s.files[i].size, sample.files[i].size);
            EXPECT_EQ(s.files[i].checked_size, sample.files[i].checked_size);
            EXPECT_EQ(bytes_of(s.files[i].checksum, 16), bytes_of(sample.files[i].checksum, 16));
        }
    }
    void expect_arrays() const
    {
        for (const tern_named_array &given : sample.arrays) {
            const tern_named_array *found = tern_cpt_find(cpt, given.name);
            ASSERT_NE(found, nullptr);
            const size_t size = given.element % 2 ? 8 : 4;
            EXPECT_EQ(found->element, given.element);
            EXPECT_EQ(bytes_of(found->values, found->count * size),
                      bytes_of(given.values, given.count * size));
        }
        EXPECT_EQ(tern_cpt_find(cpt, "narro"), nullptr);
    }
    // Reads one of GROMACS's, whose positions must be those of its trajectory's last frame.
    const tern_checkpoint &read_gromacs(const std::string &name)
    {
        const std::string stem = fixture("checkpoints/" + name);
        const tern_checkpoint &s = read(stem + ".cpt");
        EXPECT_EQ(s.step, 5);
        EXPECT_DOUBLE_EQ(s.time, 2.51);
        EXPECT_EQ(s.array_count, 0u);
        Owned<tern_trajectory> trr(tern_trajectory_close);
        ok(tern_trajectory_open(ctx, (stem + ".trr").c_str(), trr.out()));
        const tern_frame *frame = nullptr;
        for (int i = 0; i < 2; i++)
            ok(tern_trajectory_next(trr, &frame));
        EXPECT_EQ(bytes_of(s.x, 12 * s.atom_count), bytes_of(frame->x, 144));
        EXPECT_EQ(bytes_of(&s.box, 24), bytes_of(&frame->box, 24));
        if (s.integrator == TERN_INTEGRATOR_LEAPFROG) {
            EXPECT_EQ(bytes_of(s.v, 144), bytes_of(frame->v, 144));
        }
        // The checksums that GROMACS recorded are ours too.
        tern_file_mark mark = s.files[2];
        EXPECT_STREQ(mark.path, "run.trr");
        const std::string copy = path("run.trr");
        store(copy, contents(stem + ".trr"));
        mark.path = copy.c_str();
        ok(tern_output_verify(ctx, &mark));
        return s;
    }

    Sample sample;
    Owned<tern_cpt> cpt{tern_cpt_destroy};
};

TEST_F(Checkpoint, KeepsWhatEachAlgorithmNeeds)
{
    for (int form = 0; form < 3; form++) {
        sample.parameters.integrator =
            form ? TERN_INTEGRATOR_VELOCITY_VERLET : TERN_INTEGRATOR_LEAPFROG;
        sample.state.half_done = form == 2;
        for (int kinds = 0; kinds < 16; kinds++) {
            SCOPED_TRACE(16 * form + kinds);
            sample.parameters.thermostat = tern_thermostat_kind(kinds % 4);
            sample.parameters.piston.kind = tern_barostat_kind(kinds / 4);
            ok(write());
            expect_gromacs_part(read(path("state.cpt")));
            expect_arrays();
            ok(match());
            ok(read_bytes(without_trailer()));
            expect_gromacs_part(*tern_cpt_contents(cpt));
        }
    }
}

TEST_F(Checkpoint, LeavesOutOptionalParts)
{
    sample.state.half_step_kinetic = sample.state.chain_positions = nullptr;
    sample.state.energies.sample_count = 0;
    ok(write());
    const tern_checkpoint &s = read(path("state.cpt"));
    EXPECT_EQ(s.half_step_kinetic, nullptr);
    EXPECT_EQ(list(s.chain_positions, 4), Doubles(4));
    EXPECT_EQ(list(s.energies.sums, 3), Doubles(3));
    sample.state.energies = {};
    ok(write());
    EXPECT_EQ(read(path("state.cpt")).energies.column_count, 0u);
}

TEST_F(Checkpoint, ReadsTheFirstVersionOfOurs)
{
    expect_gromacs_part(read(fixture("checkpoints/tern-1.cpt")));
    expect_arrays();
}

// The numbers are those that gmx dump prints, to six digits.
TEST_F(Checkpoint, ReadsDoublePrecision)
{
    const tern_checkpoint &s = read_gromacs("2022-double");
    EXPECT_NEAR(s.box_velocity->zy, -4.44885e-7, 1e-12);
    EXPECT_NEAR(s.previous_pressure[TERN_XZ], -1.93946, 1e-5);
    EXPECT_NEAR(s.chain_positions[1], -2.42779e-4, 1e-9);
    EXPECT_NEAR(s.chain_velocities[1], -4.80502e-2, 1e-7);
    EXPECT_NEAR(s.half_step_kinetic[TERN_COMPONENTS + TERN_YZ], -0.859630, 1e-6);
    EXPECT_EQ(s.thermostat_integrals, nullptr);
    ASSERT_EQ(s.energies.column_count, 39u);
    EXPECT_EQ(s.energies.sample_count, 4);
    EXPECT_EQ(s.energies.run_step_count, 5);
    EXPECT_NEAR(s.energies.squares[1], 0.205549, 1e-6);
    EXPECT_NEAR(s.energies.sums[1], 67.6719, 1e-4);
    EXPECT_NEAR(s.energies.run_sums[1], 84.9209, 1e-4);
    sample.parameters.chain_length = 1;
    ok(match(12));
}

TEST_F(Checkpoint, ReadsMixedPrecision)
{
    const tern_checkpoint &s = read_gromacs("2026");
    EXPECT_NEAR(s.thermostat_integrals[1], -5.88089e-1, 1e-6);
    EXPECT_NEAR(*s.barostat_integral, -3.36251e-3, 1e-8);
    EXPECT_EQ(s.box_velocity, nullptr);
    sample.parameters.thermostat = TERN_THERMOSTAT_V_RESCALE;
    sample.parameters.piston.kind = TERN_BAROSTAT_C_RESCALE;
    ok(match(12));
}

TEST_F(Checkpoint, TakesTheModularSimulatorsStateFromItsTree)
{
    const tern_checkpoint &s = read_gromacs("2026-vv");
    EXPECT_EQ(s.integrator, TERN_INTEGRATOR_VELOCITY_VERLET);
    EXPECT_FALSE(s.half_done);
    EXPECT_NEAR(s.v[0].x, 0.457593, 1e-6);
    ASSERT_EQ(s.chain_length, 3);
    EXPECT_NEAR(s.chain_positions[3], -0.000195308, 1e-9);
    EXPECT_NEAR(s.chain_velocities[5], -0.0888028, 1e-7);
}

// Where the version is in a header.
size_t version_offset(const std::string &bytes)
{
    size_t at = 4;
    for (int text = 0; text < 6; text++)
        at += 4 + (size_t(Xdr(bytes.substr(at, 4)).integer()) + 3) / 4 * 4;
    return at;
}

// From the version of a header without a host name to its state flags.
constexpr size_t to_flags = 76;

TEST_F(Checkpoint, ReadsTheLayoutsSince2018)
{
    ok(write());
    std::string bytes = without_trailer();
    const size_t at = version_offset(bytes);
    for (char version = 23; version >= 16; version--) {
        SCOPED_TRACE(int(version));
        bytes[at + 3] = version;
        if (version == 21 || version == 20)
            bytes.erase(bytes.size() - 8, 4); // a tree
        if (version == 21 || version == 17)
            bytes.erase(at + to_flags + (version == 21 ? 32 : 28), 4); // the last flag
        ASSERT_EQ(read_bytes(bytes), version > 16 ? TERN_OK : TERN_ERR_UNSUPPORTED);
        if (version > 16)
            expect_gromacs_part(*tern_cpt_contents(cpt));
    }
    bytes[at + 3] = 24;
    EXPECT_EQ(read_bytes(bytes), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("version 24, and Tern reads 17 to 23"));
}

TEST_F(Checkpoint, RefusesOtherStateByName)
{
    ok(write());
    const std::string good = without_trailer();
    const struct {
        int word, bit;
        const char *name;
    } cases[] = {{0, 13, "disre-tau"},
                 {0, 15, "orire-tau"},
                 {0, 19, "MTTK"},
                 {0, 30, "unknown"},
                 {2, 8, "free-energy differences"},
                 {3, 0, "expanded ensemble"},
                 {4, 0, "essential dynamics"},
                 {5, 0, "swapcoords"},
                 {6, 0, "AWH"},
                 {7, 0, "pull history"}};
    for (const auto &c : cases) {
        std::string bytes = good;
        bytes[version_offset(good) + to_flags + 4 * c.word + 3 - c.bit / 8] |= char(1 << c.bit % 8);
        EXPECT_EQ(read_bytes(bytes), TERN_ERR_UNSUPPORTED);
        EXPECT_TRUE(says(c.name));
    }
    std::string bytes = good;
    bytes.replace(bytes.size() - 12, 4, std::string("\0\0\0\1\0\0\0\10\0\0\0\7colvars\0", 20));
    EXPECT_EQ(read_bytes(bytes), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("colvars"));
}

TEST_F(Checkpoint, RefusesANewerTrailer)
{
    ok(write());
    std::string bytes = contents(path("state.cpt"));
    bytes.resize(bytes.size() - 16);
    bytes[bytes.size() - 9] = 2;
    // The mark of a short file has the MD5 of all of it.
    tern_file_mark mark;
    create("sealed");
    ok(tern_output_write(file, bytes.data(), bytes.size()));
    ok(tern_output_mark(file, &mark));
    EXPECT_EQ(read_bytes(bytes + bytes_of(mark.checksum, 16)), TERN_ERR_UNSUPPORTED);
    EXPECT_TRUE(says("version 2 of Tern's state, and this Tern reads up to version 1"));
}

TEST_F(Checkpoint, NoticesEveryChangedByteAndEveryCut)
{
    ok(write());
    const std::string good = contents(path("state.cpt"));
    for (size_t i = 0; i < good.size(); i++) {
        std::string bytes = good;
        bytes[i] ^= char(1 << i % 8);
        ASSERT_EQ(read_bytes(bytes), TERN_ERR_FORMAT) << i;
        ASSERT_EQ(read_bytes(good.substr(0, i)), TERN_ERR_FORMAT) << i;
        ASSERT_TRUE(says(path("bad.cpt")));
    }
}

TEST_F(Checkpoint, SurvivesDamageToThoseOfGromacs)
{
    std::mt19937 random(1);
    for (const char *name : {"2026", "2026-vv", "2022-double"}) {
        const std::string good = contents(fixture("checkpoints/") + name + ".cpt");
        for (int trial = 0; trial < 1000; trial++) {
            const tern_status status = read_bytes(corrupted(good, random));
            ASSERT_TRUE(status == TERN_OK || status == TERN_ERR_FORMAT ||
                        status == TERN_ERR_UNSUPPORTED)
                << message();
            ASSERT_EQ(message().find('\n'), std::string::npos);
            ASSERT_EQ(read_bytes(good.substr(0, random() % good.size())), TERN_ERR_FORMAT);
        }
    }
}

TEST_F(Checkpoint, SaysHowARunDiffers)
{
    ok(write());
    read(path("state.cpt"));
    const auto differs = [&](tern_status status, const char *words) {
        EXPECT_EQ(status, TERN_ERR_ARGUMENT);
        EXPECT_TRUE(says(words));
    };
    differs(match(3), "2 atoms, and the run input 3");
    differs(match(2, 1), "tc-grps");
    sample.parameters.chain_length = 3;
    differs(match(), "nh-chain-length");
    sample.parameters.piston.kind = TERN_BAROSTAT_C_RESCALE;
    differs(match(), "pcoupl");
    sample.parameters.thermostat = TERN_THERMOSTAT_NONE;
    differs(match(), "tcoupl");
    sample.parameters.integrator = TERN_INTEGRATOR_LANGEVIN;
    differs(match(), "integrator = md, and the run input sd");
}

TEST_F(Checkpoint, KeepsThePreviousOne)
{
    for (sample.state.step = 1; sample.state.step <= 3; sample.state.step++)
        ok(write("a.b.cpt"));
    EXPECT_EQ(read(path("a.b.cpt")).step, 3);
    EXPECT_EQ(read(path("a.b_prev.cpt")).step, 2);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Checkpoint, LeavesTheOldOneAfterAFailure)
{
    ok(write());
    const std::string old = contents(path("state.cpt"));
    sample.state.step++;
    rlimit before;
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    const rlimit tight = {100, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
    const tern_status status = write();
    setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);
    EXPECT_EQ(status, TERN_ERR_IO);
    sample.v[1].z = NAN;
    EXPECT_EQ(write(), TERN_ERR_UNSTABLE);
    sample.arrays[1].name = "narrow";
    EXPECT_EQ(write(), TERN_ERR_ARGUMENT);
    EXPECT_EQ(contents(path("state.cpt")), old);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Checkpoint, DoesNotReplaceADevice)
{
    fs::create_symlink("/dev/null", path("state.cpt"));
    ok(write());
    EXPECT_TRUE(fs::is_symlink(path("state.cpt")));
}

} // namespace
