#include "measure/sampler.hpp"

#include <gmock/gmock.h>

#include "measure/axes.hpp"
#include "system/clock.hpp"

namespace kiln {
namespace {

struct Sampled {
  Result result;
  std::size_t calls = 0;
};

Sampled sample(Sampling sampling, const std::function<Timing(double calls, int visit)>& timing,
               const std::vector<std::string>& phases = {}) {
  Sampled sampled;
  Sampler sampler(sampling, 1e-4);
  for (int visit = 0; !sampler.is_done(); ++visit) {
    const auto batch = [&](std::size_t calls) {
      sampled.calls += calls;
      return timing(static_cast<double>(calls), visit);
    };
    sampler.warm_up(batch);
    sampler.visit(batch, 0, [] { return false; });
  }
  sampler.describe(sampled.result, phases, 1);
  return sampled;
}

Timing steady(double calls, int /*visit*/) { return {1e-8 * calls, 1e-8 * calls}; }

TEST(Sampler, BatchesShortCallsAndStopsOnceTheMedianIsKnown) {
  const Result result = sample({1000, {}, {}}, steady).result;
  EXPECT_NEAR(result.seconds->median, 1e-8, 1e-15);
  EXPECT_GE(result.counter("batch"), 1e4);
  EXPECT_EQ(result.round_medians.size(), 4U);
}

TEST(Sampler, ShowsDriftBetweenRoundsAsSpread) {
  const Result result = sample({1000, {}, {}}, [](double calls, int visit) {
                          return steady(calls * (1 + 0.1 * visit), 0);
                        }).result;
  EXPECT_EQ(result.round_medians.size(), 6U);
  EXPECT_GT(result.seconds->stdev, 1e-9);
}

TEST(Sampler, TakesFixedCounts) {
  for (const std::size_t count : {1, 3, 7, 100}) {
    const Sampled sampled =
        sample({{}, count, 0}, [](double calls, int) { return steady(1e5 * calls, 0); });
    EXPECT_EQ(sampled.result.counter("samples"), count);
    EXPECT_EQ(sampled.calls, count);
    EXPECT_GE(sample({{}, count, {}}, steady).result.counter("batch"), 1e4);
  }
}

TEST(Sampler, KeepsToItsTime) {
  const auto slow = [](double calls, int /*visit*/) {
    sleep_seconds(0.01);
    return steady(1e6 * calls, 0);
  };
  EXPECT_LE(sample({0.03, {}, {}}, slow).result.counter("samples"), 3);
}

TEST(Sampler, DistrustsADeviceClockThatDisagreesWithTheHosts) {
  for (const double share : {0.0, 0.14, 3.0}) {
    const Result result = sample({1000, {}, {}}, [&](double calls, int) {
                            return Timing{0.01 * calls, 0.01 * calls * share};
                          }).result;
    EXPECT_DOUBLE_EQ(result.seconds->median, 0.01);
    EXPECT_THAT(result.notes, testing::ElementsAre(testing::HasSubstr("host's clock")));
  }
}

TEST(Sampler, PhasesAddUpToTheTotal) {
  const Result result = sample({{}, 3, 0},
                               [](double, int) {
                                 return Timing{4.4, 4.4, {1, 3}};
                               },
                               {"in", "out"})
                            .result;
  EXPECT_DOUBLE_EQ(result.phases.at("in"), 1.1);
  EXPECT_DOUBLE_EQ(result.phases.at("out"), 3.3);
}

std::string cases_of(const std::vector<std::string>& names, const std::vector<std::string>& axes,
                     bool light = false) {
  const Suite suite{
      {"a.one", {}, {Choice{"type", {"f32", "f64"}, {"f64"}}, Count{"n", {5, 6}, {7}}}},
      {"ab", {}, {Choice{"type", {"c64"}}}}};
  std::string text;
  for (const Case& one : expand_cases(suite, {names, axes, light}))
    text += to_text(one.params) + (one.refusal.empty() ? ";" : "!");
  return text;
}

TEST(Axes, MultiplyOutInEverySpelling) {
  EXPECT_EQ(cases_of({"a"}, {}), "n=5 type=f64;n=6 type=f64;");
  EXPECT_EQ(cases_of({}, {}, true), "n=7 type=f64;type=c64;");
  EXPECT_EQ(cases_of({"a.one"}, {"n=[1, 2Ki]", "type=F32", "n=1,3MiB"}),
            "n=1 type=f32;n=2048 type=f32;n=3145728 type=f32;");
  EXPECT_EQ(cases_of({"a"}, {"n=[100:350:100]"}), "n=100 type=f64;n=200 type=f64;n=300 type=f64;");
  EXPECT_EQ(cases_of({"a"}, {"n[pow2]=[30:34:4]"}),
            "n=1073741824 type=f64;n=17179869184 type=f64;");
  EXPECT_EQ(cases_of({}, {"n=1", "type=c64"}), "n=1 type=c64!type=c64;");
}

}  // namespace
}  // namespace kiln
