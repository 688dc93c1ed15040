// The chosen buffers against a count of the pairs that real lists miss under free thermal motion.
#include "support/pair_reference.h"

using namespace pairs;

namespace
{

constexpr double BOLTZMANN = 8.314462618e-3, BAR = 16.6053907;

// Uncorrelated molecules: single atoms, or rigid rotors of a heavy and a light atom.
struct Gas : System {
    std::vector<float> masses;
    std::vector<tern_constraint> constraints;

    explicit Gas(tern_triangular cell) : System(cell)
    {
        type_count = 2;
        c6 = {2.6e-3f, 0, 0, 0};
        c12 = {2.6e-6f, 0, 0, 0};
    }
    tern_system describe() const
    {
        tern_system s = {};
        s.atom_count = x.size();
        s.masses = masses.data();
        s.charges = q.data();
        s.pairs = topology();
        s.constraint_count = constraints.size();
        s.constraints = constraints.data();
        return s;
    }
};

Vector normal_vector(Random &random, double sigma)
{
    return {sigma * random.normal(), sigma * random.normal(), sigma * random.normal()};
}

Vector scaled(Vector v, double factor)
{
    return {v[0] * factor, v[1] * factor, v[2] * factor};
}

Gas atoms(uint32_t seed, float edge, int count, double charge, double spread = 0.5)
{
    Random random(seed);
    Gas gas(cube(edge));
    for (int i = 0; i < count; i++) {
        gas.add(narrow(random.vector(-spread * edge, spread * edge)), i % 2 ? charge : -charge);
        gas.masses.push_back(i % 3 ? 12.0f : 40.0f);
    }
    return gas;
}

Gas rotors(uint32_t seed, float edge, int count)
{
    Random random(seed);
    Gas gas(cube(edge));
    for (int32_t i = 0; i < count; i += 2) {
        const Vector axis = normal_vector(random, 1);
        gas.add(narrow(random.vector(0, edge)), -0.5, 0);
        gas.add(moved(gas.x[i], scaled(axis, 0.1 / length(axis))), 0.5, 1);
        gas.masses.insert(gas.masses.end(), {16.0f, 1.008f});
        gas.constraints.push_back({{i, i + 1}, 0.1f});
        gas.exclude(i, i + 1);
    }
    return gas;
}

// The positions after a time of free flight, with the velocities that a seed gives.
Positions fly(const Gas &gas, uint32_t seed, double kT, double time)
{
    Random random(seed);
    Positions x = gas.x;
    for (int32_t i = 0; i < gas.size() && gas.constraints.empty(); i++)
        x[i] = moved(x[i], normal_vector(random, time * std::sqrt(kT / gas.masses[i])));
    for (const tern_constraint &c : gas.constraints) {
        const int32_t a = c.atoms[0], b = c.atoms[1];
        const double total = gas.masses[a] + gas.masses[b], share = gas.masses[a] / total;
        const Vector drift = normal_vector(random, time * std::sqrt(kT / total));
        const Vector bond = between(x[b], x[a]);
        Vector swing = normal_vector(random, time * std::sqrt(kT / (share * gas.masses[b])));
        const double along = (swing[0] * bond[0] + swing[1] * bond[1] + swing[2] * bond[2]);
        for (int k = 0; k < 3; k++)
            swing[k] -= along * bond[k] / (c.length * c.length);
        const double angle = length(swing) / c.length + 1e-30;
        Vector turn;
        for (int k = 0; k < 3; k++)
            turn[k] = bond[k] * (std::cos(angle) - 1) + swing[k] * std::sin(angle) / angle;
        x[a] = moved(moved(x[a], drift), scaled(turn, share - 1));
        x[b] = moved(moved(x[b], drift), scaled(turn, share));
    }
    return x;
}

struct Missed {
    double energy = 0, virial = 0; // sums of |V - V(cut-off)|, and of r |Lennard-Jones force|
    int count = 0;
};

Missed find_missed(const Gas &s, const tern_pair_model &m, const std::vector<bool> &listed)
{
    const auto coulomb = [&](double r) { return COULOMB * (1 / r + coulomb_background(m, r)); };
    const double beta = lj_coefficient(m);
    Missed missed;
    for (int32_t a = 0; a < s.size(); a++) {
        for (int32_t b = a + 1; b < s.size(); b++) {
            if (listed[size_t(a) * s.size() + b])
                continue;
            for_images(s.box, between(s.x[a], s.x[b]), m.coulomb_cutoff, [&](Vector, double r) {
                const int32_t t = s.types[a] * s.type_count + s.types[b];
                const auto lj = [&](double at) {
                    return s.c12[t] * modified_power(m, 12, at) -
                           s.c6[t] * modified_power(m, 6, at) +
                           mesh_c6(s, m.lj_mesh, a, b) * (dispersion_background(beta, at) -
                                                          dispersion_background(beta, m.lj_cutoff));
                };
                missed.energy +=
                    std::fabs(s.q[a] * s.q[b] * (coulomb(r) - coulomb(m.coulomb_cutoff)));
                missed.energy += std::fabs(lj(r));
                missed.virial += r * std::fabs(slope(lj, r));
                missed.count++;
            });
        }
    }
    return missed;
}

tern_verlet_options options_for(tern_coulomb_kind coulomb, double drift, double pressure,
                                int64_t search_interval)
{
    tern_verlet_options o = TERN_VERLET_OPTIONS_INIT;
    o.model = list_options(coulomb, 0.9).model;
    o.drift_tolerance = drift;
    o.pressure_tolerance = pressure;
    o.search_interval = search_interval;
    return o;
}

class Verlet : public PairTest
{
protected:
    tern_status try_choose(const Gas &gas, const tern_verlet_options &o, tern_verlet_schedule *out)
    {
        const tern_system system = gas.describe();
        return tern_verlet_choose(ctx, &o, &system, &gas.box, gas.x.data(), out);
    }

