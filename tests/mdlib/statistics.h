// What the tests of the baths share.
#ifndef TERN_TESTS_MDLIB_STATISTICS_H
#define TERN_TESTS_MDLIB_STATISTICS_H

#include <cmath>
#include <vector>

constexpr double BOLTZMANN = 1.380649e-23 * 6.02214076e23 / 1000; // kJ/(mol K)

// Statistical tests are seeded, and allow this many standard errors.
constexpr double SIGMAS = 4;

inline double mean(const std::vector<double> &samples)
{
    double sum = 0;
    for (double sample : samples)
        sum += sample;
    return sum / double(samples.size());
}

// Between each sample and the one `lag` later; for 0, the variance.
inline double covariance(const std::vector<double> &samples, size_t lag = 0)
{
    const double centre = mean(samples);
    double sum = 0;
    for (size_t i = lag; i < samples.size(); i++)
        sum += (samples[i] - centre) * (samples[i - lag] - centre);
    return sum / double(samples.size() - lag);
}

#endif
