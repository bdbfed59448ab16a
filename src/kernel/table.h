#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernel/batch.h"

namespace headrace::kernel {

/// Hands out batches in order. One thread drives it at a time.
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  /// The next batch, which may be empty, or null at the end. The reader owns it; the caller may
  /// change it, and use it until the next call.
  virtual Batch* Next() = 0;
};

/// A stretch of a table that one thread reads.
struct Split {
  /// Roughly how much work it is, as bytes of input.
  int64_t bytes = 0;
  std::function<std::unique_ptr<BatchReader>()> open;
};

/// A condition that every wanted row meets. A table may use it to skip data, but need not apply it.
struct Predicate {
  enum class Test { kIn, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kIsNull, kIsNotNull };
  size_t column = 0;  ///< In the table's schema.
  Test test = Test::kIn;
  std::vector<Value> values;  ///< Of the column's type, and not NULL.
};

struct ScanRequest {
  /// The columns of each batch, as distinct positions in the schema. There may be none.
  std::vector<size_t> columns;
  std::vector<Predicate> predicates;
};

/// A fixed set of rows. Safe to share among threads.
class Table {
 public:
  virtual ~Table() = default;
  /// The rows, in order. The splits may be opened on any thread while the table lives.
  virtual std::vector<Split> Splits(const ScanRequest& request) const = 0;
  /// A guess, for ordering joins.
  virtual int64_t EstimateRows() const = 0;
  /// Text that is the same only if the rows are, also in another process; empty if there is none.
  virtual std::string Version() const { return ""; }
};

/// What a plan reads from: a name for rows that may change over time.
class Source {
 public:
  virtual ~Source() = default;
  virtual const Schema& schema() const = 0;
  /// How many of the schema's last columns `*` leaves out, such as `_metadata`.
  virtual size_t hidden_columns() const { return 0; }
  /// A stream has no snapshot: the dataflow gives it a table for each epoch.
  virtual bool is_stream() const { return false; }
  /// For plans, lineage and messages. Holds no secret.
  virtual std::string Describe() const = 0;
  /// The rows as they are now.
  virtual std::shared_ptr<const Table> Snapshot() const = 0;
};

using SourcePtr = std::shared_ptr<const Source>;
using TablePtr = std::shared_ptr<const Table>;

/// A source whose rows never change.
SourcePtr FixedSource(Schema schema, TablePtr table, std::string description);

/// A table over batches that own their data, with that many in each split.
TablePtr MemoryTable(std::vector<Batch> batches, size_t split_batches = 60);

/// `rows` as batches; each row has a value for each of `types`.
std::vector<Batch> BatchesOf(const std::vector<DataType>& types,
                             std::span<const Value::Items> rows);

/// The reverse of BatchesOf.
void AppendRows(const Batch& batch, std::vector<Value::Items>& rows);

}  // namespace headrace::kernel
