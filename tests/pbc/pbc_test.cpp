#include "support/module.h"

namespace
{

using namespace geometry;

// Any reduced box, often at the limit of skew, and often flat.
tern_triangular random_box(Random &r)
{
    const auto skew = [&](float edge) {
        return edge * (r.below(3) ? r.single(-0.5, 0.5) : r.below(2) - 0.5f);
    };
    const float xx = r.single(0.5, 4), yy = r.single(0.5, 4), zz = r.single(0.5, 4);
    return {xx, skew(xx), skew(xx), yy, skew(yy), zz};
}

// By brute force over the lattice; with `proper`, d itself does not count.
double shortest(Vec d, const tern_triangular &box, bool proper = false)
{
    double best = INFINITY;
    for (int z = -8; z <= 8; z++)
        for (int y = -8; y <= 8; y++)
            for (int x = -8; x <= 8; x++)
                if (x || y || z || !proper)
                    best = std::min(best, norm(d + Vec(x, y, z) * box));
    return best;
}

double least_width(const tern_triangular &box)
{
    const Vec a = Vec(1, 0, 0) * box, b = Vec(0, 1, 0) * box, c = Vec(0, 0, 1) * box;
    return dot(a, cross(b, c)) /
           std::max({norm(cross(a, b)), norm(cross(b, c)), norm(cross(c, a))});
}

// How far the atoms are from being images of those before.
double off_lattice(const Vecs &after, const Vecs &before, const tern_triangular &box)
{
    Vecs images = before;
    for (size_t i = 0; i < images.size(); i++)
        images[i] += lattice_part(after[i] - before[i], box);
    return distance(after, images);
}

// A few roundings of coordinates up to 32 nm.
constexpr double FAR_TOLERANCE = 3 * 8 * ULP;

class Pbc : public ModuleTest
{
};

TEST_P(Pbc, WrapsIntoTheRectangularCell)
{
    Random random(1);
    for (int trial = 0; trial < 30; trial++) {
        const tern_triangular box = random_box(random);
        Vecs before = random.vectors(1 + 17 * trial, 4);
        for (size_t i = 0; i < before.size();
             i += 2) // at the corners of images, where rounding decides
            before[i] = (lattice_part(before[i], box) + random.in_cube(-1e-6, 1e-6)).rounded();
        const Buffer<tern_vec3> x(ctx, narrow(before));
        ok(tern_pbc_wrap(Cell(ctx, &box), before.size(), x));
        const Vecs after = widen(x.read());
        EXPECT_LT(off_lattice(after, before, box), FAR_TOLERANCE);
        for (const Vec &p : after)
            ASSERT_TRUE(p.x >= 0 && p.x <= box.xx && p.y >= 0 && p.y <= box.yy && p.z >= 0 &&
                        p.z <= box.zz)
                << p.x << " " << p.y << " " << p.z;
    }
}

TEST_P(Pbc, WrappingKeepsInnerPositionsAndDoesNotHideNan)
{
    const Buffer<tern_vec3> x(ctx, Floats{{0.1f, 2.6f, 1.3f}, {NAN, 1, 1}});
    ok(tern_pbc_wrap(Cell(ctx, &BOXES[2]), 2, x));
    EXPECT_EQ(norm(Vec(x.read()[0]) - Vec(0.1f, 2.6f, 1.3f)), 0);
    EXPECT_TRUE(std::isnan(x.read()[1].x));
}

TEST_P(Pbc, MinimumImageMatchesBruteForce)
{
    Random random(2);
    int compared = 0;
    for (int trial = 0; trial < 40; trial++) {
        const tern_triangular box = trial < 3 ? BOXES[trial] : random_box(random);
        const Vecs before = random.vectors(67, 4);
        const Buffer<tern_vec3> d(ctx, narrow(before));
        ok(tern_pbc_minimum_image(Cell(ctx, &box), before.size(), d));
        const Vecs after = widen(d.read());
        EXPECT_LT(off_lattice(after, before, box), FAR_TOLERANCE);
        for (size_t i = 0; i < before.size(); i++) {
            const double expected = shortest(before[i] - lattice_part(before[i], box), box);
            if (expected >= least_width(box))
                continue;
            EXPECT_NEAR(norm(after[i]), expected, FAR_TOLERANCE);
            compared++;
        }
    }
    EXPECT_GT(compared, 1000);
}

TEST(Box, MaxCutoffIsHalfTheShortestLatticeVector)
{
    const tern_triangular flat = {4, 0, 2, 4, 2, 1}, long_and_thin = {2, 0, 0, 3, 0, 9000};
    EXPECT_EQ(tern_box_max_cutoff(&flat), 1);
    EXPECT_EQ(tern_box_max_cutoff(&long_and_thin), 1);
    Random random(3);
    for (int trial = 0; trial < 1000; trial++) {
        const tern_triangular box = trial < 3 ? BOXES[trial] : random_box(random);
        ASSERT_NEAR(tern_box_max_cutoff(&box), 0.5 * shortest({}, box, true), 2 * ULP) << trial;
    }
}

TEST_P(Pbc, ScalesEachBoxVector)
{
    const tern_triangular matrix = {1.1f, 0.02f, -0.03f, 0.9f, 0.05f, 1.04f};
    const Buffer<tern_triangular> resident(ctx, std::vector{matrix});
    const Cell pbc(ctx, &BOXES[0]);
    ok(tern_pbc_set_box(pbc, &BOXES[2]));
    ok(tern_pbc_scale(pbc, resident));
    tern_triangular box;
    ok(tern_pbc_get_box(pbc, &box));
    for (Vec edge : {Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1)})
        EXPECT_LT(norm(edge * box - edge * BOXES[2] * matrix), ULP);
    const Buffer<tern_vec3> d(ctx, narrow({Vec(5, -5, 5) * box}));
    ok(tern_pbc_minimum_image(pbc, 1, d));
    EXPECT_LT(norm(d.read()[0]), FAR_TOLERANCE);
}

