#include "delta/clustering.h"

#include <algorithm>

#include "base/error.h"
#include "delta/compaction.h"
#include "delta/features.h"
#include "delta/new_files.h"
#include "delta/properties.h"
#include "delta/row_tracking.h"
#include "delta/scan.h"

namespace headrace::delta {
namespace {

using kernel::ExprPtr;

constexpr const char* kProvider = "liquid";
constexpr const char* kOrderedTag = "headrace.zOrdered";

ExprPtr KeyOf(const kernel::Rel& rows, const Schema& schema, const ColumnPath& path) {
  ExprPtr key;
  for (const std::string& name : path) {
    const Schema& fields = key ? key->type.fields() : schema;
    const auto at = key && !key->type.Is(TypeId::kStruct) ? std::nullopt : FindField(fields, name);
    if (!at)
      throw Error("COLUMN_NOT_DEFINED_IN_TABLE", "there is no column `{}` to order by", name)
          .Hint(DidYouMean(name, FieldNames(fields)));
    key = key ? MakeGetField(key, *at) : rows.output[*at].Ref();
  }
  if (!key->type.IsNested()) return key;
  throw Error("DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED",
              "`{}` is {}, and files cannot be skipped by that", JoinText(path, "."),
              key->type.ToSql());
}

/// Interleaves the leading bits of each row's rank in each key, so that skewed keys divide evenly.
ExprPtr ZValue(const std::vector<ExprPtr>& keys) {
  std::vector<ExprPtr> ranks;
  for (const ExprPtr& key : keys) {
    ranks.push_back(MakeExpr(kernel::Window{.name = "percent_rank", .order = {{}}}, TypeId::kDouble,
                             false, {key}));
  }
  const auto body = [](std::span<const kernel::ColumnView> shares, size_t rows,
                       kernel::ColumnWriter& out) {
    const int bits = std::clamp(62 / static_cast<int>(shares.size()), 1, 16);
    for (size_t row = 0; row < rows; ++row) {
      uint64_t z = 0;
      for (int bit = bits - 1; bit >= 0; --bit) {
        for (const kernel::ColumnView& share : shares) {
          z = z << 1 |
              (static_cast<uint64_t>(share.Get<double>(row) * ((1 << bits) - 1)) >> bit & 1);
        }
      }
      out.Set(row, z);
    }
  };
  return kernel::MakeCall({"z_value"}, body, TypeId::kLong, false, std::move(ranks));
}

}  // namespace

Files UnorderedFiles(const Snapshot& table) {
  Files files = table.files;
  std::erase_if(files, [](const FilePtr& file) {
    return !file->clustering_provider.empty() || file->tags.contains(kOrderedTag);
  });
  return files;
}

Files FilesToCluster(const Snapshot& table) {
  const int64_t small_bytes = CompactionPolicy::Thorough(table.metadata).small_bytes;
  const auto is_new = [](const FilePtr& file) { return file->clustering_provider.empty(); };
  Files files;
  std::ranges::copy_if(table.files, std::back_inserter(files), [&](const FilePtr& file) {
    return is_new(file) ||
           (file->clustering_provider == kProvider && (file->size < small_bytes || file->deleted));
  });
  const auto gains = [&](const FilePtr& file) { return is_new(file) || file->deleted; };
  return std::ranges::any_of(files, gains) ? files : Files();
}

std::optional<Transaction> Cluster(const kernel::Engine& engine, const SnapshotPtr& table,
                                   const Files& files, const std::vector<ColumnPath>& columns,
                                   const std::stop_token& stop) {
  CheckWritable(*table);
  const SnapshotPtr tracked = WithTrackedColumns(table);
  const Schema& schema = tracked->metadata.schema;
  const kernel::RelPtr rows = MakeScan(
      FixedSource(schema, ScanFiles(engine, tracked, WholeFiles(files), {schema}), table->root));
  std::vector<ExprPtr> keys, exprs = RefsOf(rows->output);
  for (const ColumnPath& path : columns) keys.push_back(KeyOf(*rows, schema, path));
  if (files.empty()) return std::nullopt;
  exprs.push_back(keys.size() == 1 ? keys[0] : ZValue(keys));
  const kernel::RelPtr keyed = MakeProject(rows, std::move(exprs));
  const kernel::RelPtr sorted =
      MakeProject(MakeRel(kernel::Sort{{keyed->output.back().Ref()}, {{}}}, {keyed}, keyed->output),
                  RefsOf(std::span(keyed->output).first(schema.size())));
  NewFiles written(engine, *tracked);
  RunParallel(engine, sorted, kernel::RunContext::For(*sorted, stop), written.Sinks());
  Files after = written.Take();
  for (FilePtr& file : after) {
    auto copy = std::make_shared<DataFile>(*file);
    if (ClusteringOf(*table).empty()) {
      copy->tags[kOrderedTag] = "true";
    } else {
      copy->clustering_provider = kProvider;
    }
    file = std::move(copy);
  }
  return Rearrangement(table, files, after);
}

}  // namespace headrace::delta