    tern_verlet_schedule choose(const Gas &gas, const tern_verlet_options &o)
    {
        tern_verlet_schedule s;
        ok(try_choose(gas, o, &s));
        EXPECT_TRUE(o.model.coulomb_cutoff <= s.inner_radius && s.inner_radius <= s.outer_radius);
        EXPECT_TRUE(s.prune_interval >= 1 && s.prune_interval <= s.search_interval);
        EXPECT_TRUE(o.search_interval == 0 || s.search_interval == o.search_interval);
        EXPECT_LE(s.drift, o.drift_tolerance);
        EXPECT_TRUE(o.pressure_tolerance <= 0 || s.pressure_error <= o.pressure_tolerance);
        return s;
    }

    // Runs the schedule. A list's missed energy comes back at once when it is renewed, so the
    // drift is the sum of that on each list's last step.
    void audit(const Gas &gas, const tern_verlet_options &o, int flights)
    {
        const tern_verlet_schedule s = choose(gas, o);
        tern_nbnxm_options lists =
            list_options(o.model.coulomb, 0.9, s.inner_radius, s.outer_radius);
        lists.density = s.density;
        Engine engine(ctx, gas, lists);
        Gas now = gas;
        double drift = 0, pressure = 0;
        int count = 0;
        for (int flight = 0; flight < flights; flight++) {
            const auto go = [&](int step) {
                now.x = fly(gas, 100 + flight, BOLTZMANN * o.temperature, step * o.time_step);
            };
            for (int first = 0; first < s.search_interval; first += s.prune_interval) {
                const int life = std::min(s.prune_interval, s.search_interval - first);
                go(first);
                engine.load(now);
                ok(tern_nbnxm_prune(engine.nbnxm));
                const std::vector<bool> listed = listed_or_excluded(engine, gas);
                go(first + life - 1);
                const Missed last = find_missed(now, o.model, listed);
                drift += last.energy / (s.search_interval * o.time_step * gas.size() * flights);
                count += last.count;
                if (o.pressure_tolerance <= 0)
                    continue;
                go(first + (flight * 7 + first / s.prune_interval * 3) % life); // any age
                pressure += find_missed(now, o.model, listed).virial * life / s.search_interval *
                            BAR / (3 * volume(gas.box) * flights);
            }
        }
        // The estimate may be cautious, but a buffer that is far too wide costs time.
        EXPECT_GT(count, 100);
        EXPECT_LT(drift, o.drift_tolerance);
        EXPECT_GT(drift, 0.25 * s.drift);
        if (o.pressure_tolerance > 0) {
            EXPECT_LT(pressure, o.pressure_tolerance);
            EXPECT_GT(pressure, 0.2 * s.pressure_error);
        }
    }