TEST_P(Pbc, ReducesAShearedBox)
{
    const tern_triangular start = {4, 2, 2, 4, 2, 4}, shear = {1, 0.25f, 0, 1, 0.125f, 1};
    const Cell pbc(ctx, &start);
    tern_triangular box;
    ok(tern_pbc_reduce(pbc));
    ok(tern_pbc_get_box(pbc, &box));
    EXPECT_TRUE(box.yx == 2 && box.zx == 2 && box.zy == 2);
    const Buffer<tern_triangular> matrix(ctx, std::vector{shear});
    ok(tern_pbc_scale(pbc, matrix)); // rows (3, 4, 0) and (2.5, 2.5, 4)
    ok(tern_pbc_reduce(pbc));
    ok(tern_pbc_get_box(pbc, &box));
    EXPECT_TRUE(box.yx == -1 && box.zx == -0.5f && box.zy == -1.5f);
    const tern_triangular unreduced = {4, 2.5f, 0, 4, 0, 4};
    ok(tern_pbc_set_box(pbc, &unreduced));
    ok(tern_pbc_get_box(pbc, &box));
    EXPECT_EQ(box.yx, -1.5f);
}

TEST_P(Pbc, KeepsItsShapeThroughManyScalings)
{
    const float factor = 1.0000002f;
    const Buffer<tern_triangular> resident(
        ctx, std::vector<tern_triangular>{{factor, 0, 0, factor, 0, factor}});
    const Cell pbc(ctx, &BOXES[2]);
    repeat(1000, true, [&] { return tern_pbc_scale(pbc, resident); });
    tern_triangular box;
    ok(tern_pbc_get_box(pbc, &box));
    const Vec diagonal(1, 1, 1);
    EXPECT_LT(norm(diagonal * box - std::pow(factor, 1000) * (diagonal * BOXES[2])), 2 * ULP);
}

