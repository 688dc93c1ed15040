#include <tern/bonded.h>
#include <tern/nbnxm.h>
#include <tern/update.h>

#include "mdlib/molecules.h"
#include "mdlib/statistics.h"

namespace
{

// Every kind of unit: stars, waters, coupled sets, free atoms and atoms without mass.
Molecules mixture(int count, const tern_triangular *box)
{
    Molecules m(uint64_t(count), box);
    for (int i = 0; i < count; i++) {
        m.add_water();
        m.add_star(1 + i % 4);
        m.add_free(i % 3 == 1 ? 0.0f : 23.0f);
        if (i % 5 == 2)
            m.add_chain(2 + m.random.below(10));
        if (i % 7 == 3)
            m.add_ring(3 + m.random.below(4));
    }
    m.shuffle_constraints();
    return m;
}

tern_system system_of(const Molecules &m)
{
    tern_system s = {};
    s.atom_count = m.x.size(), s.masses = m.masses.data();
    s.constraint_count = m.constraints.size(), s.constraints = m.constraints.data();
    s.water_count = m.waters.size(), s.waters = m.waters.data();
    return s;
}

// An integrator, and a state whose x is that of the molecules.
struct Dynamics : Trial {
    Owned<tern_update> update{tern_update_destroy};
    Vecs forces;
    Buffer<tern_vec3> f;

    Dynamics(tern_context *ctx, Molecules &m, int order = 12, int iterations = 4)
        : Dynamics(ctx, m, {sizeof(tern_update_options), DT, order, iterations, 0, 0})
    {
    }
    Dynamics(tern_context *ctx, Molecules &m, const tern_update_options &options,
             const uint8_t *frozen = nullptr)
        : Trial(ctx, m), forces(m.random.vectors(m.x.size(), 300)), f(ctx, narrow(forces))
    {
        tern_system system = system_of(m);
        system.frozen = frozen;
        check(ctx, tern_update_create(ctx, &options, update.out()));
        check(ctx, tern_update_set(update, &system));
        check(ctx, tern_update_set_pbc(update, pbc));
        x.write(reference.read());
    }
    tern_status step(const tern_velocity_scaling *scaling = nullptr)
    {
        return tern_update_integrate(update, f, v, x, scaling, sums);
    }
    // Takes the reference's free step.
    void kick_and_drift(const Molecules &m)
    {
        for (size_t i = 0; i < m.x.size(); i++) {
            if (m.masses[i] > 0)
                speeds[i] += DT / m.masses[i] * forces[i];
            moved[i] = m.x[i] + (m.masses[i] > 0 ? DT : 0) * speeds[i];
        }
    }
};

// Ties every atom to where it is now, from a small distance.
struct Tethers {
    Owned<tern_workspace> workspace{tern_workspace_destroy};
    Owned<tern_bonded> bonded{tern_bonded_destroy};

