#include "kernel/fingerprint.h"

#include <gtest/gtest.h>

#include <sstream>

#include "plan/resolver.h"
#include "plan/session.h"
#include "sql/parser.h"

namespace headrace::testing {
namespace {

std::string FingerprintOf(const std::string& query) {
  Session session;
  return Fingerprint(*plan::ResolveQuery(*sql::ParseQuery(query), session).rel);
}

// Checkpoints hold this text. If it changes, every stored view is recomputed.
TEST(Fingerprint, KeepsTheTextOfItsVersion) {
  ASSERT_EQ(kernel::kFingerprintVersion, 1);
  std::istringstream cases(ReadFile(HEADRACE_TESTS_DIR "/unit/plan/fingerprints.txt"));
  int count = 0;
  for (std::string query; std::getline(cases, query); ++count) {
    std::string expected;
    for (std::string line; std::getline(cases, line) && !line.empty();) expected += line + "\n";
    EXPECT_EQ(FingerprintOf(query), expected);
  }
  EXPECT_EQ(count, 3);
}

TEST(Fingerprint, IgnoresNamesAndLayoutButNoConstant) {
  const std::string plain = FingerprintOf("SELECT id + 1 AS n FROM range(3)");
  EXPECT_EQ(FingerprintOf("select (R.ID)+1 m -- more\nfrom range(3) r"), plain);
  EXPECT_NE(FingerprintOf("SELECT id + 2 AS n FROM range(3)"), plain);
}

}  // namespace
}  // namespace headrace::testing