TEST_P(Pbc, RejectsBadBoxesAndKeepsTheOldOne)
{
    const Cell pbc(ctx, &BOXES[0]);
    for (tern_triangular box :
         {tern_triangular{0, 0, 0, 1, 0, 1}, {1, 0, 0, NAN, 0, 1}, {1, 0, 0, 1, 0, 2e4f}})
        EXPECT_TRUE(rejected(tern_pbc_set_box(pbc, &box), "diagonal"));
    for (tern_triangular box :
         {tern_triangular{1, 0.76f, 0, 9, 0, 9}, {1, 0, NAN, 9, 0, 9}, {9, 0, 0, 1, -0.76f, 9}})
        EXPECT_TRUE(rejected(tern_pbc_set_box(pbc, &box), "too skewed"));
    EXPECT_TRUE(rejected(tern_pbc_set_box(pbc, nullptr), "NULL"));
    EXPECT_TRUE(rejected(tern_pbc_scale(pbc, nullptr), "NULL"));
    EXPECT_TRUE(rejected(tern_pbc_wrap(pbc, 1, nullptr), "NULL"));
    EXPECT_EQ(tern_pbc_minimum_image(pbc, 0, nullptr), TERN_OK);
    tern_triangular box;
    ok(tern_pbc_get_box(pbc, &box));
    EXPECT_TRUE(same_bits(std::vector{box}, std::vector{BOXES[0]}));
}

TEST_P(Pbc, MakesMoleculesWholeAroundTheirFirstAtom)
{
    for (const tern_triangular &box : BOXES) {
        // Interleaved trees and rings, lone atoms, and chains that are longer than the box.
        Random random(4);
        const int count = 301, atoms = count * 30;
        Vecs whole(atoms);
        std::vector<int32_t> bonds;
        for (int i = 0; i < atoms; i++) {
            const int kind = i % count % 3, rank = i / count;
            const int parent = i - count * (kind == 0 || rank == 0 ? 1 : 1 + random.below(rank));
            if (rank == 0 || kind == 2) {
                whole[i] = random.site(box);
                whole[i] += wrapping({whole[i]}, &box)[0];
                continue;
            }
            whole[i] = whole[parent] + 0.2 * (kind == 0 ? unit(Vec(1, -1, 1)) : random.direction());
            bonds.insert(bonds.begin(), {i % 2 ? i : parent, i % 2 ? parent : i});
            if (kind == 1 && rank == 2)
                bonds.insert(bonds.end(), {i, i - count, i, i - 2 * count});
        }
        const Buffer<tern_vec3> x(ctx, narrow(add(whole, wrapping(whole, &box))));
        Owned<tern_molecules> molecules(tern_molecules_destroy);
        ok(tern_molecules_create(ctx, atoms, bonds.size() / 2, bonds.data(), molecules.out()));
        ok(tern_molecules_make_whole(molecules, Cell(ctx, &box), x));
        EXPECT_LT(distance(x.read(), whole), 6 * ULP); // three roundings below 8 nm
    }
}

TEST_P(Pbc, MoleculesRejectBadArguments)
{
    Owned<tern_molecules> molecules(tern_molecules_destroy);
    const int32_t bonds[] = {0, 1, 1, 2};
    EXPECT_TRUE(
        rejected(tern_molecules_create(ctx, 2, 2, bonds, molecules.out()), "bond 1 names atom 2"));
    EXPECT_TRUE(rejected(tern_molecules_create(ctx, 2, 1, nullptr, molecules.out()), "NULL"));
    ok(tern_molecules_create(ctx, 2, 0, nullptr, molecules.out()));
    EXPECT_TRUE(rejected(tern_molecules_make_whole(molecules, nullptr, nullptr), "NULL"));
}

ON_BOTH_BACKENDS(Pbc);

} // namespace
