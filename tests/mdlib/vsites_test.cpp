#include <tern/bonded.h>
#include <tern/vsites.h>

#include "mdlib/molecules.h"

namespace
{

Vec site_position(const tern_vsite &s, const Vecs &x)
{
    const Vec i = x[s.atoms[1]], ij = x[s.atoms[2]] - i, ik = x[s.atoms[3]] - i;
    const Vec il = x[s.atoms[4]] - i, jk = ik - ij;
    switch (s.kind) {
    case TERN_VSITE_1:
        return i;
    case TERN_VSITE_2:
        return i + s.a * ij;
    case TERN_VSITE_2FD:
        return i + s.a * unit(ij);
    case TERN_VSITE_3:
        return i + s.a * ij + s.b * ik;
    case TERN_VSITE_3FD:
        return i + s.b * unit(ij + s.a * jk);
    case TERN_VSITE_3FAD:
        return i + s.a * unit(ij) + s.b * unit(cross(cross(ij, jk), ij));
    case TERN_VSITE_4FD:
        return i + s.c * unit(ij + s.a * jk + s.b * (il - ij));
    case TERN_VSITE_4FDN:
        return i + s.c * unit(cross(s.a * ik - ij, s.b * il - ij));
    default:
        return i + s.a * ij + s.b * ik + s.c * cross(ij, ik);
    }
}

constexpr int SIZE = 18;
constexpr float STIFFNESS = 1000;

// Four atoms, sites of each kind on them, and sites built from sites. Springs of no length join
// each site to the last atom. Coefficients that a kind lacks are 9.
struct Molecule {
    Vecs x;
    std::vector<tern_vsite> sites;

    Molecule(Random &r, const tern_triangular &box) : x(SIZE)
    {
        const Vec bond = r.direction(), other = r.at_angle(bond, 1.9);
        x[0] = r.site(box);
        x[1] = x[0] + 0.15 * bond, x[2] = x[0] + 0.15 * other;
        x[3] = x[0] + 0.2 * r.at_angle(unit(cross(bond, other)), 0.3);
        const auto any = [&] { return r.single(-0.5, 0.5); };
        sites = {
            {{4, 0, 1, 2}, TERN_VSITE_3, r.single(0.5, 1), r.single(-0.3, 0.3), 9},
            {{5, 0, 2, 1}, TERN_VSITE_3FD, r.single(0.2, 0.8), r.single(-0.12, -0.08), 9},
            {{6, 1, 0, 2}, TERN_VSITE_3FAD, r.single(-0.1, 0.1), r.single(-0.1, 0.1), 9},
            {{7, 0, 1, 2}, TERN_VSITE_3OUT, any(), any(), r.single(4, 6)},
            {{8, 4, 7, 2}, TERN_VSITE_3OUT, r.single(0, 0.5), r.single(0, 0.5), r.single(-3, 3)},
            {{9, 1}, TERN_VSITE_1, 9, 9, 9},
            {{10, 2, 1}, TERN_VSITE_2, any(), 9, 9},
            {{11, 9, 0}, TERN_VSITE_2FD, r.single(-0.1, 0.1), 9, 9},
            {{12, 0, 1, 2, 3}, TERN_VSITE_4FD, r.single(0.2, 0.4), r.single(0.2, 0.4), -0.1f},
            {{13, 0, 1, 2, 3}, TERN_VSITE_4FDN, r.single(0.8, 1.2), r.single(0.8, 1.2), 0.1f}};
        add_centre(r, 14, {2});
        add_centre(r, 15, {0, 1, 2, 3});
        add_centre(r, 16, {3, 0, 1, 2, 15});
        add_centre(r, 17, {8, 0, 1, 11, 2, 3, 12});
        x = built(x);
    }
    void add_centre(Random &r, int site, const std::vector<int> &atoms)
    {
        for (int atom : atoms)
            sites.push_back({{site, atom}, TERN_VSITE_N, r.single(1, 16), 9, 9});
    }
    Vecs built(Vecs at) const
    {
        double weights[SIZE] = {};
        for (const tern_vsite &s : sites) {
            Vec &site = at[s.atoms[0]];
            if (s.kind == TERN_VSITE_N) // a running mean
                site += s.a / (weights[s.atoms[0]] += s.a) * (at[s.atoms[1]] - site);
            else
                site = site_position(s, at);
        }
        return at;
    }
    double energy(const Vecs &at) const
    {
        const Vecs y = built(at);
        double sum = 0;
        for (int site = 4; site < SIZE; site++)
            sum += 0.5 * STIFFNESS * dot(y[site] - y[3], y[site] - y[3]);
        return sum;
    }
    // By finite differences.
    void add_forces(Vecs &forces, Tensor &virial) const
    {
        Vecs f(SIZE);
        for (int i = 0; i < 3 * SIZE; i++)
            f[i / 3][i % 3] = -slope([&](double h) {
                Vecs y = x;
                y[i / 3][i % 3] += h;
                return energy(y);
            });
        forces.insert(forces.end(), f.begin(), f.end());
        for (int i = 0; i < SIZE; i++)
            add_outer(virial, x[i] - x[0], f[i], -0.5);
    }
};

// The modules on wrapped molecules whose sites are stale and listed deepest first.
struct Sites {
    Vecs whole, stale, shifts, forces;
    Tensor virial = {};
    Cell pbc;
    Buffer<tern_vec3> x, v, f;
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_vsites> vsites{tern_vsites_destroy};
    Owned<tern_bonded> springs{tern_bonded_destroy};

