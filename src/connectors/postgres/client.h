#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"

struct pg_conn;
struct pg_result;

namespace headrace::connectors::postgres {

/// The server cannot be reached, or cannot serve now. Trying again may help.
inline constexpr std::string_view kUnavailable = "POSTGRES_UNAVAILABLE";
inline constexpr std::string_view kSlotInUse = "POSTGRES_SLOT_UNAVAILABLE";

/// A position in the write-ahead log.
using Lsn = uint64_t;
Lsn ParseLsn(std::string_view text);
std::string LsnText(Lsn lsn);

/// Any text as one name, and as one string, of PostgreSQL's SQL.
std::string Identifier(std::string_view name);
std::string Literal(std::string_view text);

/// Rows of text.
class Result {
 public:
  explicit Result(pg_result* result);

  int rows() const;
  bool IsNull(int row, int column) const;
  std::string_view At(int row, int column) const;
  /// The first column.
  std::vector<std::string> Texts() const;

 private:
  std::shared_ptr<pg_result> result_;
};

/// One session, whose values come as text in fixed forms. One thread uses it at a time.
class Client {
 public:
  /// `login` has the options of a connection.
  Client(const Options& login, const std::string& database, bool replicates = false);

  /// As `server_version_num` has it.
  int server_version() const;

  /// The result of the last of the statements.
  Result Run(const std::string& statements);

  // After START_REPLICATION.
  /// The next message, or nullopt if none comes in time.
  std::optional<std::string> Receive(std::chrono::milliseconds wait);
  void Send(std::string_view message);

 private:
  [[noreturn]] void Fail(const pg_result* result) const;

  std::string server_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace headrace::connectors::postgres
