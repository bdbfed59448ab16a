#include "connectors/postgres/slot.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/uuid.h"
#include "connectors/restarts.h"

namespace headrace::connectors::postgres {
namespace {

constexpr int64_t kWindowBytes = 32 << 20;
constexpr int64_t kKeptBytesMax = 4 * kWindowBytes;
constexpr size_t kKeptWindowsMax = 1000;

// Through to_jsonb, as older servers lack these columns: a row filter and a column list.
constexpr std::string_view kMembershipQuery = R"(
SELECT concat(p.oid, '/', r.oid)
FROM pg_catalog.pg_publication p
JOIN pg_catalog.pg_publication_tables t ON t.pubname = p.pubname
LEFT JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = {}
WHERE p.pubname = {} AND t.schemaname = {} AND t.tablename = {}
  AND p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
  AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL)";

/// A server takes a moment to notice that the slot's last reader has gone.
void OnceFree(const std::function<void()>& use) {
  constexpr int kAttemptsMax = 250;
  for (int attempt = 1;; ++attempt) {
    try {
      return use();
    } catch (const Error& error) {
      if (!error.Is(kSlotInUse) || attempt == kAttemptsMax) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

/// Nullopt if there is no such slot, or the server has given it up.
std::optional<Lsn> PositionOf(Client& client, const std::string& slot) {
  const Result found = client.Run(
      fmt::format("SELECT confirmed_flush_lsn FROM pg_catalog.pg_replication_slots WHERE slot_name "
                  "= {} AND wal_status IS DISTINCT FROM 'lost'",
                  Literal(slot)));
  return found.rows() == 0 ? std::nullopt : std::optional(ParseLsn(found.At(0, 0)));
}

/// PostgreSQL refuses UPDATE and DELETE on a published table that has no usable replica identity.
void CheckStaysWritable(Client& client, const Table& table) {
  const auto refusal = [&](std::string_view reason) {
    return Error(kNotIngestible, "publishing {} could make the database refuse its updates: {}",
                 table.name.ToString(), reason);
  };
  if (table.is_partitioned && !table.has_primary_key) {
    throw refusal("a new partition would have no replica identity")
        .Hint(
            "give it a primary key, or publish it yourself and name the publication in "
            "slot_config");
  }
  // Earlier servers do not mind.
  for (const std::string& column : table.unpublishable) {
    if (table.identity.contains(column) && PublishesGenerated(client)) {
      throw refusal(fmt::format("its replica identity has the virtual column `{}`", column))
          .Hint("set REPLICA IDENTITY to a key without virtual columns");
    }
  }
}

}  // namespace

Slot::~Slot() {
  if (!replication_ || confirmed_ == 0) return;
  replication_.reset();
  try {
    // Nothing says that the server has read the last status.
    WithClient([&](Client& client) { Advance(client); });
  } catch (...) {
    Warn(CurrentError().Within("the replication slot stays behind").ToString());
  }
}

std::string Slot::PublicationName() const {
  return spec_.publication.empty() ? spec_.name() : spec_.publication;
}

void Slot::Disconnect() {
  client_.reset();
  replication_.reset();
}

void Slot::Advance(Client& client) const {
  OnceFree([&] {
    client.Run(fmt::format(
        "SELECT pg_replication_slot_advance(slot_name, '{0}') FROM pg_catalog.pg_replication_slots "
        "WHERE slot_name = {1} AND confirmed_flush_lsn < '{0}' AND wal_status <> 'lost'",
        LsnText(confirmed_), Literal(spec_.name())));
  });
}

void Slot::Confirm(const std::string& reader, Lsn lsn) {
  WithClient([&](Client& client) {
    committed_.at(reader) = lsn;
    const Lsn least = std::ranges::min(committed_ | std::views::values);
    if (least <= confirmed_) return;
    confirmed_ = least;
    std::erase_if(windows_, [&](const auto& window) { return window->to <= least; });
    try {
      if (replication_) return replication_->Confirm(least);
    } catch (const Error&) {
      replication_.reset();
    }
    Advance(client);
  });
}

std::string Slot::Membership(const Table& table) {
  return WithClient([&](Client& client) {
    const Result found =
        client.Run(fmt::format(kMembershipQuery, table.id, Literal(PublicationName()),
                               Literal(table.name.schema), Literal(table.name.name)));
    return std::string(found.rows() == 0 ? "" : found.At(0, 0));
  });
}

bool Slot::PublishGenerated() {
  return WithClient([&](Client& client) {
    const std::string name = PublicationName();
    const Result lacking =
        client.Run("SELECT FROM pg_catalog.pg_publication WHERE pubgencols <> 's' AND pubname = " +
                   Literal(name));
    if (lacking.rows() == 0) return true;
    if (!spec_.publication.empty()) return false;
    client.Run(fmt::format("ALTER PUBLICATION {} SET (publish_generated_columns = stored)",
                           Identifier(name)));
    return true;
  });
}

void Slot::Publish(const Table& table) {
  WithClient([&](Client& client) {
    if (client.Run("SHOW wal_level").At(0, 0) != "logical") {
      throw Error("POSTGRES_NOT_REPLICATING", "the server's wal_level is not logical")
          .Hint("ALTER SYSTEM SET wal_level = logical, and restart it");
    }
    const std::string publication = PublicationName(), name = spec_.name();
    if (spec_.publication.empty() && Membership(table).empty()) {
      CheckStaysWritable(client, table);
      for (const Table& partition : PartitionsOf(client, table))
        CheckStaysWritable(client, partition);
      const Result known =
          client.Run("SELECT FROM pg_catalog.pg_publication WHERE pubname = " + Literal(name));
      if (known.rows() == 0) {
        client.Run(fmt::format("CREATE PUBLICATION {} WITH (publish_via_partition_root)",
                               Identifier(name)));
      }
      // Before the table is added, as its replica identity may have such a column.
      if (PublishesGenerated(client)) PublishGenerated();
      client.Run(
          fmt::format("ALTER PUBLICATION {} ADD TABLE {}", Identifier(name), table.OwnRows()));
    }
    if (Membership(table).empty()) {
      throw Error("POSTGRES_NOT_REPLICATING", "the publication {} does not have all changes of {}",
                  publication, table.name.ToString())
          .Hint(
              "add the table, with no row filter or column list; a partitioned one needs "
              "publish_via_partition_root");
    }
    if (PositionOf(client, name)) return;
    replication_.reset();
    client.Run(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_catalog.pg_replication_slots WHERE "
        "wal_status = 'lost' AND slot_name = " +
        Literal(name));
    client.Run(
        fmt::format("SELECT pg_create_logical_replication_slot({}, 'pgoutput')", Literal(name)));
  });
}

Slot::Snapshot Slot::TakeSnapshot() {
  const std::lock_guard lock(snapshot_mutex_);
  std::string name = "headrace_" + NewUuid();
  std::erase(name, '-');
  Client exporter(spec_.login(), spec_.database, /*replicates=*/true);
  const Result slot = exporter.Run(
      fmt::format("CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT", name));
  Snapshot snapshot{NewClient(), ParseLsn(slot.At(0, 1))};
  snapshot.client.Run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " +
                      Literal(slot.At(0, 2)));
  exporter.Run("DROP_REPLICATION_SLOT " + name);
  return snapshot;
}

Slot::LogEnd Slot::End() {
  return WithClient([](Client& client) {
    const Result end = client.Run("SELECT pg_current_wal_insert_lsn(), pg_current_wal_flush_lsn()");
    return LogEnd{ParseLsn(end.At(0, 1)), ParseLsn(end.At(0, 0))};
  });
}

void Slot::Connect(Client& client, Lsn from) {
  replication_.reset();
  const std::string name = spec_.name();
  // The server would start at the slot's position, and say nothing.
  if (const std::optional<Lsn> kept = PositionOf(client, name); !kept || *kept > from) {
    throw Error(kFullRefreshNeeded, "the replication slot {} no longer has the changes from {} on",
                name, LsnText(from));
  }
  OnceFree([&] {
    replication_.emplace(Client(spec_.login(), spec_.database, /*replicates=*/true), name,
                         PublicationName(), from);
  });
  replication_->Confirm(confirmed_);
}

std::shared_ptr<const Window> Slot::Read(Lsn from, Lsn until) {
  return WithClient([&](Client& client) {
    for (const auto& window : windows_) {
      if (window->from <= from && from < window->to) return window;
    }
    std::optional<Window> read;
    try {
      if (replication_ && replication_->position() == from)
        read = replication_->Read(until, kWindowBytes);
    } catch (const Error& error) {
      // The server ends a session that has been silent for long.
      if (!error.Is(kUnavailable)) throw;
    }
    if (!read) {
      Connect(client, from);
      read = replication_->Read(until, kWindowBytes);
    }
    int64_t bytes = read->bytes;
    for (const auto& window : windows_) bytes += window->bytes;
    for (; !windows_.empty() && (bytes > kKeptBytesMax || windows_.size() == kKeptWindowsMax);
         windows_.pop_front()) {
      bytes -= windows_.front()->bytes;
    }
    return windows_.emplace_back(std::make_shared<const Window>(*std::move(read)));
  });
}

}  // namespace headrace::connectors::postgres
