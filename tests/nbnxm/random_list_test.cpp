// Lists of random arrangements in random cells, against brute force.
#include "nbnxm/brute_force.h"
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

enum Arrangement { FLUID, SLAB, DROPLET, VACUUM, ONE_ATOM, BOUNDARIES, FAR_OUTSIDE, ARRANGEMENTS };

// Each tilt is none, the greatest that is allowed, or anything between.
tern_triangular random_cell(Random &random)
{
    const auto edge = [&] { return float(random.uniform(2.0, random.below(4) ? 4.0 : 12.0)); };
    const auto tilt = [&](float length) {
        const double shares[] = {0, -0.5, 0.5, random.uniform(-0.5, 0.5),
                                 random.uniform(-0.5, 0.5)};
        return float(shares[random.below(5)] * length);
    };
    const float x = edge(), y = edge(), z = edge();
    return {x, tilt(x), tilt(x), y, tilt(y), z};
}

System arranged(Arrangement kind, Random &random)
{
    System s(random_cell(random));
    const int count = kind == ONE_ATOM ? 1 : 2 + random.below(kind == VACUUM ? 10 : 400);
    const int axis = random.below(3);
    const Vector centre = random.below(2) ? Vector{} : random.vector(0, 1);
    for (int i = 0; i < count; i++) {
        Vector fraction = random.vector(0, 1), offset{};
        if (kind == SLAB)
            fraction[axis] = centre[axis] + random.uniform(-0.05, 0.05);
        if (kind == DROPLET)
            fraction = centre,
            offset = {random.normal() / 3, random.normal() / 3, random.normal() / 3};
        for (int k = 0; kind == BOUNDARIES && k < 3; k++)
            if (random.below(2))
                fraction[k] = random.below(3) / 2.0, offset[k] = 1e-7 * (random.below(3) - 1);
        s.add(moved(narrow(times(fraction, s.box)), offset), 1);
    }
    if (kind == FAR_OUTSIDE)
        s.unwrap(random, 100);
    for (int k = random.below(count); count > 1 && k > 0; k--)
        s.exclude(k, random.below(k));
    return s;
}

using RandomLists = PairTest;

// A list is made for one box and searched again in others, as under a barostat.
TEST_P(RandomLists, HoldEveryPairWhileTheBoxShrinksOrGrows)
{
    for (uint32_t seed = 0; seed < 12 * ARRANGEMENTS; seed++) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const System start = arranged(Arrangement(seed % ARRANGEMENTS), random);
        const double inner = random.uniform(0.3, 0.6), outer = inner + random.uniform(0, 0.09);
        Engine engine(ctx, start, list_options(TERN_COULOMB_CUTOFF, 0.3, inner, outer));
        expect_complete(engine, start, inner);
        for (const tern_triangular &matrix : {cube(0.7f), cube(1.3f), brick(1.3f, 1.3f, 0.7f)}) {
            System s = start;
            s.deform(matrix);
            engine.search(s);
            expect_complete(engine, s, inner);
        }
    }
}

// A pair that is listed twice, or at the wrong image, changes the energy.
TEST_P(RandomLists, CountEachPairOnce)
{
    for (uint32_t seed = 100; seed < 100 + 4 * ARRANGEMENTS; seed++) {
        SCOPED_TRACE(seed);
        Random random(seed);
        System s = arranged(Arrangement(seed % ARRANGEMENTS), random);
        s.exclusions.clear();
        // Atoms that nearly meet would outweigh the rest.
        for (const auto &[a, b] : pairs_within(s, 0.1))
            s.exclude(a, b);
        const tern_nbnxm_options options =
            list_options(TERN_COULOMB_REACTION_FIELD, 0.6, 0.65, 0.69);
        Engine engine(ctx, s, options);
        s.deform(cube(seed % 2 ? 1.3f : 0.7f));
        engine.search(s);
        Reference(s, options.model).expect(engine.compute());
    }
}

ON_BOTH_BACKENDS(RandomLists);

} // namespace
