// One test body for both back ends.
#ifndef TERN_TESTS_SUPPORT_BACKEND_H
#define TERN_TESTS_SUPPORT_BACKEND_H

#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <tern/gpu_utils.h>

// Frees a module when it goes out of scope. `Owned<tern_pbc> pbc(tern_pbc_destroy);` is filled by
// passing `pbc.out()` to the create call, and converts to the plain pointer.
template <typename T>
class Owned
{
public:
    explicit Owned(void (*destroy)(T *)) : destroy_(destroy) {}
    Owned(const Owned &) = delete;
    Owned &operator=(const Owned &) = delete;
    ~Owned()
    {
        destroy_(pointer_);
    }
    T **out()
    {
        destroy_(pointer_);
        pointer_ = nullptr;
        return &pointer_;
    }
    operator T *() const
    {
        return pointer_;
    }

private:
    void (*destroy_)(T *);
    T *pointer_ = nullptr;
};

// Ends the test with the context's message unless the status is TERN_OK.
inline void check(const tern_context *ctx, tern_status status)
{
    if (status != TERN_OK)
        throw std::runtime_error(std::string(tern_status_string(status)) + ": " +
                                 tern_context_message(ctx));
}

// An array in context memory.
template <typename T>
class Buffer
{
public:
    Buffer(tern_context *ctx, size_t count) : ctx_(ctx), count_(count)
    {
        check(ctx, tern_buffer_create(ctx, count * sizeof(T), &memory_));
    }
    Buffer(tern_context *ctx, const std::vector<T> &values) : Buffer(ctx, values.size())
    {
        write(values);
    }
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer()
    {
        tern_buffer_destroy(ctx_, memory_);
    }
    operator T *() const
    {
        return static_cast<T *>(memory_);
    }
    T *get() const
    {
        return static_cast<T *>(memory_);
    }

    // Both wait, and end the test if queued work raised a fault.
    void write(const std::vector<T> &values)
    {
        check(ctx_, tern_copy(ctx_, memory_, values.data(), count_ * sizeof(T)));
        check(ctx_, tern_context_wait(ctx_));
    }
    std::vector<T> read() const
    {
        std::vector<T> values(count_);
        check(ctx_, tern_copy(ctx_, values.data(), memory_, count_ * sizeof(T)));
        check(ctx_, tern_context_wait(ctx_));
        return values;
    }

private:
    tern_context *ctx_;
    size_t count_;
    void *memory_ = nullptr;
};

// Gives each test a context, or skips it where the back end is missing.
class BackendTest : public testing::TestWithParam<tern_backend>
{
protected:
    void SetUp() override
    {
        tern_device_info info;
        if (GetParam() == TERN_BACKEND_CUDA && tern_device_probe(0, &info) != TERN_OK)
            GTEST_SKIP() << "no GPU: " << info.problem;
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.backend = GetParam();
        options.thread_count = 2;
        ASSERT_EQ(tern_context_create(&options, ctx.out()), TERN_OK);
    }
    void ok(tern_status status) const
    {
        check(ctx, status);
    }
    bool says(const std::string &words) const
    {
        return std::string(tern_context_message(ctx)).find(words) != std::string::npos;
    }

    Owned<tern_context> ctx{tern_context_destroy};
};

// Runs a suite derived from BackendTest as Suite.Test/cpu and Suite.Test/cuda.
#define ON_BOTH_BACKENDS(suite)                                                                    \
    INSTANTIATE_TEST_SUITE_P(                                                                      \
        , suite, testing::Values(TERN_BACKEND_CPU, TERN_BACKEND_CUDA),                             \
        [](const auto &p) { return p.param == TERN_BACKEND_CPU ? "cpu" : "cuda"; })

#endif