    static std::vector<bool> listed_or_excluded(const Engine &engine, const Gas &gas)
    {
        struct Table {
            size_t n;
            std::vector<bool> bits;
        } table = {gas.x.size(), std::vector<bool>(gas.x.size() * gas.x.size())};
        const auto mark = [](void *data, int32_t a, int32_t b) {
            Table &t = *static_cast<Table *>(data);
            t.bits[std::min(a, b) * t.n + std::max(a, b)] = true;
        };
        check(engine.ctx, tern_nbnxm_visit_pairs(engine.nbnxm, mark, &table));
        for (const auto &[a, b] : gas.excluded_pairs())
            mark(&table, a, b);
        return table.bits;
    }
};

TEST_P(Verlet, MeetsTheDriftToleranceForAtoms)
{
    const Gas gas = atoms(1, 3, 900, 0.5);
    audit(gas, options_for(TERN_COULOMB_EWALD, 0.005, 0, 20), 4);
    audit(gas, options_for(TERN_COULOMB_EWALD, 0.005, 0, 200), 1);
    audit(gas, options_for(TERN_COULOMB_CUTOFF, 0.5, 0, 100), 2);
}

TEST_P(Verlet, MeetsTheDriftToleranceForRotors)
{
    const Gas gas = rotors(2, 2.5f, 1500);
    audit(gas, options_for(TERN_COULOMB_EWALD, 0.005, 0, 100), 1);
    audit(gas, options_for(TERN_COULOMB_REACTION_FIELD, 0.05, 0, 20), 1);
}

TEST_P(Verlet, MeetsTheDriftToleranceInAThinHotGas)
{
    tern_verlet_options o = options_for(TERN_COULOMB_REACTION_FIELD, 0.2, 0, 0);
    o.temperature = 600;
    audit(atoms(3, 6, 600, 1), o, 4);
}

TEST_P(Verlet, MeetsTheDriftToleranceWithAPotentialSwitchOrAMesh)
{
    const Gas gas = atoms(7, 3, 900, 0);
    tern_verlet_options o = options_for(TERN_COULOMB_CUTOFF, 5e-5, 0, 100);
    o.model.lj_modifier = TERN_MODIFIER_POTENTIAL_SWITCH;
    o.model.lj_switch = 0.7;
    audit(gas, o, 2);
    o.model.lj_modifier = TERN_MODIFIER_SHIFT;
    o.model.lj_mesh = TERN_LJ_MESH_LORENTZ_BERTHELOT;
    audit(gas, o, 2);
}

TEST_P(Verlet, MeetsThePressureTolerance)
{
    audit(atoms(4, 3, 700, 0), options_for(TERN_COULOMB_CUTOFF, 1, 0.5, 200), 3);
}

TEST_P(Verlet, StricterDemandsNeverNarrowTheLists)
{
    const Gas gas = rotors(5, 3, 2700);
    using Options = tern_verlet_options;
    for (const auto &[demand, factor] :
         {std::pair(&Options::drift_tolerance, 0.3), std::pair(&Options::pressure_tolerance, 0.1),
          std::pair(&Options::temperature, 1.5), std::pair(&Options::time_step, 1.25)}) {
        Options o = options_for(TERN_COULOMB_EWALD, 0.02, 1, 40);
        const tern_verlet_schedule first = choose(gas, o);
        tern_verlet_schedule last = first;
        for (int step = 0; step < 6; step++) {
            o.*demand *= factor;
            const tern_verlet_schedule next = choose(gas, o);
            EXPECT_GE(next.outer_radius, last.outer_radius);
            // Pruning more often is the other way to meet a demand.
            EXPECT_TRUE(next.inner_radius >= last.inner_radius ||
                        next.prune_interval < last.prune_interval);
            last = next;
        }
        EXPECT_GT(last.outer_radius, first.outer_radius + 0.02);
    }
}

TEST_P(Verlet, LongerLivedListsAreWider)
{
    const Gas gas = rotors(6, 3, 2700);
    double last = 0;
    for (int interval : {1, 7, 20, 33, 100}) {
        const double radius =
            choose(gas, options_for(TERN_COULOMB_REACTION_FIELD, 0.005, 0.5, interval))
                .outer_radius;
        EXPECT_GT(radius, last);
        EXPECT_EQ(radius == 0.9, interval == 1);
        last = radius;
    }
}

TEST_P(Verlet, VacuumDoesNotLowerTheDensity)
{
    Gas drop = atoms(7, 20, 4000, 0.5, 0.12);
    const tern_verlet_options o = options_for(TERN_COULOMB_EWALD, 0.005, 0.5, 0);
    // Bins at the surface are partly empty.
    const double inside = 4000 / std::pow(4.8, 3), found = choose(drop, o).density;
    EXPECT_TRUE(found > 0.5 * inside && found < 1.05 * inside) << found;
}

TEST_P(Verlet, WatersAndSitesMoveAsTheirConstraintsAllow)
{
    Gas gas = rotors(8, 3, 1800);
    std::vector<tern_water> waters;
    std::vector<tern_vsite> sites;
    for (int32_t oxygen = 0; oxygen < 1800; oxygen += 2) {
        const int32_t hydrogen = gas.size();
        gas.add(gas.x[oxygen], 0.5, 1);
        gas.add(gas.x[oxygen], -0.5, 1);
        gas.masses.insert(gas.masses.end(), {1.008f, 0.0f});
        gas.constraints.push_back({{oxygen, hydrogen}, 0.1f});
        waters.push_back({{oxygen, oxygen + 1, hydrogen}, 0.1f, 0.16f});
        sites.push_back(
            {{hydrogen + 1, oxygen, oxygen + 1, hydrogen}, TERN_VSITE_3, 0.1f, 0.1f, 0});
    }
    const tern_verlet_options o = options_for(TERN_COULOMB_REACTION_FIELD, 0.005, 0, 50);
    tern_system system = gas.describe();
    const auto radius = [&] {
        tern_verlet_schedule s;
        ok(tern_verlet_choose(ctx, &o, &system, &gas.box, gas.x.data(), &s));
        return s.outer_radius;
    };
    const double constrained = radius();
    system.constraint_count = 0;
    EXPECT_GT(radius(), constrained + 0.05);
    system.water_count = waters.size();
    system.waters = waters.data();
    EXPECT_EQ(radius(), constrained);
    system.vsite_count = sites.size();
    system.vsites = sites.data();
    EXPECT_GT(radius(), constrained);
}

TEST_P(Verlet, SmallBoxesGetSchedulesThatFit)
{
    for (const tern_triangular &box : {cube(1.81f), dodecahedron(1.81f), dodecahedron(2.2f)}) {
        Gas gas = rotors(9, 1.81f, 400);
        gas.box = box;
        const tern_verlet_schedule s = choose(gas, options_for(TERN_COULOMB_EWALD, 0.005, 0.5, 0));
        EXPECT_NO_THROW(Engine(
            ctx, gas, list_options(TERN_COULOMB_EWALD, 0.9, s.inner_radius, s.outer_radius)));
    }
}

TEST_P(Verlet, RejectsBadInput)
{
    Gas gas = rotors(10, 2, 800);
    tern_verlet_schedule s;
    const auto rejects = [&](const tern_verlet_options &o, const char *words) {
        return fails(try_choose(gas, o, &s), TERN_ERR_ARGUMENT, words);
    };
    const tern_verlet_options good = options_for(TERN_COULOMB_EWALD, 0.005, 0.5, 10);
    using Options = tern_verlet_options;
    for (auto field : {&Options::time_step, &Options::temperature, &Options::drift_tolerance}) {
        for (double bad : {0.0, -1.0, double(NAN)}) {
            Options o = good;
            o.*field = bad;
            EXPECT_TRUE(rejects(o, "must be positive"));
        }
    }
    EXPECT_TRUE(rejects(options_for(TERN_COULOMB_EWALD, 0.005, 0.5, -1), "search interval"));
    EXPECT_TRUE(rejects(options_for(TERN_COULOMB_CUTOFF, 0.005, 0.5, 5000), "search more often"));
    EXPECT_TRUE(rejects(options_for(TERN_COULOMB_EWALD, 0.005, NAN, 0), "pressure tolerance"));
    EXPECT_TRUE(fails(try_choose(gas, good, nullptr), TERN_ERR_ARGUMENT, "NULL"));
    for (float bad : {-1.0f, NAN, INFINITY}) {
        gas.masses[3] = bad;
        EXPECT_TRUE(rejects(good, "atom 3"));
    }
    gas.masses[3] = 1;
    gas.q[4] = NAN;
    EXPECT_TRUE(rejects(good, "atom 4"));
    gas.q[4] = 0;
    gas.constraints[2].length = 0;
    EXPECT_TRUE(rejects(good, "constraint 2"));
    gas.constraints[2] = {{0, 800}, 0.1f};
    EXPECT_TRUE(rejects(good, "atom 800"));
    gas.constraints.clear();
    gas.box.yy = 0;
    EXPECT_TRUE(rejects(good, "diagonal"));
}

ON_BOTH_BACKENDS(Verlet);

} // namespace
