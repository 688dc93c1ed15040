#include <functional>

#include "simulation/fixture.h"

namespace
{

// A spring between two atoms, worked out on the host.
struct Spring {
    static constexpr int32_t ATOMS[2] = {0, 40};
    static constexpr float PARAMETERS[2] = {0.2f, 800.0f};
    tern_context *ctx;
    std::function<tern_status(int64_t, tern_vec3 *)> meddle;

    static tern_status call(void *data, const tern_force_call *c)
    {
        const Spring *self = static_cast<Spring *>(data);
        tern_vec3 x[2];
        for (int k = 0; k < 2; k++)
            check(self->ctx, tern_copy(self->ctx, &x[k], c->x + ATOMS[k], sizeof x[k]));
        check(self->ctx, tern_context_wait(self->ctx));
        const Vec d = Vec(x[0]) - Vec(x[1]);
        const double stretch = norm(d) - PARAMETERS[0],
                     energy = 0.5 * PARAMETERS[1] * stretch * stretch;
        const Vec pull = (-PARAMETERS[1] * stretch) * unit(d);
        Floats f = narrow({pull, -1.0 * pull});
        const double r[3] = {d.x, d.y, d.z}, p[3] = {pull.x, pull.y, pull.z};
        double virial[9];
        for (int k = 0; k < 9; k++)
            virial[k] = -0.5 * r[k / 3] * p[k % 3];
        const tern_status status = self->meddle ? self->meddle(c->step, f.data()) : TERN_OK;
        for (int k = 0; k < 2; k++)
            check(self->ctx, tern_copy(self->ctx, c->f + ATOMS[k], &f[k], sizeof f[k]));
        check(self->ctx, tern_copy(self->ctx, c->energy, &energy, sizeof energy));
        check(self->ctx, tern_copy(self->ctx, c->virial, virial, sizeof virial));
        check(self->ctx, tern_context_wait(self->ctx));
        return status;
    }
};

class Callback : public SimulationTest
{
protected:
    void start(tern_virial_source virial = TERN_VIRIAL_GIVEN)
    {
        quicken();
        ok(create());
        spring.ctx = ctx;
        ok(tern_simulation_add_force(sim, Spring::call, &spring, virial));
    }
    Spring spring = {};
};

TEST_P(Callback, EqualsTheBuiltInSpringUnderABarostat)
{
    const tern_system plain = input.system;
    std::vector<tern_bonded_list> lists(plain.bonded, plain.bonded + plain.bonded_count);
    lists.push_back({TERN_TERM_SPRING, 1, Spring::ATOMS, Spring::PARAMETERS});
    input.system.bonded = lists.data(), input.system.bonded_count = lists.size();
    quicken();
    ok(create());
    const tern_observables expected = observe();
    const Vecs expected_forces = widen(forces);
    const State end = after(25);
    ASSERT_GT(expected.terms[TERN_TERM_SPRING], 20.0);
    input.system = plain;
    for (const tern_virial_source virial : {TERN_VIRIAL_GIVEN, TERN_VIRIAL_FROM_FORCES}) {
        start(virial);
        const tern_observables o = observe();
        EXPECT_NEAR(o.terms[TERN_TERM_CUSTOM], expected.terms[TERN_TERM_SPRING], 1e-3);
        EXPECT_NEAR(o.potential, expected.potential, 1e-3);
        EXPECT_LT(distance(forces, expected_forces), 2e-3);
        for (int k = 0; k < TERN_COMPONENTS; k++) // the constraints' part has rounding of its own
            EXPECT_NEAR(o.virial[k], expected.virial[k], 0.2) << k;
        EXPECT_LT(distance(after(25).x, widen(end.x)), 2e-4);
    }
}

TEST_P(Callback, AnUnknownVirialRulesOutThePressure)
{
    start();
    EXPECT_EQ(tern_simulation_add_force(sim, Spring::call, &spring, TERN_VIRIAL_UNKNOWN),
              TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("barostat"));
    settings.piston.kind = TERN_BAROSTAT_NONE;
    start(TERN_VIRIAL_UNKNOWN);
    EXPECT_TRUE(std::isnan(observe().pressure));
    ok(tern_simulation_remove_forces(sim));
    EXPECT_FALSE(std::isnan(observe().pressure));
    EXPECT_EQ(observe().terms[TERN_TERM_CUSTOM], 0.0);
}

TEST_P(Callback, AFailureOrAnInstabilityLosesNothing)
{
    start();
    const State expected = after(25);
    start();
    spring.meddle = [this](int64_t step, tern_vec3 *) {
        return step == 7 ? tern_simulation_step(sim, 1) : TERN_OK;
    };
    EXPECT_EQ(tern_simulation_step(sim, 25), TERN_ERR_ARGUMENT);
    EXPECT_TRUE(says("failed at step 7"));
    EXPECT_EQ(tern_simulation_next_step(sim), 7);
    EXPECT_EQ(tern_simulation_evaluate(sim, nullptr, nullptr), TERN_ERR_ARGUMENT);
    for (const auto &[force, words] : {std::pair{NAN, "a custom force"}, {1e8f, "not examined"}}) {
        spring.meddle = [size = force](int64_t step, tern_vec3 *f) {
            return f->x = step == 14 ? size : f->x, TERN_OK;
        };
        EXPECT_EQ(tern_simulation_step(sim, 18), TERN_ERR_UNSTABLE);
        EXPECT_TRUE(says("at step 14") && says(words)) << tern_context_message(ctx);
        EXPECT_EQ(tern_simulation_next_step(sim), 10);
        ok(tern_simulation_step(sim, 4));
        EXPECT_EQ(tern_simulation_evaluate(sim, nullptr, nullptr), TERN_ERR_UNSTABLE);
        EXPECT_EQ(tern_simulation_next_step(sim), 14);
    }
    spring.meddle = nullptr;
    EXPECT_EQ(after(11), expected);
}

ON_BOTH_BACKENDS(Callback);

} // namespace
