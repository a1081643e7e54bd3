#include "run/watchdog.hpp"

#include <gtest/gtest.h>

namespace kiln {
namespace {

// Lane 0 works on, lane 1 stands still, and lane 2 waits for it.
Watchdog heard_until(int tenths, double duration, Phase phase = Phase::running) {
  Watchdog watchdog(0, 60);
  for (int tenth = 0; tenth <= tenths; ++tenth) {
    Pulse pulse;
    pulse.phase = phase;
    pulse.patience = 8;
    pulse.seconds_left = duration - tenth / 10.0;
    pulse.beats = {phase == Phase::ready ? 0 : static_cast<std::uint64_t>(tenth), 5, 5};
    pulse.waiting = {phase == Phase::ready, phase == Phase::ready, true};
    watchdog.hear(pulse, tenth / 10.0);
  }
  return watchdog;
}

TEST(Watchdog, NamesTheLaneThatStandsStillWhileOthersWork) {
  EXPECT_FALSE(heard_until(79, 100).stall(7.9));
  EXPECT_EQ(heard_until(82, 100).stall(8.2).value().lane, 1U);
}

TEST(Watchdog, IsQuickerOnceTheTimeIsUp) {
  EXPECT_FALSE(heard_until(19, 2).stall(1.9));
  EXPECT_TRUE(heard_until(21, 2).stall(2.1));
  Watchdog interrupted = heard_until(19, 100);
  interrupted.hurry();
  EXPECT_TRUE(interrupted.stall(1.9));
}

TEST(Watchdog, BlamesNoLaneWhenTheWholeWorkerIsSilent) {
  EXPECT_FALSE(heard_until(1, 100).stall(9).value().lane);
  EXPECT_TRUE(Watchdog(0, 10).stall(10.1));
}

TEST(Watchdog, LetsAReadyWorkerWaitForOthersAsLongAsItAnswers) {
  EXPECT_FALSE(heard_until(900, 1, Phase::ready).stall(90));
  EXPECT_TRUE(heard_until(900, 1, Phase::ready).stall(99));
}

}  // namespace
}  // namespace kiln
