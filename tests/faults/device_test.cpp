// What a user is told about a GPU that cannot be used.
#include "faults/injection.h"
#include "mdrun/outputs.h"
#include "support/backend.h"

namespace
{

class Device : public testing::Test
{
protected:
    void SetUp() override
    {
        tern_device_info info;
        if (tern_device_probe(0, &info) == TERN_ERR_NO_CUDA)
            GTEST_SKIP() << "no GPU: " << info.problem;
    }
    void TearDown() override
    {
        pretended_gpu = nullptr;
    }

    static void expect_advice(const PretendedGpu &gpu, const std::string &cause,
                              const std::string &remedy)
    {
        pretended_gpu = &gpu;
        tern_device_info info;
        EXPECT_EQ(tern_device_probe(0, &info), TERN_ERR_DEVICE);
        EXPECT_TRUE(contains(info.problem, cause) && contains(info.problem, remedy))
            << info.problem;
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = TERN_BACKEND_CUDA;
        tern_context *ctx = nullptr;
        EXPECT_EQ(tern_context_create(&options, &ctx), TERN_ERR_DEVICE);
        pretended_gpu = nullptr;
    }
};

TEST_F(Device, EachCauseHasItsRemedy)
{
    expect_advice({0}, "no NVIDIA driver", "install one");
    expect_advice({11040, 90, PretendedGpu::OLD_DRIVER}, "CUDA 11.4", "update the driver");
    expect_advice({99000, 90, PretendedGpu::HIDDEN}, "no CUDA-capable", "CUDA_VISIBLE_DEVICES");
    expect_advice({99000, 61}, "capability 6.1", "7.5 or later");
    expect_advice({99000, 86, PretendedGpu::NO_CODE}, "no kernel image", "ARCHITECTURES=86");
    expect_advice({99000, 90, PretendedGpu::FULL}, "out of memory", "end other programs");
    expect_advice({99000, 90, PretendedGpu::BUSY}, "busy", "end other programs");
}

TEST_F(Device, TheOldestSupportedCardPasses)
{
    const PretendedGpu gpu = {99000, 75};
    pretended_gpu = &gpu;
    tern_device_info info;
    EXPECT_EQ(tern_device_probe(0, &info), TERN_OK) << info.problem;
    pretended_gpu = nullptr;
}

} // namespace
