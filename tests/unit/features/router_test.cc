#include "features/router.h"

#include <gmock/gmock.h>

#include "support/fixtures.h"

namespace headrace::features {
namespace {

TEST(Routes, ANamedPartIsOneSegment) {
  EXPECT_EQ(MatchPath("/p/:id/updates/:n", "/p/a.b/updates/7"),
            (PathParts{{"id", "a.b"}, {"n", "7"}}));
  EXPECT_EQ(MatchPath("/p/:id", "/p/a/"), (PathParts{{"id", "a"}}));
  EXPECT_EQ(MatchPath("/p/:id", "/p/"), (PathParts{{"id", ""}}));
  for (const char* path : {"/p", "/p/a/b", "/p/a//", "/q/a"})
    EXPECT_EQ(MatchPath("/p/:id", path), std::nullopt) << path;
  for (const char* path : {"/p/a", "/p/a/", "/p/a/stop/"})
    EXPECT_EQ(MatchPath("/p/:id/stop", path), std::nullopt) << path;
}

TEST(Routes, AWildcardIsAnyTextThatIsNotEmpty) {
  EXPECT_EQ(MatchPath("/e/*/run", "/e/a/b/run"), (PathParts{{"*", "a/b"}}));
  for (const char* path : {"/e//run", "/e/run", "/e/a"})
    EXPECT_EQ(MatchPath("/e/*/run", path), std::nullopt) << path;
}

TEST(Routes, AColonInsideASegmentIsText) {
  EXPECT_EQ(MatchPath("/streams:usage", "/streams:usage"), PathParts());
  EXPECT_EQ(MatchPath("/streams:usage", "/streamsX"), std::nullopt);
}

TEST(Routes, TheFirstThatFitsAnswers) {
  const Router<int> router{{{"GET", "/a", 1}, {"POST", "/a", 2}, {kWildcard, "/a*", 3}}};
  EXPECT_EQ(router.Find("POST", "/a").handler, 2);
  EXPECT_EQ(router.Find("PATCH", "/ab").handler, 3);
  EXPECT_THAT(testing::ErrorOf([&] { router.Find("PATCH", "/a"); }),
              ::testing::HasSubstr("ENDPOINT_NOT_FOUND: there is no call PATCH /a"));
}

}  // namespace
}  // namespace headrace::features