    Tethers(tern_context *ctx, Molecules &m, const Dynamics &d)
    {
        std::vector<int32_t> atoms;
        std::vector<float> p;
        for (const Vec &at : m.x) {
            const tern_vec3 anchor = (at + 0.02 * m.random.direction()).rounded();
            atoms.push_back(int32_t(atoms.size()));
            p.insert(p.end(), {2000, 2000, 2000, anchor.x, anchor.y, anchor.z, 0, 0, 0});
        }
        const tern_bonded_list list = {TERN_TERM_POSITION_RESTRAINT, atoms.size(), atoms.data(),
                                       p.data()};
        check(ctx, tern_workspace_create(d.pbc, atoms.size(), nullptr, workspace.out()));
        check(ctx, tern_bonded_create(workspace, 1, &list, nullptr, bonded.out()));
        check(ctx, tern_workspace_set_positions(workspace, d.x));
    }
    tern_status step(Dynamics &d, uint32_t flags = 0)
    {
        const tern_status status = tern_bonded_compute(bonded, flags);
        return status ? status
                      : tern_update_integrate_workspace(d.update, workspace, d.v, d.x, nullptr,
                                                        d.sums);
    }
};

class Update : public ModuleTest
{
protected:
    // Sorts a workspace's slots, as the MD loop will have it.
    void search(tern_workspace *workspace, const Dynamics &d)
    {
        const std::vector<int32_t> types(d.speeds.size(), 0);
        const float zero = 0;
        const tern_pair_topology pairs = {types.data(), 1, &zero, &zero, 0, nullptr};
        tern_nbnxm_options options = TERN_NBNXM_OPTIONS_INIT;
        options.model.coulomb_cutoff = options.model.lj_cutoff = 0.5;
        Owned<tern_nbnxm> nbnxm(tern_nbnxm_destroy);
        ok(tern_nbnxm_create(workspace, &options, &pairs, nbnxm.out()));
        ok(tern_nbnxm_search(nbnxm, d.x));
    }
};

TEST_P(Update, MatchesLeapfrogWithShake)
{
    for (const tern_triangular *box : CELLS) {
        for (int count : {1, 11, 150}) {
            SCOPED_TRACE(count);
            Molecules m = mixture(count, box);
            Dynamics d(ctx, m);
            ok(d.step());
            d.kick_and_drift(m);
            d.expect_shaken(m);
        }
    }
}

TEST_P(Update, SolvesALargeSetInPieces)
{
    Molecules m = mixture(20, &BOXES[2]);
    m.add_chain(1500);
    Dynamics d(ctx, m, 10, 2);
    ok(d.step());
    d.kick_and_drift(m);
    d.expect_shaken(m);
}

TEST_P(Update, SolvesCoupledTrianglesToATolerance)
{
    for (const float tolerance : {1e-4f, 1e-9f}) {
        Molecules m = mixture(30, BOXES);
        m.add_chain(1500);
        const int centre = int(m.x.size());
        m.add_star(3);
        for (int k = 0; k < 3; k++)
            m.join(centre + 1 + k, centre + 1 + (k + 1) % 3);
        Dynamics d(ctx, m, {sizeof(tern_update_options), DT, 0, 0, tolerance, 0});
        ok(d.step());
        d.kick_and_drift(m);
        EXPECT_LT(m.worst_error(d.whole()), tolerance + POSITION_TOLERANCE / 0.09);
        if (tolerance < 1e-6f)
            d.expect_shaken(m);
    }
}

TEST_P(Update, ReportsAToleranceThatCannotBeMet)
{
    Molecules m(1, BOXES);
    m.add_ring(3);
    m.constraints[0].length *= 3;
    Dynamics d(ctx, m, {sizeof(tern_update_options), DT, 0, 0, 1e-4f, 0});
    ok(d.step());
    EXPECT_TRUE(faulted("constraints"));
}

TEST_P(Update, KicksVelocitiesOffTheConstraints)
{
    for (const float tolerance : {0.0f, 1e-6f}) {
        Molecules m = mixture(30, BOXES);
        Dynamics d(ctx, m, {sizeof(tern_update_options), DT, 12, 4, tolerance, 1});
        ok(tern_update_kick(d.update, nullptr, d.v, d.x, nullptr));
        const Vecs v = widen(d.v.read());
        // Rounded positions turn a bond by 1e-5, across speeds of several nm/ps.
        for (const tern_constraint &c : m.all_constraints())
            EXPECT_NEAR(dot(unit(m.x[c.atoms[0]] - m.x[c.atoms[1]]), v[c.atoms[0]] - v[c.atoms[1]]),
                        0, 2e-4);
        // A projection is orthogonal, by mass, to what it takes out.
        double overlap = 0, kinetic = 0;
        for (size_t i = 0; i < v.size(); i++) {
            overlap += m.masses[i] * dot(v[i], d.speeds[i] - v[i]);
            kinetic += m.masses[i] * dot(v[i], v[i]);
        }
        EXPECT_GT(kinetic, double(v.size()));
        EXPECT_NEAR(overlap / kinetic, 0, 1e-5);
    }
}

TEST_P(Update, HoldsFrozenComponents)
{
    Molecules m = mixture(30, BOXES);
    std::vector<uint8_t> frozen(m.x.size());
    for (uint8_t &axes : frozen)
        axes = m.random.below(2) ? 0 : uint8_t(m.random.below(8));
    Dynamics d(ctx, m, {sizeof(tern_update_options), DT, 12, 4, 0, 0}, frozen.data());
    const Buffer<tern_friction> friction(ctx, std::vector<tern_friction>{{0.01f, 0.2f}});
    const tern_noise noise = {friction, 1, {}};
    const tern_triangular growth = {1.001f, 0, 0, 1.001f, 0, 1.001f};
    const Floats before = d.x.read();
    ok(tern_update_set_noise(d.update, &noise));
    ok(d.step());
    ok(tern_update_scale_coordinates(d.update, &growth, d.x));
    const Floats x = d.x.read(), v = d.v.read();
    float tern_vec3::*const axes[] = {&tern_vec3::x, &tern_vec3::y, &tern_vec3::z};
    for (size_t i = 0; i < x.size(); i++) {
        for (int k = 0; k < 3 && m.masses[i] > 0; k++) {
            const bool held = frozen[i] >> k & 1;
            EXPECT_EQ(v[i].*axes[k] == 0, held) << i;
            EXPECT_TRUE(!held || x[i].*axes[k] == before[i].*axes[k]) << i;
        }
    }
}

TEST_P(Update, ConstrainsToAFrozenAtom)
{
    Molecules m(3, BOXES);
    m.add_star(3);
    m.add_chain(6);
    std::vector<uint8_t> frozen(m.x.size());
    frozen[1] = frozen[4] = frozen[5] = 7;
    Dynamics d(ctx, m, {sizeof(tern_update_options), DT, 12, 4, 0, 0}, frozen.data());
    ok(d.step());
    EXPECT_LT(m.worst_error(d.whole()), POSITION_TOLERANCE / 0.09);
}

// Langevin dynamics without forces, at kT = 2.5 kJ/mol.
struct Stirred : Dynamics {
    static constexpr double THERMAL = 2.5, LOSS = 0.2;
    Buffer<tern_friction> friction;
    int64_t steps = 0;

