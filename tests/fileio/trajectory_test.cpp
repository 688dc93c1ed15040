// The readers, on GROMACS's files and on ours, whole and damaged.
#include <cmath>
#include <regex>

#include <tern/trajectory.h>

#include "fileio/files.h"

namespace
{

using Singles = std::vector<float>;

struct Frame {
    int64_t step;
    double time;
    Singles box, x, v;
    bool operator==(const Frame &f) const
    {
        return std::tie(step, time, box, x, v) == std::tie(f.step, f.time, f.box, f.x, f.v);
    }
};

Singles flat(const tern_vec3 *v, size_t count)
{
    Singles result;
    for (size_t i = 0; v && i < count; i++)
        result.insert(result.end(), {v[i].x, v[i].y, v[i].z});
    return result;
}

const Singles box = {4, 0.5f, 1, 5, -1.5f, 6};

const std::string gro = "Two atoms, start=9 t=   1.50000 step= 5000000000\n"
                        "    2\n"
                        "    1SOL    O.W    1   1.000  -2.000   3.000  0.1000 -0.2000  0.3000\n"
                        "    1SOL    HW110000-100.5001000.250   0.000  0.0000  0.0000-10.0000\n"
                        "   4.00000   5.00000   6.00000   0.00000   0.00000   0.50000   0.00000"
                        "   1.00000  -1.50000\n"
                        "\n"
                        "1\n"
                        "    1SOL     OW    1   1.00001  -2.00002   3.00003\n"
                        "   7.00000   8.00000   9.00000\n";
const std::vector<Frame> gro_frames = {
    {5000000000, 1.5, box, {1, -2, 3, -100.5f, 1000.25f, 0}, {0.1f, -0.2f, 0.3f, 0, 0, -10}},
    {1, 0, {7, 0, 0, 8, 0, 9}, {1.00001f, -2.00002f, 3.00003f}, {}}};

class Trajectory : public FileTest
{
protected:
    tern_status read(const std::string &name)
    {
        frames.clear();
        Owned<tern_trajectory> trajectory(tern_trajectory_close);
        tern_status status = tern_trajectory_open(ctx, name.c_str(), trajectory.out());
        const tern_frame *f = nullptr;
        while (status == TERN_OK && (status = tern_trajectory_next(trajectory, &f)) == TERN_OK &&
               f) {
            const tern_triangular &b = f->box;
            frames.push_back({f->step,
                              f->time,
                              {b.xx, b.yx, b.zx, b.yy, b.zy, b.zz},
                              flat(f->x, f->atom_count),
                              flat(f->v, f->atom_count)});
        }
        return status;
    }
    tern_status read(const std::string &name, const std::string &bytes)
    {
        store(path(name), bytes);
        return read(path(name));
    }
    static std::string gro_with(const char *pattern, const char *replacement)
    {
        return std::regex_replace(gro, std::regex(pattern), replacement);
    }