    Sites(tern_context *ctx, int count, const tern_triangular &box)
        : pbc(ctx, &box), x(ctx, count * SIZE), v(ctx, count * SIZE), f(ctx, count * SIZE)
    {
        Random random(count);
        std::vector<tern_vsite> sites;
        std::vector<int32_t> ends;
        std::vector<float> p;
        for (int first = 0; first < count * SIZE; first += SIZE) {
            const Molecule m(random, box);
            m.add_forces(forces, virial);
            whole.insert(whole.end(), m.x.begin(), m.x.end());
            stale.insert(stale.end(), m.x.begin(), m.x.end());
            for (tern_vsite s : m.sites) {
                for (int32_t &atom : s.atoms)
                    atom += first;
                sites.insert(sites.begin(), s);
            }
            for (int site = first + 4; site < first + SIZE; site++) {
                stale[site] += 0.02 * random.direction();
                ends.insert(ends.end(), {site, first + 3});
                p.insert(p.end(), {0, STIFFNESS});
            }
        }
        shifts = wrapping(stale, &box);
        x.write(narrow(add(stale, shifts)));
        const tern_bonded_list list = {TERN_TERM_SPRING, ends.size() / 2, ends.data(), p.data()};
        check(ctx, tern_workspace_create(pbc, whole.size(), nullptr, workspace.out()));
        check(ctx, tern_vsites_create(workspace, sites.size(), sites.data(), vsites.out()));
        check(ctx, tern_bonded_create(workspace, 1, &list, nullptr, springs.out()));
        check(ctx, tern_workspace_set_positions(workspace, x));
    }
    tern_status compute(tern_context *ctx, uint32_t flags)
    {
        check(ctx, tern_vsites_construct(vsites, x, nullptr, 0));
        check(ctx, tern_bonded_compute(springs, flags));
        check(ctx, tern_vsites_spread(vsites, flags));
        return tern_workspace_take_forces(workspace, f);
    }
};

// The rounding of three atoms and of two images, with levers up to 2.
constexpr double SITE_TOLERANCE = 8 * ULP;

class Vsites : public ModuleTest
{
};

TEST_P(Vsites, AreBuiltAtTheImageWhereTheyWere)
{
    for (int k = 0; k < 3; k++) {
        Sites s(ctx, 1 + 40 * k, BOXES[k]);
        ok(tern_vsites_construct(s.vsites, s.x, s.v, DT));
        EXPECT_LT(distance(s.x.read(), add(s.whole, s.shifts)), SITE_TOLERANCE);
        EXPECT_LT(distance(add(s.stale, widen(s.v.read()), DT), s.whole), SITE_TOLERANCE);
    }
}

TEST_P(Vsites, LieExactlyOnASingleParent)
{
    Sites s(ctx, 1, BOXES[1]);
    s.x.write(narrow(s.stale));
    ok(tern_vsites_construct(s.vsites, s.x, nullptr, 0));
    const Vecs x = widen(s.x.read());
    EXPECT_EQ(norm(x[9] - x[1]), 0);
    EXPECT_EQ(norm(x[14] - x[2]), 0);
}

TEST_P(Vsites, SpreadForcesAndVirialMatchFiniteDifferences)
{
    for (int k = 0; k < 3; k++) {
        const int count = 1 + 40 * k;
        Sites s(ctx, count, BOXES[k]);
        ok(s.compute(ctx, TERN_COMPUTE_ENERGY));
        tern_energies energies;
        ok(tern_workspace_take_energies(s.workspace, &energies));
        // An atom takes the pull of about five whole springs, at arms of 0.2 nm.
        const double tolerance = 5 * STIFFNESS * SITE_TOLERANCE;
        EXPECT_LT(distance(s.f.read(), s.forces), tolerance);
        EXPECT_LT(distance(energies.virial, s.virial), 0.2 * tolerance * std::sqrt(count));
    }
}

TEST_P(Vsites, RepeatTheirBitsWithAnyFlagAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Sites s(ctx, 140, BOXES[2]);
        const uint32_t flags = run == 2 ? TERN_COMPUTE_ENERGY : 0;
        repeat(2, run++ == 1, [&] { return s.compute(ctx, flags); });
        return s.f.read();
    });
}

