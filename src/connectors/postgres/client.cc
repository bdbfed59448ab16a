#include "connectors/postgres/client.h"

#include <libpq-fe.h>
#include <poll.h>

#include <charconv>

#include "base/error.h"
#include "base/library.h"
#include "connectors/net/machine.h"

namespace headrace::connectors::postgres {
namespace {

/// The functions of libpq, without their prefix.
struct Functions {
  Library library{"libpq.so.5"};
#define FUNCTION(name) decltype(PQ##name)* name = library.Find<decltype(PQ##name)>("PQ" #name)
  FUNCTION(clear);
  FUNCTION(connectdbParams);
  FUNCTION(consumeInput);
  FUNCTION(errorMessage);
  FUNCTION(exec);
  FUNCTION(finish);
  FUNCTION(flush);
  FUNCTION(freemem);
  FUNCTION(getCopyData);
  FUNCTION(getResult);
  FUNCTION(getisnull);
  FUNCTION(getlength);
  FUNCTION(getvalue);
  FUNCTION(ntuples);
  FUNCTION(pingParams);
  FUNCTION(putCopyData);
  FUNCTION(resultErrorField);
  FUNCTION(resultStatus);
  FUNCTION(serverVersion);
  FUNCTION(socket);
  FUNCTION(status);
#undef FUNCTION
};

const Functions& pq() {
  static const Functions functions;
  return functions;
}

// Without row_security=off, a policy would hide rows from a snapshot and say nothing.
constexpr const char* kSessionSettings =
    "-c DateStyle=ISO -c TimeZone=GMT -c IntervalStyle=postgres -c extra_float_digits=3 "
    "-c bytea_output=hex -c standard_conforming_strings=on -c client_min_messages=error "
    "-c row_security=off -c statement_timeout=0 -c idle_in_transaction_session_timeout=0";

Options Parameters(const Options& login, const std::string& database, bool replicates) {
  Options parameters{
      {"dbname", database},        {"options", kSessionSettings},
      {"client_encoding", "UTF8"}, {"application_name", "headrace"},
      {"connect_timeout", "15"},   {"keepalives_idle", "30"},
      {"gssencmode", "disable"},   {"replication", replicates ? "database" : "false"}};
  if (!login.Bool("trustServerCertificate", true)) parameters.Set("sslmode", "verify-full");
  for (const char* key : {"host", "port", "user", "password", "sslmode", "sslrootcert"}) {
    if (const auto value = login.Get(key)) parameters.Set(key, *value);
  }
  if (parameters.Get("sslmode") == "verify-full" && !parameters.Has("sslrootcert"))
    parameters.Set("sslrootcert", TrustedCertificates());
  return parameters;
}

std::string Quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

Lsn ParseLsn(std::string_view text) {
  Lsn high = 0, low = 0;
  const char* slash = std::from_chars(text.begin(), text.end(), high, 16).ptr;
  if (slash != text.end()) std::from_chars(slash + 1, text.end(), low, 16);
  return high << 32 | low;
}

std::string LsnText(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & UINT32_MAX); }

std::string Identifier(std::string_view name) { return Quoted(name, '"'); }
std::string Literal(std::string_view text) { return Quoted(text, '\''); }

Result::Result(pg_result* result) : result_(result, pq().clear) {}

int Result::rows() const { return pq().ntuples(result_.get()); }

bool Result::IsNull(int row, int column) const {
  return pq().getisnull(result_.get(), row, column);
}

std::string_view Result::At(int row, int column) const {
  return {pq().getvalue(result_.get(), row, column),
          static_cast<size_t>(pq().getlength(result_.get(), row, column))};
}

std::vector<std::string> Result::Texts() const {
  std::vector<std::string> texts;
  for (int row = 0; row < rows(); ++row) texts.emplace_back(At(row, 0));
  return texts;
}

Client::Client(const Options& login, const std::string& database, bool replicates)
    : server_(
          fmt::format("{}:{}/{}", login.Text("host", ""), login.Text("port", "5432"), database)),
      connection_(nullptr, pq().finish) {
  const Options parameters = Parameters(login, database, replicates);
  std::vector<const char*> keys, values;
  for (const auto& [key, value] : parameters) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(pq().connectdbParams(keys.data(), values.data(), /*expand_dbname=*/0));
  if (pq().status(connection_.get()) == CONNECTION_OK) return;
  const PGPing ping = pq().pingParams(keys.data(), values.data(), /*expand_dbname=*/0);
  throw Error(
      ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE ? kUnavailable : "POSTGRES_LOGIN_FAILED",
      "{}", Trim(pq().errorMessage(connection_.get())));
}

void Client::Fail(const pg_result* result) const {
  const auto field = [&](int code) {
    const char* text = pq().resultErrorField(result, code);
    return std::string(text ? text : "");
  };
  const std::string state = field(PG_DIAG_SQLSTATE);
  if (state.empty()) {
    throw Error(kUnavailable, "lost the connection to {}: {}", server_,
                Trim(pq().errorMessage(connection_.get())));
  }
  // Connection faults, deadlocks, and what an operator does, such as a shutdown.
  const bool passes = state.starts_with("08") || state.starts_with("40") || state.starts_with("57");
  throw Error(state == "55006" ? kSlotInUse
              : passes         ? kUnavailable
                               : "POSTGRES_ERROR",
              "{}: {}", server_, field(PG_DIAG_MESSAGE_PRIMARY))
      .Hint(std::string(Trim(field(PG_DIAG_MESSAGE_DETAIL) + " " + field(PG_DIAG_MESSAGE_HINT))));
}

int Client::server_version() const { return pq().serverVersion(connection_.get()); }

Result Client::Run(const std::string& statements) {
  pg_result* raw = pq().exec(connection_.get(), statements.c_str());
  Result result(raw);
  const ExecStatusType status = pq().resultStatus(raw);
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_COPY_BOTH)
    Fail(raw);
  return result;
}

std::optional<std::string> Client::Receive(std::chrono::milliseconds wait) {
  while (true) {
    char* bytes = nullptr;
    const int size = pq().getCopyData(connection_.get(), &bytes, /*async=*/1);
    const std::unique_ptr<char, void (*)(void*)> owner(bytes, pq().freemem);
    if (size > 0) return std::string(bytes, size);
    if (size < 0) {
      pg_result* end = size == -1 ? pq().getResult(connection_.get()) : nullptr;
      const Result kept(end);
      Fail(end);
    }
    pollfd readable{pq().socket(connection_.get()), POLLIN, 0};
    if (::poll(&readable, 1, static_cast<int>(wait.count())) <= 0) return std::nullopt;
    if (!pq().consumeInput(connection_.get())) Fail(nullptr);
  }
}

void Client::Send(std::string_view message) {
  if (pq().putCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
      pq().flush(connection_.get()) != 0) {
    Fail(nullptr);
  }
}

}  // namespace headrace::connectors::postgres
