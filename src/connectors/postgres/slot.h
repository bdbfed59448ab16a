#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "connectors/postgres/replication.h"

namespace headrace::connectors::postgres {

/// The one replication slot through which a pipeline reads the tables of a database, each at its
/// own pace. It moves no further than all of them have committed. Safe to share among threads.
class Slot {
 public:
  struct Spec {
    /// Gives the options of the connection.
    std::function<Options()> login;
    std::string database;
    /// Asked once the update has begun.
    std::function<std::string()> name;
    /// Empty for one of the slot's name, which Headrace makes and adds tables to.
    std::string publication;
  };

  /// A transaction that sees all that commits before `lsn`, and nothing else.
  struct Snapshot {
    Client client;
    Lsn lsn = 0;
  };

  struct LogEnd {
    Lsn flushed = 0;
    Lsn inserted = 0;
  };

  explicit Slot(Spec spec) : spec_(std::move(spec)) {}
  ~Slot();

  const std::string& database() const { return spec_.database; }

  Client NewClient() const { return {spec_.login(), spec_.database}; }

  /// Calls `use` with a plain session, which no other thread uses meanwhile.
  template <class Use>
  auto WithClient(Use use) {
    const std::lock_guard lock(mutex_);
    try {
      if (!client_) client_ = NewClient();
      return use(*client_);
    } catch (...) {
      Disconnect();
      throw;
    }
  }

  /// Makes the slot wait for `reader`, which is any name.
  void Expect(const std::string& reader) { committed_[reader] = 0; }
  /// Says that `reader` has committed all that commits before `lsn`.
  void Confirm(const std::string& reader, Lsn lsn);

  /// Makes the publication and the slot if they are missing. Throws unless `table` is in it then.
  void Publish(const Table& table);
  /// Has Headrace's own publication send stored generated columns from now on. Returns false if the
  /// publication is the user's, and does not send them. For servers that can.
  bool PublishGenerated();
  /// Text that changes if the table leaves the publication, even if it comes back; empty if it is
  /// not in it whole.
  std::string Membership(const Table& table);

  Snapshot TakeSnapshot();
  LogEnd End();
  /// A window that covers `from`. Throws FULL_REFRESH_NEEDED if the slot has passed that.
  std::shared_ptr<const Window> Read(Lsn from, Lsn until);

 private:
  std::string PublicationName() const;
  void Disconnect();
  void Connect(Client& client, Lsn from);
  void Advance(Client& client) const;

  Spec spec_;
  std::recursive_mutex mutex_;
  std::optional<Client> client_;
  std::optional<Replication> replication_;
  /// Kept for the readers that are behind.
  std::deque<std::shared_ptr<const Window>> windows_;
  std::map<std::string, Lsn> committed_;
  Lsn confirmed_ = 0;
  /// Each snapshot takes a slot for a moment, and a server has few.
  std::mutex snapshot_mutex_;
};

}  // namespace headrace::connectors::postgres
