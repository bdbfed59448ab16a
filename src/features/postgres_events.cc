#include <fmt/ranges.h>

#include <mutex>

#include "connectors/postgres/client.h"
#include "features/event_store.h"
#include "types/base64.h"

namespace headrace::features {
namespace {

namespace postgres = connectors::postgres;

std::string Bytes(std::string_view bytes) { return "'" + EncodeBase64(bytes) + "'"; }

class PostgresEvents final : public EventStore {
 public:
  PostgresEvents(const Options& login, const std::string& table)
      : client_(login, login.Text("database", "postgres")),
        table_("pg_temp." + postgres::Identifier(table)) {
    client_.Run(
        fmt::format("CREATE TABLE {0} (entity text, micros bigint, cells text); CREATE INDEX ON "
                    "{0} (entity, micros)",
                    table_));
  }

  void Add(std::span<const Event> events) override {
    std::vector<std::string> values;
    for (const auto& [entity, micros, row] : events)
      values.push_back(fmt::format("({},{},{})", Bytes(entity), micros, Bytes(row)));
    if (!values.empty())
      Run(fmt::format("INSERT INTO {} VALUES {}", table_, fmt::join(values, ",")));
  }

  std::vector<std::string> Between(const std::string& entity, int64_t start, int64_t end,
                                   bool only_last) override {
    std::vector<std::string> rows =
        Run(fmt::format(
                "SELECT cells FROM {} WHERE entity = {} AND micros >= '{}' AND micros < {} {}",
                table_, Bytes(entity), start, end,
                only_last ? "ORDER BY micros DESC FETCH FIRST ROW WITH TIES" : ""))
            .Texts();
    for (std::string& row : rows) row = DecodeBase64(row).value();
    return rows;
  }

  void DropBefore(int64_t micros, bool keeps_last) override {
    const std::string last = fmt::format(
        "(SELECT max(micros) FROM {} WHERE entity = old.entity AND micros < '{}')", table_, micros);
    Run(fmt::format("DELETE FROM {} old WHERE micros < {}", table_,
                    keeps_last ? last : fmt::format("'{}'", micros)));
  }

 private:
  postgres::Result Run(const std::string& statement) {
    const std::lock_guard lock(mutex_);
    return client_.Run(statement);
  }

  std::mutex mutex_;
  postgres::Client client_;
  std::string table_;
};

}  // namespace

std::unique_ptr<EventStore> EventsInPostgres(const Options& login, const std::string& table) {
  return std::make_unique<PostgresEvents>(login, table);
}

}  // namespace headrace::features
