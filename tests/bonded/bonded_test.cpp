#include <map>
#include <numeric>

#include <tern/bonded.h>

#include "bonded/reference.h"
#include "support/module.h"

namespace
{

using namespace geometry;

struct List {
    std::vector<int32_t> atoms;
    std::vector<float> parameters;
};

struct Result {
    Vecs f;
    tern_energies energies = {};
};

std::vector<float> random_rare_parameters(tern_term term, Random &r)
{
    const auto small = [&] { return r.single(-5, 5); };
    const auto length = [&] { return r.single(0.1, 0.2); };
    switch (term) {
    case TERN_TERM_MORSE:
        return {length(), r.single(50, 100), r.single(3, 6)};
    case TERN_TERM_CUBIC_BOND:
        return {length(), r.single(3e3, 6e3), small()};
    case TERN_TERM_FENE:
        return {r.single(0.22, 0.4), r.single(500, 1000)};
    case TERN_TERM_BOND_RESTRAINT:
        return {r.single(0.13, 0.14), r.single(0.14, 0.155), r.single(0.16, 0.17), 2e4f};
    case TERN_TERM_RESTRICTED_ANGLE:
        return {r.single(1.5, PI), r.single(2, 5)};
    case TERN_TERM_LINEAR_ANGLE:
        return {r.single(0.2, 0.8), r.single(2e3, 4e3)};
    case TERN_TERM_BOND_BOND:
        return {length(), length(), r.single(-1e4, 1e4)};
    case TERN_TERM_BOND_ANGLE:
        return {length(), length(), r.single(0.2, 0.3), r.single(-4e3, 4e3)};
    case TERN_TERM_QUARTIC_ANGLE:
        return {r.single(1.5, 2), small(), small(), small(), small(), small()};
    case TERN_TERM_RESTRICTED_DIHEDRAL:
        return {r.single(-PI, PI), r.single(1, 2)};
    case TERN_TERM_BENDING_TORSION:
        return {r.single(1, 2), small(), small(), small(), small(), small()};
    case TERN_TERM_DIHEDRAL_RESTRAINT:
        return {r.single(-PI, PI), r.single(0, 1), r.single(5, 10)};
    default:
        return {r.single(-PI, PI), small(), float(r.below(4))};
    }
}

std::vector<float> random_parameters(tern_term term, Random &r)
{
    switch (term) {
    case TERN_TERM_CONNECTION:
        return {};
    case TERN_TERM_BOND:
    case TERN_TERM_SPRING:
        return {r.single(0.1, 0.2), r.single(1e4, 2e4)};
    case TERN_TERM_GROMOS_BOND:
        return {r.single(0.01, 0.04), r.single(2e5, 4e5)};
    case TERN_TERM_PAIR_14:
    case TERN_TERM_LISTED_PAIR:
        return {r.single(1e-5, 1e-4), r.single(1e-11, 1e-10), r.single(-5, 5)};
    case TERN_TERM_ANGLE:
        return {r.single(1.5, PI), r.single(30, 60)};
    case TERN_TERM_GROMOS_ANGLE:
        return {r.single(-1, 0), r.single(30, 60)};
    case TERN_TERM_UREY_BRADLEY:
        return {r.single(1.5, PI), r.single(30, 60), r.single(0.2, 0.3), r.single(2e3, 4e3)};
    case TERN_TERM_RYCKAERT_BELLEMANS:
        return {r.single(-5, 5), r.single(-5, 5), r.single(-5, 5),
                r.single(-5, 5), r.single(-5, 5), r.single(-5, 5)};
    case TERN_TERM_FOURIER:
        return {r.single(-5, 5), r.single(-5, 5), r.single(-5, 5), r.single(-5, 5)};
    case TERN_TERM_IMPROPER:
        return {r.single(-PI, PI), r.single(5, 10)};
    case TERN_TERM_CMAP:
        return {float(r.below(2))};
    case TERN_TERM_PROPER:
    case TERN_TERM_PERIODIC_IMPROPER:
        return {r.single(-PI, PI), r.single(-5, 5), float(r.below(10) - 3)};
    default:
        return random_rare_parameters(term, r);
    }
}

// Whole chains of atoms, with lists of entries along them.
struct Chains {
    Random random;
    tern_triangular box;
    Vecs x;
    std::map<tern_term, List> lists;

