// A context and a temporary folder for each test, and a reader of big-endian bytes.
#ifndef TERN_TESTS_FILEIO_FILES_H
#define TERN_TESTS_FILEIO_FILES_H

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include <tern/fileio.h>

#include "support/backend.h"
#include "support/contents.h"

inline std::string fixture(const std::string &name)
{
    return "tests/fileio/data/" + name;
}

// Makes a new file, as some file systems wait for the disk when one is cut short and rewritten.
inline void store(const std::string &path, const std::string &bytes)
{
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
}

// Changes a few bytes, often to values that make counts extreme.
inline std::string corrupted(std::string bytes, std::mt19937 &random)
{
    for (size_t left = 1 + random() % 3; left > 0; left--) {
        const char choices[] = {0, 1, 0x7f, char(0xff), char(random()), char(random())};
        const size_t at = random() % bytes.size();
        bytes[at] = choices[random() % sizeof choices];
    }
    return bytes;
}

class FileTest : public testing::Test
{
protected:
    void SetUp() override
    {
        const tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        ASSERT_EQ(tern_context_create(&options, ctx.out()), TERN_OK);
        std::string name = testing::TempDir() + "tern-XXXXXX";
        ASSERT_NE(mkdtemp(name.data()), nullptr);
        folder = name;
    }
    void TearDown() override
    {
        file.out();
        if (!folder.empty())
            std::filesystem::remove_all(folder);
    }
    void ok(tern_status status) const
    {
        check(ctx, status);
    }
    std::string message() const
    {
        return tern_context_message(ctx);
    }
    testing::AssertionResult says(const std::string &words) const
    {
        if (message().find(words) != std::string::npos)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << '"' << message() << "\" lacks \"" << words << '"';
    }
    std::string path(const std::string &name) const
    {
        return folder + "/" + name;
    }
    // Opens `file` afresh and returns its path.
    std::string create(const std::string &name)
    {
        std::filesystem::remove(path(name));
        ok(tern_output_open(ctx, path(name).c_str(), file.out()));
        return path(name);
    }

    Owned<tern_context> ctx{tern_context_destroy};
    Owned<tern_output> file{[](tern_output *f) { (void)tern_output_close(f); }};
    std::string folder;
};

class Xdr
{
public:
    explicit Xdr(std::string bytes) : bytes_(std::move(bytes)) {}
    bool done() const
    {
        return at_ == bytes_.size();
    }
    int32_t integer()
    {
        return next<int32_t, uint32_t>();
    }
    int64_t hyper()
    {
        return next<int64_t, uint64_t>();
    }
    float single()
    {
        return next<float, uint32_t>();
    }
    double wide()
    {
        return next<double, uint64_t>();
    }
    std::vector<int32_t> integers(size_t count)
    {
        std::vector<int32_t> values(count);
        for (auto &value : values)
            value = integer();
        return values;
    }
    std::vector<float> singles(size_t count)
    {
        std::vector<float> values(count);
        for (auto &value : values)
            value = single();
        return values;
    }
    // A length, the bytes and zeros up to a whole word.
    std::string text()
    {
        const size_t length = size_t(integer());
        std::string result = bytes_.substr(at_, length);
        for (at_ += length; at_ % 4 != 0; at_++)
            EXPECT_EQ(bytes_.at(at_), 0);
        return result;
    }

private:
    template <typename T, typename Bits>
    T next()
    {
        Bits bits = 0;
        for (size_t i = 0; i < sizeof bits; i++)
            bits = bits << 8 | uint8_t(bytes_.at(at_++));
        T value;
        std::memcpy(&value, &bits, sizeof value);
        return value;
    }

    std::string bytes_;
    size_t at_ = 0;
};

#endif