TEST_P(Vsites, ReportAnUndefinedDirection)
{
    Sites s(ctx, 1, BOXES[0]);
    s.x.write(Floats(SIZE));
    ok(tern_vsites_construct(s.vsites, s.x, nullptr, 0));
    EXPECT_TRUE(faulted("not finite"));
}

TEST_P(Vsites, NestSixteenDeepAndNoDeeper)
{
    Sites s(ctx, 3, BOXES[0]);
    std::vector<tern_vsite> sites(17);
    for (int depth = 0; depth < 17; depth++) // each is one step along x from the one before
        sites[depth] = {{depth + 3, depth + 2, depth + 1, 0}, TERN_VSITE_3, -1, 0, 0};
    EXPECT_TRUE(
        rejected(tern_vsites_create(s.workspace, 17, sites.data(), s.vsites.out()), "16 deep"));
    ok(tern_vsites_create(s.workspace, 16, sites.data(), s.vsites.out()));
    Floats x(3 * SIZE);
    x[2].x = 0x1p-5f;
    s.x.write(x);
    ok(tern_vsites_construct(s.vsites, s.x, nullptr, 0));
    EXPECT_EQ(s.x.read()[18].x, 17 * 0x1p-5f);
}

TEST_P(Vsites, RejectBadArguments)
{
    Sites s(ctx, 1, BOXES[0]);
    EXPECT_TRUE(rejected(tern_vsites_construct(s.vsites, s.x, s.v, 0), "time step"));
    EXPECT_TRUE(rejected(tern_vsites_construct(s.vsites, nullptr, nullptr, 0), "NULL"));
    const auto with = [&](tern_vsite second) {
        const tern_vsite sites[] = {{{4, 0, 1, 5}, TERN_VSITE_3, 0, 0, 0}, second};
        return tern_vsites_create(s.workspace, 2, sites, s.vsites.out());
    };
    EXPECT_TRUE(rejected(with({{5, 0, 1, 4}, TERN_VSITE_3, 0, 0, 0}), "built from itself"));
    EXPECT_TRUE(rejected(with({{4, 0, 1, 2}, TERN_VSITE_3, 0, 0, 0}), "atom 4 is built twice"));
    EXPECT_TRUE(rejected(with({{6, 0, 1, SIZE}, TERN_VSITE_3, 0, 0, 0}), "names atom 18"));
    EXPECT_TRUE(rejected(with({{6, 0, 1, 2, -1}, TERN_VSITE_4FD, 0, 0, 0}), "names atom -1"));
    EXPECT_TRUE(rejected(with({{6, 6}, TERN_VSITE_1, 0, 0, 0}), "built from itself"));
    EXPECT_TRUE(rejected(with({{6, 0}, TERN_VSITE_N, 0, 0, 0}), "add up to zero"));
    EXPECT_TRUE(rejected(with({{6, 0, 1, 2}, TERN_VSITE_3, NAN, 0, 0}), "not finite"));
}

ON_BOTH_BACKENDS(Vsites);

} // namespace