    Chains(uint64_t seed, const tern_triangular &cell) : random(seed), box(cell) {}

    void add_entry(tern_term term, int first, const std::vector<float> &parameters)
    {
        List &list = lists[term];
        for (int k = 0; k < tern_term_describe(term)->atom_count; k++)
            list.atoms.push_back(first + k);
        list.parameters.insert(list.parameters.end(), parameters.begin(), parameters.end());
    }
    // Adds a chain of six atoms with each of the terms at every place along it.
    void add_chain(const std::vector<tern_term> &terms)
    {
        const int first = int(x.size());
        Vec along = random.direction();
        x.push_back(random.site(box));
        for (int k = 1; k < 6; k++) {
            along = random.at_angle(along, random.uniform(0.7, 2.0));
            x.push_back(x.back() + random.uniform(0.12, 0.18) * along);
        }
        for (tern_term term : terms)
            for (int k = 0; k + tern_term_describe(term)->atom_count <= 6; k++)
                if (!is_near_barrier(term, first + k))
                    add_entry(term, first + k, random_parameters(term, random));
    }
    // A restricted dihedral is infinite at 0 and 180 degrees.
    bool is_near_barrier(tern_term term, int first) const
    {
        return term == TERN_TERM_RESTRICTED_DIHEDRAL &&
               std::abs(std::sin(reference::dihedral(&x[first]))) < 0.6;
    }
    // Energies by the formulas; forces and virial by finite differences of them.
    Result expected() const
    {
        Result r = {Vecs(x.size())};
        for (const auto &[term, list] : lists) {
            const tern_term_info &info = *tern_term_describe(term);
            for (size_t i = 0; i < list.atoms.size() / info.atom_count; i++)
                add_expected(r, term, list.atoms[i * info.atom_count],
                             list.parameters.data() + i * info.parameter_count);
        }
        return r;
    }
    void add_expected(Result &r, tern_term term, int first, const float *p) const
    {
        const int arity = tern_term_describe(term)->atom_count;
        const auto energy_after = [&](auto move) {
            Vec y[5];
            for (int k = 0; k < arity; k++)
                y[k] = move(k, x[first + k] - x[first]);
            return reference::energy(term, y, p);
        };
        const bool listed = term == TERN_TERM_LISTED_PAIR;
        const double coulomb =
            listed || term == TERN_TERM_PAIR_14 ? p[2] / norm(x[first + 1] - x[first]) : 0;
        r.energies.terms[listed ? TERN_TERM_LJ : term] +=
            reference::energy(term, &x[first], p) - coulomb;
        r.energies.terms[listed ? TERN_TERM_COULOMB : TERN_TERM_COULOMB_14] += coulomb;
        for (int i = 0; i < 3 * arity; i++)
            r.f[first + i / 3][i % 3] -= slope([&](double h) {
                return energy_after(
                    [&](int k, Vec y) { return y[i % 3] += k == i / 3 ? h : 0, y; });
            });
        for (int c = 0; c < TERN_COMPONENTS; c++)
            r.energies.virial[c] +=
                0.5 * slope([&](double h) {
                    return energy_after([&](int, Vec y) { return strained(y, c, h); });
                });
    }
};

std::vector<tern_term> chain_terms()
{
    std::vector<tern_term> terms;
    for (int term = 0; term < TERN_TERM_COUNT; term++)
        if (tern_term_describe(tern_term(term))->atom_count > 1)
            terms.push_back(tern_term(term));
    return terms;
}

Chains random_chains(int count, const tern_triangular &box, const std::vector<tern_term> &terms)
{
    Chains c(uint64_t(count + 1000 * terms[0]), box);
    for (int i = 0; i < count; i++)
        c.add_chain(terms);
    return c;
}

// The module on a workspace that holds the chains, wrapped into the cell.
struct Module {
    tern_context *ctx;
    Cell pbc;
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_bonded> bonded{tern_bonded_destroy};
    Buffer<tern_vec3> x, f;
    tern_cmap cmap = {2, reference::Maps::SIZE, reference::maps().nodes.data()};
    std::vector<tern_bonded_list> lists;