    std::vector<Frame> frames;
};

// Four of the six frames in each .trr file have velocities alone.
TEST_F(Trajectory, ReadsThoseOfGromacsInBothPrecisions)
{
    for (const char *name : {"checkpoints/2026", "checkpoints/2022-double"}) {
        ok(read(fixture(name) + ".trr"));
        const std::vector<Frame> full = frames;
        ok(read(fixture(name) + ".xtc"));
        ASSERT_EQ(full.size(), 2u);
        ASSERT_EQ(frames.size(), 2u);
        EXPECT_EQ(full[0].box, box);
        EXPECT_EQ(full[1].step, 5);
        EXPECT_NEAR(full[1].time, 2.51, 1e-6);
        EXPECT_NEAR(full[1].x[0], 1.0046, 2e-4);
        for (size_t f = 0; f < 2; f++) {
            EXPECT_EQ(frames[f].step, full[f].step);
            EXPECT_EQ(frames[f].time, float(full[f].time));
            EXPECT_EQ(frames[f].box, full[f].box);
            ASSERT_EQ(frames[f].x.size(), 36u);
            for (size_t i = 0; i < 36; i++)
                EXPECT_NEAR(frames[f].x[i], full[f].x[i], 0.000501); // half a lattice step
        }
    }
}

TEST_F(Trajectory, KeepsTheLow32BitsOfAStep)
{
    const tern_vec3 x = {1, 2, 3}, f = {4, 5, 6};
    const tern_frame frame = {0x180000001, 0.5, {4, 0.5f, 1, 5, -1.5f, 6}, 1, &x, nullptr, &f, 0};
    for (const bool compressed : {false, true}) {
        const std::string name = create(compressed ? "a.XTC" : "a.trr");
        for (int copy = 0; copy < 2; copy++)
            ok(compressed ? tern_write_xtc(file, &frame, 1000) : tern_write_trr(file, &frame));
        ok(read(name));
        EXPECT_EQ(frames, std::vector<Frame>(2, {INT32_MIN + 1, 0.5, box, {1, 2, 3}, {}}));
    }
}

TEST_F(Trajectory, ReadsBeyondFourGibibytes)
{
    // Frames of forces alone, which are holes in the file, and then one of positions.
    const tern_vec3 x = {1, 2, 3};
    const tern_frame frame = {7, 0, {}, 1, &x, nullptr, nullptr, 0};
    const std::string name = create("sparse.trr");
    ok(tern_write_trr(file, &frame));
    const std::string last = contents(name);
    std::string header = last.substr(0, 120);
    header.replace(52, 16, std::string("\0\0\0\0\0\0\0\0\x18\0\0\0\x02\0\0\0", 16));
    std::ofstream out(name, std::ios::binary);
    for (int i = 0; i < 11; i++)
        (out << header).seekp(0x18000000, std::ios::cur);
    (out << last).flush();
    ok(read(name));
    ASSERT_EQ(frames.size(), 1u);
    EXPECT_EQ(frames[0].x, (Singles{1, 2, 3}));
}

TEST_F(Trajectory, ReadsGroHoweverItWasSaved)
{
    for (const std::string &text : {gro, gro_with("\n", "\r\n"), "\xef\xbb\xbf" + gro,
                                    gro.substr(0, gro.size() - 1), gro + "\n \n\r\n", "\n\n" + gro,
                                    gro_with("\n", " \t \n"), gro_with("t=  ", "t=\xc2\xa0")}) {
        ok(read("a.gro", text));
        EXPECT_EQ(frames, gro_frames) << text;
    }
}

TEST_F(Trajectory, NamesTheLineOfAGroThatIsWrong)
{
    const std::pair<std::string, const char *> cases[] = {
        {gro_with("    2\n", "two\n"), "number of atoms in line 2"},
        {gro_with("    2\n", "3\n"), "position in fixed columns in line 5"},
        {gro_with("    2\n", "1\n"), "numbers of the box in line 4"},
        {gro_with("    2\n", "50000000\n"), "cut short"},
        {gro_with("HW1", "HW"), "fixed columns in line 4"},
        {gro_with("  -2.000 ", "     nan "), "fixed columns in line 3"},
        {gro_with("6.00000   0.0", "6.00000   1.0"), "lower triangular box in line 5"},
        {gro_with("\n", "\r"), "carriage return within line 1"},
        {std::string("\xff\xfeT\0\n\0", 6), "UTF-8"},
        {gro.substr(0, gro.size() - 3), "frame 1 of"}};
    for (const auto &[text, words] : cases) {
        EXPECT_EQ(read("a.gro", text), TERN_ERR_FORMAT) << text;
        EXPECT_TRUE(says(words));
    }
}

TEST_F(Trajectory, NamesTheFrameThatIsCutShort)
{
    for (const auto &[name, index] : {std::pair{"2026.xtc", "1"}, {"2026.trr", "5"}}) {
        const std::string good = contents(fixture("checkpoints/") + name);
        for (size_t lost = 1; lost < 130; lost++) {
            ASSERT_EQ(read(name, good.substr(0, good.size() - lost)), TERN_ERR_FORMAT);
            ASSERT_TRUE(
                says(std::string("frame ") + index + " of " + path(name) + " is cut short"));
            ASSERT_EQ(frames.size(), 1u);
        }
    }
}

TEST_F(Trajectory, RefusesOtherFiles)
{
    EXPECT_EQ(read(path("missing.xtc")), TERN_ERR_IO);
    EXPECT_EQ(read("a.tng", gro), TERN_ERR_UNSUPPORTED);
    for (const char *name : {"a.xtc", "a.trr"}) {
        EXPECT_EQ(read(name, gro), TERN_ERR_FORMAT);
        EXPECT_TRUE(says("not in the"));
        EXPECT_EQ(read(name, ""), TERN_ERR_FORMAT);
    }
}

TEST_F(Trajectory, SurvivesDamage)
{
    std::mt19937 random(1);
    for (const std::string name : {"2026.xtc", "2026.trr", "2022-double.trr", "a.gro"}) {
        const std::string good = name == "a.gro" ? gro : contents(fixture("checkpoints/" + name));
        for (int trial = 0; trial < 2000; trial++) {
            const tern_status status = read(name, corrupted(good, random));
            ASSERT_TRUE(status == TERN_OK || (status == TERN_ERR_FORMAT && says("frame ")))
                << message();
            for (const Frame &frame : frames)
                for (const float value : frame.x)
                    ASSERT_TRUE(std::isfinite(value));
        }
    }
}

} // namespace
