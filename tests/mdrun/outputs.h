// A scratch folder, and readers for the files that a run leaves in it.
#ifndef TERN_TESTS_MDRUN_OUTPUTS_H
#define TERN_TESTS_MDRUN_OUTPUTS_H

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <tern/core.h>

#include "support/contents.h"

class Folder
{
public:
    Folder()
    {
        path = std::filesystem::temp_directory_path() / "tern-XXXXXX";
        if (!mkdtemp(path.data()))
            throw std::runtime_error("cannot create " + path);
    }
    Folder(const Folder &) = delete;
    Folder &operator=(const Folder &) = delete;
    ~Folder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    std::string operator/(const std::string &name) const
    {
        return path + "/" + name;
    }
    std::set<std::string> names() const
    {
        std::set<std::string> found;
        for (const auto &entry : std::filesystem::directory_iterator(path))
            found.insert(entry.path().filename());
        return found;
    }

    std::string path;
};

inline bool contains(const std::string &text, const std::string &words)
{
    return text.find(words) != std::string::npos;
}

class XdrReader
{
public:
    explicit XdrReader(const std::string &path) : bytes(contents(path)) {}
    bool more() const
    {
        return at < bytes.size();
    }
    void skip(size_t words)
    {
        at += 4 * words;
    }
    template <typename T>
    T next()
    {
        char reversed[sizeof(T)];
        for (size_t i = sizeof(T); i-- > 0;)
            reversed[i] = bytes.at(at++);
        T value;
        std::memcpy(&value, reversed, sizeof value);
        return value;
    }
    std::string text()
    {
        const size_t length = next<uint32_t>();
        std::string value = bytes.substr(at, length);
        skip((length + 3) / 4);
        return value;
    }
    std::vector<tern_vec3> vectors(int32_t size)
    {
        std::vector<tern_vec3> values(size / sizeof(tern_vec3));
        for (tern_vec3 &v : values)
            v = {next<float>(), next<float>(), next<float>()};
        return values;
    }

private:
    std::string bytes;
    size_t at = 0;
};

struct TrrFrame {
    int32_t step;
    float time;
    std::vector<tern_vec3> box, x, v, f;
};

inline std::vector<TrrFrame> read_trr(const std::string &path)
{
    std::vector<TrrFrame> frames;
    for (XdrReader file(path); file.more();) {
        file.skip(2);
        file.text();
        std::array<int32_t, 13> header;
        for (int32_t &value : header)
            value = file.next<int32_t>();
        const float time = file.next<float>();
        file.skip(1);
        frames.push_back({header[11], time, file.vectors(header[2]), file.vectors(header[7]),
                          file.vectors(header[8]), file.vectors(header[9])});
    }
    return frames;
}

struct EdrFrame {
    int64_t step, sample_count;
    std::map<std::string, double> value, squares, sum;
};

inline std::vector<EdrFrame> read_edr(const std::string &path)
{
    XdrReader file(path);
    file.skip(2);
    std::vector<std::string> names(file.next<uint32_t>());
    for (std::string &name : names) {
        name = file.text();
        file.text();
    }
    std::vector<EdrFrame> frames;
    while (file.more()) {
        file.skip(5);
        EdrFrame frame = {file.next<int64_t>(), file.next<int32_t>(), {}, {}, {}};
        file.skip(10);
        for (const std::string &name : names) {
            frame.value[name] = file.next<float>();
            if (frame.sample_count > 0) {
                frame.squares[name] = file.next<float>();
                frame.sum[name] = file.next<float>();
            }
        }
        frames.push_back(frame);
    }
    return frames;
}

// The numbers in a text file, without its comments.
inline std::vector<std::vector<double>> read_rows(const std::string &path)
{
    std::vector<std::vector<double>> rows;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        std::istringstream words(line);
        if (line[0] != '#')
            rows.emplace_back(std::istream_iterator<double>(words),
                              std::istream_iterator<double>());
    }
    return rows;
}

template <typename Frame>
std::vector<int64_t> steps_of(const std::vector<Frame> &frames)
{
    std::vector<int64_t> steps;
    steps.reserve(frames.size());
    for (const Frame &frame : frames)
        steps.push_back(frame.step);
    return steps;
}

#endif