    Module(tern_context *context, Chains &c, const tern_groups *groups = nullptr)
        : ctx(context), pbc(ctx, &c.box), x(ctx, shifted(c.x, wrapping(c.x, &c.box))),
          f(ctx, c.x.size())
    {
        check(ctx, tern_workspace_create(pbc, c.x.size(), nullptr, workspace.out()));
        if (groups)
            check(ctx, tern_workspace_set_groups(workspace, groups));
        check(ctx, tern_workspace_set_positions(workspace, x));
        for (const auto &[term, list] : c.lists)
            lists.push_back({term, list.atoms.size() / tern_term_describe(term)->atom_count,
                             list.atoms.data(), list.parameters.data()});
        check(ctx, create());
    }
    tern_status create()
    {
        return tern_bonded_create(workspace, lists.size(), lists.data(), &cmap, bonded.out());
    }
    Result take()
    {
        check(ctx, tern_workspace_take_forces(workspace, f));
        Result r = {widen(f.read())};
        check(ctx, tern_workspace_take_energies(workspace, &r.energies));
        return r;
    }
    Result compute(uint32_t flags = TERN_COMPUTE_ENERGY)
    {
        check(ctx, tern_bonded_compute(bonded, flags));
        return take();
    }
};

Tensor virial_of(const Result &r)
{
    Tensor virial;
    std::copy_n(r.energies.virial, TERN_COMPONENTS, virial.begin());
    return virial;
}

class Bonded : public ModuleTest
{
protected:
    // A link across the boundary is off by up to 2 ULP. The parameters make forces of a few hundred
    // kJ/(mol nm) with curvatures up to 5e4, and errors in sums add up as a random walk.
    void expect_match(Chains c)
    {
        const Result got = Module(ctx, c).compute(), expected = c.expected();
        const double terms = std::sqrt(double(c.lists.size())),
                     atoms = std::sqrt(double(c.x.size()));
        EXPECT_LT(distance(got.f, expected.f), 2 * ULP * 5e4 * terms);
        EXPECT_LT(distance(got.energies.virial, virial_of(expected)),
                  2 * ULP * 1e3 * atoms * terms);
        for (int term = 0; term < TERN_TERM_CAPACITY; term++)
            EXPECT_NEAR(got.energies.terms[term], expected.energies.terms[term],
                        2 * ULP * 500 * atoms)
                << "term " << term;
    }
    Result single(tern_term term, const Vecs &x, const std::vector<float> &parameters)
    {
        Chains c(0, BOXES[0]);
        c.x = x;
        c.add_entry(term, 0, parameters);
        return Module(ctx, c).compute();
    }
};

TEST_P(Bonded, EachKindMatchesItsFormula)
{
    for (tern_term term : chain_terms()) {
        SCOPED_TRACE(tern_term_describe(term)->name);
        for (int k = 0; k < 3; k++)
            expect_match(random_chains(1 + 33 * k, BOXES[k], {term}));
    }
}

TEST_P(Bonded, AllKindsShareAtoms)
{
    for (const tern_triangular &box : BOXES)
        expect_match(random_chains(67, box, chain_terms()));
}

// A dihedral of phi around the z axis, whose first atom is `first_link` from the axis along x.
Vecs twisted(double phi, double first_link = 0.125)
{
    return {{1 + first_link, 1, 0.875},
            {1, 1, 1},
            {1, 1, 1.125},
            {1 + 0.125 * std::cos(phi), 1 + 0.125 * std::sin(phi), 1.25}};
}

TEST_P(Bonded, DihedralsFollowTheIupacSign)
{
    // Looking along +z, the turn from +x to +y is clockwise. ULP over 0.125 nm is 2e-6 rad.
    for (double phi : {0.0, 1.0, -2.0, PI}) {
        const Result r = single(TERN_TERM_PROPER, twisted(phi), {0.5f, 1, 1});
        EXPECT_NEAR(r.energies.terms[TERN_TERM_PROPER], 1 + std::cos(phi - 0.5), 4e-6);
    }
    const Result across = single(TERN_TERM_IMPROPER, twisted(-3), {3, 2});
    EXPECT_NEAR(across.energies.terms[TERN_TERM_IMPROPER], std::pow(2 * PI - 6, 2), 4e-6);
}

TEST_P(Bonded, DihedralsTakeAnyMultiplicity)
{
    for (int n = 0; n < 10; n++) {
        const Result r = single(TERN_TERM_PROPER, twisted(1), {0.5f, 1, float(n)});
        EXPECT_NEAR(r.energies.terms[TERN_TERM_PROPER], 1 + std::cos(n - 0.5), 4e-6 * (n + 1));
    }
}

TEST_P(Bonded, NearlyCollinearDihedralsKeepTheirPrecision)
{
    for (double offset : {0x1p-6, 0x1p-9, 0x1p-12}) {
        for (tern_term term : {TERN_TERM_PROPER, TERN_TERM_IMPROPER, TERN_TERM_FOURIER}) {
            Chains c(2, BOXES[0]);
            const Vec a = c.random.direction(), b = c.random.at_angle(a, PI / 2);
            for (Vec p : twisted(1, offset))
                c.x.push_back(Vec(1, 1, 1) + (p.x - 1) * a + (p.y - 1) * b +
                              (p.z - 1) * cross(a, b));
            c.add_entry(term, 0, random_parameters(term, c.random));
            const Result got = Module(ctx, c).compute(), expected = c.expected();
            // The normal loses digits as 0.125 / offset, and forces grow as 30 / offset.
            EXPECT_LT(distance(got.f, expected.f), (1e-6 + 6e-8 * 0.125 / offset) * 30 / offset);
        }
    }
}

TEST_P(Bonded, UndefinedDirectionsGetNoForce)
{
    const Vecs none(4), line = {{1, 1, 1}, {1.125, 1, 1}, {1.25, 1, 1}, {1.25, 1.125, 1}};
    EXPECT_EQ(distance(single(TERN_TERM_PROPER, line, {1, 5, 2}).f, none), 0);
    const Result straight = single(TERN_TERM_ANGLE, line, {2, 100});
    EXPECT_EQ(distance(straight.f, none), 0);
    EXPECT_NEAR(straight.energies.terms[TERN_TERM_ANGLE], 50 * std::pow(PI - 2, 2), 1e-4);
    for (tern_term term : {TERN_TERM_ANGLE, TERN_TERM_GROMOS_ANGLE})
        EXPECT_EQ(distance(single(term, none, {1, 100}).f, none), 0);
    const Result overlap = single(TERN_TERM_BOND, none, {0.5f, 8});
    EXPECT_EQ(distance(overlap.f, none), 0);
    EXPECT_EQ(overlap.energies.terms[TERN_TERM_BOND], 1);
}

TEST_P(Bonded, LinearAnglesKeepTheirPrecision)
{
    const double bend = 0x1p-10; // the cosine is 8 floats from -1
    const Result r = single(TERN_TERM_ANGLE, {{1, 1, 1}, {1.125, 1, 1}, {1.25, 1 + bend / 8, 1}},
                            {float(PI), 500});
    // The angle itself is rounded by up to 3 ULP on a GPU.
    EXPECT_NEAR(r.f[2].y, -500 * bend * 8, 500 * 3 * ULP * 8);
}

TEST_P(Bonded, RestraintsPullToTheNearestImageOfTheirAnchor)
{
    for (const tern_triangular &box : BOXES) {
        Chains c(3, box);
        Result expected;
        double &energy = expected.energies.terms[TERN_TERM_POSITION_RESTRAINT];
        for (int i = 0; i < 70; i++) {
            const tern_vec3 k = c.random.in_cube(0, 1000).rounded(),
                            p = c.random.in_cube(-0.5, 0.5).rounded();
            const tern_vec3 s = (i % 2 * c.random.in_cube(0, 0.5)).rounded();
            c.x.push_back(Vec(p) + Vec(s) * box + 0.1 * c.random.direction());
            c.add_entry(TERN_TERM_POSITION_RESTRAINT, i,
                        {k.x, k.y, k.z, p.x, p.y, p.z, s.x, s.y, s.z});
            // The atom and the box stretch along an axis, and p does not.
            const auto along = [&](int axis, double strain) {
                const double d = (1 + strain) * (c.x[i] - Vec(s) * box)[axis] - Vec(p)[axis];
                return reference::harmonic(d, Vec(k)[axis]);
            };
            const Vec d = c.x[i] - Vec(p) - Vec(s) * box;
            expected.f.push_back({-k.x * d.x, -k.y * d.y, -k.z * d.z});
            for (int axis = 0; axis < 3; axis++) {
                energy += along(axis, 0);
                expected.energies.virial[axis] +=
                    0.5 * slope([&](double h) { return along(axis, h); });
            }
        }
        const Result got = Module(ctx, c).compute();
        // Offsets are off by up to 4 ULP at k up to 1000, in a random walk of 70 steps.
        EXPECT_LT(distance(got.f, expected.f), 4 * ULP * 1000);
        EXPECT_NEAR(got.energies.terms[TERN_TERM_POSITION_RESTRAINT], energy, 4 * ULP * 100 * 9);
        EXPECT_LT(distance(got.energies.virial, virial_of(expected)), 4 * ULP * 250 * 9);
    }
}

TEST_P(Bonded, FlatBottomsActOutsideOrInsideEachShape)
{
    for (const tern_triangular &box : BOXES) {
        Chains c(4, box);
        Result expected;
        double &energy = expected.energies.terms[TERN_TERM_FLAT_BOTTOM];
        for (int i = 0; i < 70; i++) {
            const int axes = 1 + i % 7;
            const tern_vec3 w = {float(axes & 1), float(axes >> 1 & 1), float(axes >> 2)};
            const tern_vec3 p = c.random.in_cube(-0.5, 0.5).rounded();
            const tern_vec3 s = c.random.in_cube(0, 0.5).rounded();
            const float radius = i % 2 ? 0.15f : -0.15f;
            c.x.push_back(Vec(p) + Vec(s) * box +
                          c.random.uniform(0.1, 0.3) * c.random.direction());
            c.add_entry(TERN_TERM_FLAT_BOTTOM, i,
                        {w.x, w.y, w.z, p.x, p.y, p.z, s.x, s.y, s.z, radius, 300});
            const Vec relative = c.x[i] - Vec(s) * box;
            const auto moved = [&](int axis, double by) {
                Vec d = relative - Vec(p);
                d[axis] += by;
                const double r = norm({w.x * d.x, w.y * d.y, w.z * d.z});
                return reference::harmonic(std::max(0.0, radius > 0 ? r - radius : -radius - r),
                                           300);
            };
            energy += moved(0, 0);
            expected.f.emplace_back();
            for (int axis = 0; axis < 3; axis++) {
                const double gradient = slope([&](double h) { return moved(axis, h); });
                expected.f[i][axis] = -gradient;
                expected.energies.virial[axis] += 0.5 * gradient * Vec(relative)[axis];
            }
        }
        const Result got = Module(ctx, c).compute();
        // As for position restraints; an inverted cylinder is steeper near its axis.
        EXPECT_LT(distance(got.f, expected.f), 4 * ULP * 1000);
        EXPECT_NEAR(got.energies.terms[TERN_TERM_FLAT_BOTTOM], energy, 4 * ULP * 100 * 9);
        EXPECT_LT(distance(got.energies.virial, virial_of(expected)), 4 * ULP * 250 * 9);
    }
}

TEST_P(Bonded, LongRestraintsTakeTheShortestImage)
{
    // The dodecahedron is 2.12 nm high, and its images are 3 nm apart.
    Chains c(0, BOXES[1]);
    c.x = {{1, 1, 0.25}, {1, 1, 1.5}};
    c.add_entry(TERN_TERM_SPRING, 0, {0, 2});
    c.add_entry(TERN_TERM_BOND_RESTRAINT, 0, {0, 0, 9, 2});
    c.add_entry(TERN_TERM_POSITION_RESTRAINT, 1, {2, 2, 2, 1, 1, 0.25f, 0, 0, 0});
    const Result r = Module(ctx, c).compute();
    for (const auto &[term, list] : c.lists)
        EXPECT_NEAR(r.energies.terms[term], 1.25 * 1.25, 8 * ULP) << term;
}

TEST_P(Bonded, AngleRestraintsMayShareAnAtom)
{
    Chains c = random_chains(1, BOXES[0], {TERN_TERM_CONNECTION});
    c.lists[TERN_TERM_ANGLE_RESTRAINT] = {{0, 1, 2, 1}, {0, 3, 1}};
    EXPECT_NEAR(Module(ctx, c).compute().energies.terms[TERN_TERM_ANGLE_RESTRAINT],
                3 * (1 - std::cos(reference::angle(c.x.data()))), 3 * 4 * ULP / 0.12);
}

TEST_P(Bonded, SofteningLetsPairsOverlap)
{
    for (tern_term term : {TERN_TERM_PAIR_14, TERN_TERM_LISTED_PAIR}) {
        for (double gap : {0.0, 0.0625}) {
            Chains c(0, BOXES[0]);
            const float p[3] = {1e-3f, 1e-7f, 1};
            c.x = {{1, 1, 1}, {1 + gap, 1, 1}};
            c.add_entry(term, 0, {p, p + 3});
            Module module(ctx, c);
            ok(tern_workspace_soften(module.workspace, 0.125));
            const auto energy = [&](double h) {
                const Vec ends[2] = {{0, 0, 0}, {gap + h, 0.125, 0}};
                return reference::energy(term, ends, p);
            };
            const Result r = module.compute();
            const double *terms = r.energies.terms;
            // The distance is exact, and its inverse good to 2 ULP before the 14th power.
            EXPECT_NEAR(std::accumulate(terms, terms + TERN_TERM_COUNT, 0.0), energy(0),
                        28 * ULP * energy(0));
            EXPECT_NEAR(r.f[0].x, slope(energy), 28 * ULP * std::abs(slope(energy)) + 1e-4);
        }
    }
}

TEST_P(Bonded, PairsAddToTheirGroups)
{
    Chains c =
        random_chains(20, BOXES[1], {TERN_TERM_BOND, TERN_TERM_PAIR_14, TERN_TERM_LISTED_PAIR});
    std::vector<uint8_t> of_atom(c.x.size());
    for (uint8_t &group : of_atom)
        group = uint8_t(c.random.below(2));
    double expected[3][TERN_GROUP_TERMS] = {}, got[3][TERN_GROUP_TERMS];
    for (tern_term term : {TERN_TERM_PAIR_14, TERN_TERM_LISTED_PAIR}) {
        const List &list = c.lists[term];
        for (size_t k = 0; k < list.atoms.size() / 2; k++) {
            const int i = list.atoms[2 * k];
            const float *p = &list.parameters[3 * k];
            const double coulomb = p[2] / norm(c.x[i + 1] - c.x[i]);
            const bool listed = term == TERN_TERM_LISTED_PAIR;
            double *sums = expected[of_atom[i] + of_atom[i + 1]];
            sums[listed ? TERN_GROUP_COULOMB : TERN_GROUP_COULOMB_14] += coulomb;
            sums[listed ? TERN_GROUP_LJ : TERN_GROUP_LJ_14] +=
                reference::energy(term, &c.x[i], p) - coulomb;
        }
    }
    const tern_groups groups = {2, nullptr, of_atom.data()};
    Module module(ctx, c, &groups);
    ok(tern_bonded_compute(module.bonded, 0));
    ok(tern_bonded_compute(module.bonded, TERN_COMPUTE_ENERGY));
    ok(tern_workspace_take_group_energies(module.workspace, got[0]));
    for (int pair = 0; pair < 3; pair++)
        for (int k = 0; k < TERN_GROUP_TERMS; k++)
            EXPECT_NEAR(got[pair][k], expected[pair][k], 2 * ULP * 500 * 11); // as expect_match()
}

TEST_P(Bonded, ReportsAnOverstretchedFeneBond)
{
    Chains c = random_chains(1, BOXES[0], {TERN_TERM_CONNECTION});
    c.add_entry(TERN_TERM_FENE, 0, {0.1f, 100});
    Module module(ctx, c);
    ok(tern_bonded_compute(module.bonded, 0));
    EXPECT_TRUE(faulted("FENE"));
}

TEST_P(Bonded, EnergyFlagLeavesForceBitsAlone)
{
    Chains c = random_chains(50, BOXES[2], chain_terms());
    c.add_entry(TERN_TERM_POSITION_RESTRAINT, 3, {10, 20, 30, 1, 1, 1, 0.1f, 0.2f, 0.3f});
    Module module(ctx, c);
    const Result with = module.compute(), without = module.compute(0);
    EXPECT_TRUE(same_bits(with.f, without.f));
    EXPECT_EQ(without.energies.terms[TERN_TERM_BOND], 0);
    EXPECT_EQ(virial_of(without), Tensor{});
}

TEST_P(Bonded, RepeatsItsBitsAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Chains c = random_chains(150, BOXES[1], chain_terms());
        Module module(ctx, c);
        repeat(2, run++ == 1,
               [&] { return tern_bonded_compute(module.bonded, TERN_COMPUTE_ENERGY); });
        Result r = module.take();
        for (double term : r.energies.terms)
            r.f.push_back({term, 0, 0});
        for (double component : r.energies.virial)
            r.f.push_back({component, 0, 0});
        return r.f;
    });
}

