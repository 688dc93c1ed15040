// Round trips through a decoder that shares no code with the writer.
#include <array>
#include <cmath>
#include <random>

#include <tern/trajectory.h>

#include "fileio/files.h"

namespace
{

using Point = std::array<int64_t, 3>;
using Positions = std::vector<tern_vec3>;
using Wide = unsigned __int128;

const tern_triangular box = {4, 0.5f, 1, 5, -1.5f, 6};

int bits_for(Wide value)
{
    return value == 0 ? 0 : 1 + bits_for(value / 2);
}

// The format's table is floor(2^(width/3)), but for three entries.
int64_t span_of(int width)
{
    EXPECT_GE(width, 9);
    EXPECT_LE(width, 72);
    if (width == 37)
        return 5060;
    return int64_t(std::exp2(width / 3.0) + 1e-6) - (width == 57 || width == 69);
}

class Bits
{
public:
    explicit Bits(std::string bytes) : bytes_(std::move(bytes)) {}
    size_t unread_bytes() const
    {
        return bytes_.size() - (at_ + 7) / 8;
    }
    int64_t take(int count)
    {
        int64_t value = 0;
        for (; count > 0; count--, at_++)
            value = 2 * value + (uint8_t(bytes_.at(at_ / 8)) >> (7 - at_ % 8) & 1);
        return value;
    }
    // Three digits in mixed radix, stored with the lowest byte first.
    Point take_digits(int count, const Point &radix)
    {
        Wide number = 0;
        for (int shift = 0; shift < count; shift += 8)
            number |= Wide(take(std::min(8, count - shift))) << shift;
        return {int64_t(number / radix[2] / radix[1]), int64_t(number / radix[2] % radix[1]),
                int64_t(number % radix[2])};
    }

private:
    std::string bytes_;
    size_t at_ = 0;
};

std::vector<Point> decode(Xdr &in, size_t count)
{
    const std::vector<int32_t> bounds = in.integers(6);
    Point extent;
    for (int k = 0; k < 3; k++)
        extent[k] = int64_t(bounds[3 + k]) - bounds[k] + 1;
    int width = in.integer(), hops = 0;
    Bits bits(in.text());
    std::vector<Point> points;
    while (points.size() < count) {
        Point p;
        if ((extent[0] | extent[1] | extent[2]) >> 24)
            p = {bits.take(bits_for(extent[0])), bits.take(bits_for(extent[1])),
                 bits.take(bits_for(extent[2]))};
        else
            p = bits.take_digits(bits_for(Wide(extent[0]) * extent[1] * extent[2]), extent);
        for (int k = 0; k < 3; k++)
            p[k] += bounds[k];
        points.push_back(p);
        int change = 0;
        if (bits.take(1)) {
            const int code = int(bits.take(5));
            hops = code / 3, change = code % 3 - 1;
        }
        const int64_t span = span_of(width);
        for (int hop = 0; hop < hops; hop++) {
            const Point step = bits.take_digits(width, {span, span, span});
            for (int k = 0; k < 3; k++)
                p[k] += step[k] - span / 2;
            points.insert(points.end() - (hop == 0), p);
        }
        width += change;
    }
    EXPECT_EQ(bits.unread_bytes(), 0u);
    return points;
}

// Uniform in -1 to 1, and the same with every standard library.
float uniform(std::mt19937 &random)
{
    return float(random() / 2147483648.0 - 1);
}

// Random walks of `length` atoms that start anywhere within `size` of the origin.
Positions walks(std::mt19937 &random, size_t count, size_t length, float size, float step)
{
    Positions x(count);
    for (size_t i = 0; i < count; i++) {
        const tern_vec3 from = i % length ? x[i - 1] : tern_vec3{0, 0, 0};
        const float scale = i % length ? step : size;
        x[i] = {from.x + scale * uniform(random), from.y + scale * uniform(random),
                from.z + scale * uniform(random)};
    }
    return x;
}

class Xtc : public FileTest
{
protected:
    tern_status write(const Positions &x, float precision, int64_t step = 12)
    {
        const tern_frame frame = {step, 0.25, box, x.size(), x.data(), nullptr, nullptr, 0};
        return tern_write_xtc(file, &frame, precision);
    }
    static void expect_header(Xdr &in, size_t count, int32_t step = 12)
    {
        EXPECT_EQ(in.integers(3), (std::vector<int32_t>{1995, int32_t(count), step}));
        EXPECT_EQ(in.singles(10), (std::vector<float>{0.25f, 4, 0, 0, 0.5f, 5, 0, 1, -1.5f, 6}));
        EXPECT_EQ(in.integer(), int32_t(count));
    }
    static void expect_frame(Xdr &in, const Positions &x, float precision)
    {
        expect_header(in, x.size());
        EXPECT_EQ(in.single(), precision);
        const std::vector<Point> points = decode(in, x.size());
        ASSERT_EQ(points.size(), x.size());
        const auto nearest = [&](double value) { return int64_t(std::round(value * precision)); };
        for (size_t i = 0; i < x.size(); i++)
            ASSERT_EQ(points[i], (Point{nearest(x[i].x), nearest(x[i].y), nearest(x[i].z)})) << i;
    }
    void expect_read_back(const std::string &name, const Positions &x, float precision)
    {
        Owned<tern_trajectory> trajectory(tern_trajectory_close);
        const tern_frame *frame = nullptr;
        ok(tern_trajectory_open(ctx, name.c_str(), trajectory.out()));
        ok(tern_trajectory_next(trajectory, &frame));
        ASSERT_EQ(frame->atom_count, x.size());
        const auto kept = [&](double value) {
            return float(std::round(value * precision)) * (1 / precision);
        };
        for (size_t i = 0; i < x.size(); i++)
            ASSERT_EQ((std::array{frame->x[i].x, frame->x[i].y, frame->x[i].z}),
                      (std::array{kept(x[i].x), kept(x[i].y), kept(x[i].z)}))
                << i;
    }
    // Returns the bits per atom.
    double round_trip(const Positions &x, float precision)
    {
        const std::string name = create("out.xtc");
        ok(write(x, precision));
        const std::string bytes = contents(name);
        Xdr in(bytes);
        expect_frame(in, x, precision);
        EXPECT_TRUE(in.done());
        expect_read_back(name, x, precision);
        return 8.0 * double(bytes.size()) / double(x.size());
    }
};

TEST_F(Xtc, LeavesUpToNineAtomsUncompressed)
{
    std::mt19937 random(1);
    const Positions x = walks(random, 9, 1, 3, 0);
    const std::string name = create("out.xtc");
    ok(write(x, 1000, (int64_t(1) << 32) + 5));
    Xdr in(contents(name));
    expect_header(in, 9, 5);
    for (const tern_vec3 &p : x)
        EXPECT_EQ(in.singles(3), (std::vector<float>{p.x, p.y, p.z}));
    EXPECT_TRUE(in.done());
}

TEST_F(Xtc, KeepsRandomSystemsAtEveryScale)
{
    std::mt19937 random(2);
    for (int trial = 0; trial < 600 && !HasFailure(); trial++) {
        SCOPED_TRACE(trial);
        const float precision = std::pow(10.0f, float(trial % 6));
        const float size = std::exp2(14 + 14 * uniform(random)) / precision;
        // Stretches with different step lengths make the width of hops change.
        Positions x;
        for (int part = 0; part <= trial % 3; part++) {
            const float step = size * std::exp2(-11 + 6 * uniform(random));
            const size_t count = 10 + random() % 700, length = 1 + random() % 25;
            const Positions more = walks(random, count, length, size, step);
            x.insert(x.end(), more.begin(), more.end());
        }
        round_trip(x, precision);
    }
}

TEST_F(Xtc, KeepsDegenerateAndExtremeSystems)
{
    round_trip(Positions(10, {0, 0, 0}), 1000);
    round_trip(Positions(1000, {-1, 2, 3}), 1000);
    // Around the extent at which coordinates stop sharing one number, and at the limit.
    for (float far : {8388607.0f, 16777214.0f, 16777215.0f, 16777216.0f, 536870880.0f}) {
        Positions x(11, {0, 0, 0});
        x[3] = x[10] = {far, far, far};
        round_trip(x, 1);
        for (size_t i = 0; i < x.size(); i += 2)
            x[i] = {-far, -far, -far};
        round_trip(x, 1);
    }
}

TEST_F(Xtc, CompressesWater)
{
    std::mt19937 random(3);
    Positions x = walks(random, 3000, 1, 3, 0);
    for (size_t i = 0; i < x.size(); i++) {
        const tern_vec3 o = x[i - i % 3], d = x[i];
        const float scale = 0.1f / std::sqrt(d.x * d.x + d.y * d.y + d.z * d.z);
        if (i % 3 != 0)
            x[i] = {o.x + scale * d.x, o.y + scale * d.y, o.z + scale * d.z};
    }
    // At best a molecule takes 38 bits for one atom, 23 for each other and a flag: 28.3 an atom.
    EXPECT_LT(round_trip(x, 1000), 29.5);
}

TEST_F(Xtc, RejectsABadFrameAndCarriesOn)
{
    std::mt19937 random(4);
    const Positions first = walks(random, 20, 3, 2, 0.1f), second = walks(random, 90, 3, 2, 0.1f);
    const std::string name = create("out.xtc");
    ok(write(first, 1000));
    for (float bad : {NAN, INFINITY, -6e5f}) {
        for (size_t count : {5, 50}) {
            Positions x(count, {0, 0, 0});
            x[3].y = bad;
            EXPECT_EQ(write(x, 1000), TERN_ERR_UNSTABLE);
            EXPECT_TRUE(says("atom 4 "));
            EXPECT_TRUE(says(name));
        }
    }
    for (float precision : {0.0f, -1.0f, NAN, INFINITY})
        EXPECT_EQ(write(first, precision), TERN_ERR_ARGUMENT);
    EXPECT_EQ(write({}, 1000), TERN_ERR_ARGUMENT);
    ok(write(second, 100));
    Xdr in(contents(name));
    expect_frame(in, first, 1000);
    expect_frame(in, second, 100);
    EXPECT_TRUE(in.done());
}

} // namespace
