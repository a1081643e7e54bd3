#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace kiln::test {

/// Checks a property from a fixed seed.
template <class Property>
void for_all(int cases, Property property) {
  rc::detail::TestParams params;
  params.seed = 2718;
  params.maxSuccess = cases;
  const auto result =
      rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

/// From `least` to `most`, whatever size the case has reached.
inline std::size_t pick(std::size_t least, std::size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

}  // namespace kiln::test