TEST_P(Bonded, ReportsOverlappingAtoms)
{
    for (double gap : {0.0, 0.01}) {
        Chains c(0, BOXES[0]);
        c.x = {{1, 1, 1}, {1 + gap, 1, 1}};
        c.add_entry(TERN_TERM_PAIR_14, 0, {1e-3f, 1e-6f, 1});
        Module module(ctx, c);
        ok(tern_bonded_compute(module.bonded, 0));
        EXPECT_TRUE(faulted("atoms probably overlap"));
    }
}

TEST_P(Bonded, RejectsBadLists)
{
    Chains c = random_chains(1, BOXES[0], {TERN_TERM_PROPER, TERN_TERM_CMAP});
    Module module(ctx, c);
    const auto with = [&](auto &field, auto value) {
        const auto before = field;
        field = value;
        const tern_status status = module.create();
        field = before;
        return status;
    };
    List &propers = c.lists[TERN_TERM_PROPER];
    EXPECT_TRUE(rejected(with(propers.atoms[5], 6), "Proper Dih. 1 names atom 6"));
    EXPECT_TRUE(rejected(with(propers.atoms[1], 0), "atom 0 twice"));
    EXPECT_TRUE(rejected(with(propers.parameters[1], NAN), "not finite"));
    EXPECT_TRUE(rejected(with(propers.parameters[2], 1.5f), "multiplicity"));
    EXPECT_TRUE(rejected(with(c.lists[TERN_TERM_CMAP].parameters[0], 2.0f), "does not exist"));
    EXPECT_TRUE(rejected(with(module.lists[0].parameters, nullptr), "NULL"));
    EXPECT_TRUE(rejected(with(module.lists[0].term, TERN_TERM_CMAP), "given twice"));
    EXPECT_TRUE(rejected(with(module.lists[0].term, TERN_TERM_LJ), "unknown"));
    EXPECT_TRUE(rejected(with(module.cmap, tern_cmap{INT32_MAX, INT32_MAX, module.cmap.nodes}),
                         "the size must be"));
    EXPECT_EQ(module.bonded, nullptr);
}

ON_BOTH_BACKENDS(Bonded);

} // namespace
