#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::formats {

/// One of Debezium's change events, in the form that AUTO CDC takes.
struct DebeziumEvent {
  std::string op;
  /// A JSON object: the row after the change, or before a delete. None for a truncation.
  std::optional<std::string> data;
  /// Sorts as the positions in the database's log do.
  std::string sequence;
  /// The columns of `data`, if the event left out others as unchanged.
  std::optional<std::vector<std::string>> columns;
  std::string table;
};

/// Reads Kafka Connect's JSON, with or without its schema. One thread uses it at a time.
class DebeziumReader {
 public:
  DebeziumReader();
  ~DebeziumReader();

  /// Nullopt for a tombstone. Throws MALFORMED_DEBEZIUM_EVENT.
  std::optional<DebeziumEvent> Read(std::string_view text);

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

/// The parts of a MySQL event's sequence. Each sorts as text.
struct BinlogPlace {
  /// Nullopt for any other sequence.
  static std::optional<BinlogPlace> Of(std::string_view sequence);

  /// Whether this event, which was sent after `other`, is not later in the same log.
  bool IsWithin(const BinlogPlace& other) const;
  /// Whether a step of the connector's clock can explain that this was sent after `other`.
  bool IsSentNear(const BinlogPlace& other) const;

  /// By the connector's clock. The other parts stay the same when it sends the event again.
  std::string_view sent;
  std::string_view position;
  std::string_view server;
  std::string_view time;
};

}  // namespace headrace::formats
