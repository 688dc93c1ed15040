// Marks, appending and locks.
#include "fileio/files.h"

namespace
{

namespace fs = std::filesystem;

class Append : public FileTest
{
protected:
    void put(const std::string &text)
    {
        ok(tern_output_write(file, text.data(), text.size()));
    }
    void take_mark()
    {
        ok(tern_output_mark(file, &mark));
        name = mark.path;
        mark.path = name.c_str();
    }
    std::string checksum() const
    {
        char text[33];
        for (int i = 0; i < 16; i++)
            snprintf(text + 2 * i, 3, "%02x", mark.checksum[i]);
        return text;
    }
    void expect_refusal(tern_status status, const std::string &words)
    {
        Owned<tern_output> other{[](tern_output *f) { (void)tern_output_close(f); }};
        EXPECT_EQ(tern_output_verify(ctx, &mark), status);
        EXPECT_TRUE(says(words));
        EXPECT_EQ(tern_output_append(ctx, &mark, other.out()), status);
        EXPECT_TRUE(says(words));
        EXPECT_TRUE(says(name));
    }

    std::string name;
    tern_file_mark mark = {};
};

TEST_F(Append, ContinuesFromTheMark)
{
    create("log");
    put("abc");
    take_mark();
    EXPECT_EQ(checksum(), "900150983cd24fb0d6963f7d28e17f72"); // RFC 1321
    put(" lost");
    file.out();
    ok(tern_output_verify(ctx, &mark));
    EXPECT_EQ(contents(name), "abc lost");
    ok(tern_output_append(ctx, &mark, file.out()));
    put("def");
    take_mark();
    EXPECT_EQ(contents(name), "abcdef");
    EXPECT_EQ(mark.size, 6);
}

TEST_F(Append, RefusesAFileThatHasChanged)
{
    create("log");
    put("abc");
    take_mark();
    store(name, "abd and more");
    expect_refusal(TERN_ERR_FORMAT, "changed or replaced since the checkpoint; use -noappend");
    EXPECT_EQ(contents(name), "abd and more");
    store(name, "ab");
    expect_refusal(TERN_ERR_FORMAT, "has 2 bytes, but had 3 at the checkpoint; use -noappend");
    fs::remove(name);
    expect_refusal(TERN_ERR_IO, "-noappend");
    EXPECT_FALSE(fs::exists(name));
}

TEST_F(Append, ChecksTheLastMebibyteOfAHugeFile)
{
    for (const int64_t size : {(int64_t(1) << 31) + 5, (int64_t(1) << 32) + 5}) {
        name = create("sparse");
        fs::resize_file(name, uintmax_t(size) + 9);
        mark = {name.c_str(), size, -1, {}};
        ok(tern_output_append(ctx, &mark, file.out()));
        take_mark();
        EXPECT_EQ(mark.size, size);
        EXPECT_EQ(mark.checked_size, 1 << 20);
        EXPECT_EQ(checksum(), "b6d81b360a5672d80c27430f39153e2c"); // md5sum of 2^20 zeros
        put("lost");
        ok(tern_output_append(ctx, &mark, file.out()));
        put("x");
        EXPECT_EQ(fs::file_size(name), uintmax_t(size) + 1);
        file.out();
        mark.size++;
        expect_refusal(TERN_ERR_FORMAT, "changed");
    }
}

TEST_F(Append, ALockKeepsOthersOutUntilItsFileIsClosed)
{
    create("log");
    put("abc");
    take_mark();
    put("def");
    expect_refusal(TERN_ERR_IO, "in use by another run");
    tern_output *other = nullptr;
    EXPECT_EQ(tern_output_overwrite(ctx, name.c_str(), &other), TERN_ERR_IO);
    EXPECT_EQ(tern_output_open(ctx, name.c_str(), &other), TERN_ERR_IO);
    EXPECT_EQ(tern_output_check(ctx, name.c_str()), TERN_ERR_IO);
    EXPECT_EQ(contents(name), "abcdef");
    ok(tern_output_append(ctx, &mark, file.out()));
    expect_refusal(TERN_ERR_IO, "in use by another run");
}

TEST_F(Append, OverwritesWithoutABackup)
{
    for (const char *text : {"longer", "new"}) {
        ok(tern_output_overwrite(ctx, path("log").c_str(), file.out()));
        put(text);
        EXPECT_EQ(contents(path("log")), text);
    }
    EXPECT_EQ(tern_output_backup(file), nullptr);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Append, PassesOverADevice)
{
    ok(tern_output_open(ctx, "/dev/null", file.out()));
    put("abc");
    take_mark();
    EXPECT_EQ(mark.checked_size, -1);
    ok(tern_output_verify(ctx, &mark));
    ok(tern_output_append(ctx, &mark, file.out()));
}

TEST_F(Append, ComparesTheColumnsOfAnEnergyFile)
{
    tern_energy_label labels[3] = {{"Bond", "kJ/mol"}, {"Pressure", "bar"}, {"Volume", "nm^3"}};
    const tern_energy_value values[2] = {};
    const tern_energy_frame frame = {0, 0, 0.002, 1, 1, 2, values};
    name = create("run.edr");
    ok(tern_write_edr_header(file, 2, labels));
    ok(tern_edr_verify(ctx, name.c_str(), 2, labels));
    const std::string header = contents(name);
    ok(tern_write_edr_frame(file, &frame));
    ok(tern_edr_verify(ctx, name.c_str(), 2, labels));
    const auto refused = [&](size_t count, const char *words) {
        EXPECT_EQ(tern_edr_verify(ctx, name.c_str(), count, labels), TERN_ERR_FORMAT);
        EXPECT_TRUE(says(words));
    };
    refused(3, "has 2 columns, where this run has 3; use -noappend");
    store(name, header + std::string("\xc2\x12\xa0\x5f\x20\0\0\0", 8)); // -2e10 as a double
    refused(2, "double precision");
    labels[1].name = "Angle";
    refused(2, "\"Pressure\" in column 2, where this run has \"Angle\"");
    store(name, "some text");
    refused(2, "not an energy file");
}

} // namespace