    Stirred(tern_context *ctx, Molecules &m)
        : Dynamics(ctx, m, 8, 2),
          friction(ctx, std::vector<tern_friction>{
                            {float(LOSS), float(std::sqrt(THERMAL * LOSS * (2 - LOSS)))}})
    {
        f.write(Floats(m.x.size()));
    }
    void run(tern_context *ctx, int count)
    {
        for (int i = 0; i < count; i++) {
            const tern_noise noise = {friction, 5, {nullptr, steps++}};
            check(ctx, tern_update_set_noise(update, &noise));
            check(ctx, step());
        }
    }
};

TEST_P(Update, LangevinBathSharesEnergyEqually)
{
    const std::function<void(Molecules &)> kinds[] = {
        [](Molecules &m) { m.add_water(); }, [](Molecules &m) { m.add_star(2); },
        [](Molecules &m) { m.add_chain(5); }, [](Molecules &m) { m.add_free(23); }};
    for (const auto &add : kinds) {
        Molecules m(2, BOXES);
        for (int i = 0; i < 200; i++)
            add(m);
        Stirred d(ctx, m);
        const int samples = 20;
        double twice_kinetic = 0;
        for (int sample = 0; sample < samples; sample++) {
            d.run(ctx, 20); // the energy's memory falls to 1e-4
            const Vecs v = widen(d.v.read());
            for (size_t i = 0; i < v.size(); i++)
                twice_kinetic += m.masses[i] * dot(v[i], v[i]);
        }
        const double degrees = samples * double(3 * m.x.size() - m.all_constraints().size());
        EXPECT_NEAR(twice_kinetic / (degrees * d.THERMAL), 1, SIGMAS * std::sqrt(2 / degrees));
        EXPECT_LT(m.worst_error(d.whole()), 1e-4);
    }
}

TEST_P(Update, LangevinParticlesAreNormalAndDiffuse)
{
    const int count = 10000, steps = 50;
    const float mass = 2.5f;
    Molecules m(4, BOXES);
    for (int i = 0; i < count; i++)
        m.add_free(mass);
    Stirred d(ctx, m);
    d.run(ctx, steps);
    const Vecs v = widen(d.v.read()), x = d.whole();
    double square = 0, fourth = 0, mixed = 0, travel = 0;
    for (size_t i = 0; i < v.size(); i++) {
        square += dot(v[i], v[i]) / (3 * count);
        fourth += (std::pow(v[i].x, 4) + std::pow(v[i].y, 4) + std::pow(v[i].z, 4)) / (3 * count);
        mixed += (v[i].x * v[i].y + v[i].y * v[i].z + v[i].z * v[i].x) / (3 * count);
        travel += dot(x[i] - m.x[i], x[i] - m.x[i]) / (3 * count);
    }
    const double error = SIGMAS / std::sqrt(3.0 * count);
    EXPECT_NEAR(square, 1, std::sqrt(2) * error);
    EXPECT_NEAR(fourth, 3, std::sqrt(96) * error);
    EXPECT_NEAR(mixed, 0, error);
    // The path is the trapezoid sum of velocities whose correlation falls by LOSS each step.
    double expected = 0;
    for (int a = 0; a <= steps; a++)
        for (int b = 0; b <= steps; b++)
            expected += (a % steps ? DT : DT / 2) * (b % steps ? DT : DT / 2) *
                        std::pow(1 - d.LOSS, std::abs(a - b));
    EXPECT_NEAR(travel / expected, 1, std::sqrt(2) * error);
}

// A long chain makes the update take two launches, which may change only rounding for the others.
TEST_P(Update, LangevinStepsInPiecesEqualThoseInOne)
{
    Molecules m(3, BOXES);
    m.add_chain(90);
    const size_t count = m.x.size();
    Molecules larger = m;
    larger.add_chain(1200);
    larger.random = m.random;
    Stirred one(ctx, m), pieces(ctx, larger);
    one.run(ctx, 5), pieces.run(ctx, 5);
    Floats v = pieces.v.read();
    v.resize(count);
    EXPECT_LT(distance(v, widen(one.v.read())), 2 * POSITION_TOLERANCE / DT);
    EXPECT_LT(larger.worst_error(pieces.whole()), 1e-4);
}

TEST_P(Update, LangevinStepsRepeatTheirBits)
{
    expect_reproducible([&] {
        Molecules m = mixture(300, BOXES);
        m.add_chain(1200);
        Stirred d(ctx, m);
        d.run(ctx, 3);
        return d.results();
    });
}

TEST_P(Update, ScalesByGroupAndSparesAtomsInNone)
{
    Molecules m = mixture(30, &BOXES[2]);
    Dynamics d(ctx, m);
    const std::vector<float> factors = {0.9f, 1.1f, 0, 0}; // the zeros belong to no group
    const tern_triangular drag = {0.01f, 0.002f, -0.003f, 0.02f, 0.004f, -0.01f};
    std::vector<uint8_t> groups;
    for (size_t i = 0; i < m.x.size(); i++) {
        groups.push_back(uint8_t(m.random.below(4)));
        if (m.masses[i] > 0)
            d.speeds[i] = (groups[i] < 2 ? factors[groups[i]] : 1) * d.speeds[i] -
                          column_product(drag, d.speeds[i]);
    }
    tern_system system = system_of(m);
    system.temperature_groups = {2, nullptr, groups.data()};
    ok(tern_update_set(d.update, &system));
    const Buffer<float> scales(ctx, factors);
    const Buffer<tern_triangular> resident(ctx, std::vector{drag});
    const tern_velocity_scaling scaling = {scales, resident, nullptr};
    ok(d.step(&scaling));
    d.kick_and_drift(m);
    d.expect_shaken(m);
}

TEST_P(Update, ReportsTheDeviationOfStarsAndCoupledSets)
{
    for (int satellites : {3, 4}) {
        Molecules m(3, &BOXES[0]);
        for (int i = 0; i < 70; i++)
            m.add_star(satellites);
        m.x = add(m.x, m.random.vectors(m.x.size(), 0.01));
        Dynamics d(ctx, m, 1, 0);
        d.v.write(narrow(m.random.vectors(m.x.size(), 4)));
        ok(d.step());
        double expected = 0;
        for (double error : m.errors(d.whole()))
            expected += 1e8 * error * error;
        // Errors near 1e-3 are known to a few 1e-6 from rounded positions.
        EXPECT_NEAR(double(d.sums.read()[0].deviation) / TERN_SUM_SCALE, expected, 2e-3 * expected);
    }
}

TEST_P(Update, ConstrainsAStartingState)
{
    Molecules m = mixture(40, &BOXES[1]);
    m.x = add(m.x, m.random.vectors(m.x.size(), 0.001));
    Dynamics d(ctx, m);
    ok(tern_update_constrain(d.update, d.v, d.x));
    Vecs expected = m.x;
    m.shake(expected);
    EXPECT_LT(distance(d.whole(), expected), POSITION_TOLERANCE);
    m.x = d.whole();
    Vecs earlier = add(m.x, d.speeds, -DT);
    m.shake(earlier);
    EXPECT_LT(distance(add(m.x, widen(d.v.read()), -DT), earlier), POSITION_TOLERANCE);
}

TEST_P(Update, WorkspacePassEqualsSeparateCalls)
{
    Molecules m = mixture(90, &BOXES[2]), same = m;
    Dynamics fused(ctx, m), apart(ctx, same);
    for (Dynamics *d : {&fused, &apart})
        d->x.write(narrow(m.x)); // whole, so that slots hold other images
    Tethers a(ctx, m, fused), b(ctx, same, apart);
    search(a.workspace, fused), search(b.workspace, apart);
    for (int step = 0; step < 3; step++) {
        ok(a.step(fused));
        ok(tern_bonded_compute(b.bonded, 0));
        ok(tern_workspace_take_forces(b.workspace, apart.f));
        ok(apart.step());
        ok(tern_workspace_set_positions(b.workspace, apart.x));
    }
    EXPECT_TRUE(same_bits(fused.results(), apart.results()));
    ok(tern_workspace_get_forces(a.workspace, fused.f));
    EXPECT_EQ(distance(fused.f.read(), Vecs(m.x.size())), 0);
}

TEST_P(Update, SitePassEqualsSeparateCalls)
{
    for (const tern_vsite_kind kind : {TERN_VSITE_3, TERN_VSITE_3OUT}) {
        Molecules m(4, &BOXES[2]);
        std::vector<tern_vsite> list;
        for (int i = 0; i < 101; i++) {
            m.add_water();
            const int32_t *w = m.waters.back().atoms;
            if (i % 9 != 4)
                list.push_back({{m.add_atom(m.x[w[0]], 0), w[0], w[1], w[2]}, kind, 0.1f, 0.2f, 0});
            if (i % 10 == 0)
                m.add_star(2), m.add_chain(4), m.add_free(23);
        }
        Molecules same = m;
        Dynamics fused(ctx, m), apart(ctx, same);
        tern_system system = system_of(m);
        system.vsite_count = list.size(), system.vsites = list.data();
        ok(tern_update_set(fused.update, &system));
        for (Dynamics *d : {&fused, &apart})
            d->x.write(narrow(m.x));
        Tethers a(ctx, m, fused), b(ctx, same, apart);
        search(a.workspace, fused), search(b.workspace, apart);
        Owned<tern_vsites> ours(tern_vsites_destroy), theirs(tern_vsites_destroy);
        ok(tern_vsites_create(a.workspace, list.size(), list.data(), ours.out()));
        ok(tern_vsites_create(b.workspace, list.size(), list.data(), theirs.out()));
        for (int step = 0; step < 3; step++) {
            ok(tern_bonded_compute(a.bonded, 0));
            ok(tern_update_integrate_sites(fused.update, a.workspace, ours, fused.v, fused.x,
                                           nullptr, fused.sums));
            ok(tern_bonded_compute(b.bonded, 0));
            ok(tern_vsites_spread(theirs, 0));
            ok(tern_update_integrate_workspace(apart.update, b.workspace, apart.v, apart.x, nullptr,
                                               apart.sums));
            ok(tern_vsites_construct(theirs, apart.x, apart.v, DT));
        }
        EXPECT_TRUE(same_bits(fused.results(), apart.results()));
        ok(tern_workspace_get_forces(a.workspace, fused.f));
        EXPECT_EQ(distance(fused.f.read(), Vecs(m.x.size())), 0);
    }
}

TEST_P(Update, RepeatsItsBitsAlsoInAGraph)
{
    int run = 0;
    expect_reproducible([&] {
        Molecules m = mixture(250, &BOXES[1]);
        Dynamics d(ctx, m, 4, 1);
        Tethers tethers(ctx, m, d);
        repeat(4, run++ == 1, [&] { return tethers.step(d); });
        return d.results();
    });
}

TEST_P(Update, ConservesEnergy)
{
    Molecules m = mixture(12, &BOXES[2]);
    Dynamics d(ctx, m, 6, 2);
    ok(tern_update_constrain(d.update, d.v, d.x));
    Tethers tethers(ctx, m, d);
    const auto kinetic = [&] {
        const Vecs v = widen(d.v.read());
        double sum = 0;
        for (size_t i = 0; i < v.size(); i++)
            sum += 0.5 * m.masses[i] * dot(v[i], v[i]);
        return sum;
    };
    const auto total = [&] {
        const double before = kinetic();
        tern_energies e;
        ok(tethers.step(d, TERN_COMPUTE_ENERGY));
        ok(tern_workspace_take_energies(tethers.workspace, &e));
        return e.terms[TERN_TERM_POSITION_RESTRAINT] + 0.5 * (before + kinetic());
    };
    const double start = total();
    for (int block = 0; block < 10; block++) {
        repeat(200, true, [&] { return tethers.step(d); });
        // Leap-frog's energy swings by (omega dt)^2 / 4 of what moves: 0.2% for a bare hydrogen.
        EXPECT_NEAR(total(), start, 2e-3 * start);
    }
    EXPECT_LT(m.worst_error(d.whole()), 2 * POSITION_TOLERANCE / 0.09);
}

TEST_P(Update, ConservesMomentaInFreeFlight)
{
    Molecules m = mixture(8, nullptr);
    Dynamics d(ctx, m, 4, 1);
    d.f.write(Floats(m.x.size()));
    const auto momenta = [&] {
        const Vecs x = d.whole(), v = widen(d.v.read());
        Vecs sums(2);
        for (size_t i = 0; i < x.size(); i++)
            sums[0] += m.masses[i] * v[i], sums[1] += m.masses[i] * cross(x[i], v[i]);
        return sums;
    };
    const Vecs before = momenta();
    repeat(100, false, [&] { return d.step(); });
    // Each of 1e4 atom steps rounds a position by ULP at a momentum of 10, as a random walk.
    EXPECT_LT(distance(momenta(), before), 100 * 10 * 4 * ULP);
}

TEST_P(Update, FollowsTheCellAndScalesCoordinates)
{
    Molecules m = mixture(30, &BOXES[2]);
    Dynamics d(ctx, m);
    const tern_triangular matrix = {1.02f, 0, 0, 1.02f, 0, 1.02f};
    const Buffer<tern_triangular> resident(ctx, std::vector{matrix});
    ok(tern_update_scale_coordinates(d.update, &matrix, d.x));
    ok(tern_pbc_scale(d.pbc, resident));
    tern_triangular box;
    ok(tern_pbc_get_box(d.pbc, &box));
    for (size_t i = 0; i < m.x.size(); i++)
        d.shifts[i] = lattice_part(d.shifts[i], box), m.x[i] = m.x[i] * matrix;
    EXPECT_LT(distance(d.whole(), m.x), POSITION_TOLERANCE);
    m.x = d.whole();
    ok(d.step());
    d.kick_and_drift(m);
    d.expect_shaken(m);
}

TEST_P(Update, ReportsABadForceOnAnyAtomAndKeepsPositionsFinite)
{
    Molecules m = mixture(4, &BOXES[0]);
    Dynamics d(ctx, m);
    for (size_t atom = 0; atom < m.x.size(); atom++) {
        if (m.masses[atom] == 0)
            continue;
        Floats f = narrow(d.forces);
        f[atom].y = atom % 2 ? NAN : 1e12f;
        d.f.write(f), d.x.write(d.reference.read()), d.v.write(narrow(d.speeds));
        ok(d.step());
        EXPECT_TRUE(faulted("in one step")) << atom;
        EXPECT_LT(distance(d.whole(), m.x), 2) << atom;
    }
}

TEST_P(Update, RejectsBadArgumentsAndKeepsItsAtoms)
{
    Molecules m = mixture(3, &BOXES[0]), bad = m;
    Dynamics d(ctx, m);
    bad.join(0, 3);
    const tern_system system = system_of(bad);
    EXPECT_TRUE(rejected(tern_update_set(d.update, &system), "both in a rigid water"));
    EXPECT_TRUE(rejected(tern_update_set(d.update, nullptr), "NULL"));
    EXPECT_TRUE(
        rejected(tern_update_integrate(d.update, nullptr, d.v, d.x, nullptr, nullptr), "forces"));
    Owned<tern_workspace> small(tern_workspace_destroy);
    ok(tern_workspace_create(d.pbc, 2, nullptr, small.out()));
    EXPECT_TRUE(
        rejected(tern_update_integrate_workspace(d.update, small, d.v, d.x, nullptr, nullptr),
                 "number of atoms"));
    ok(d.step());
    d.kick_and_drift(m);
    d.expect_shaken(m);

    tern_update_options options = TERN_UPDATE_OPTIONS_INIT;
    ok(tern_update_create(ctx, &options, d.update.out()));
    EXPECT_TRUE(rejected(d.step(), "tern_update_set()"));
    options.lincs_iterations = -1;
    EXPECT_TRUE(rejected(tern_update_create(ctx, &options, d.update.out()), "iterations (-1)"));
}

ON_BOTH_BACKENDS(Update);

} // namespace
