#include "kernel/duck/errors.h"

#include "base/cancel.h"
#include "base/memory_budget.h"
#include "base/text.h"
#include "kernel/duck/database.h"
#include "storage/temporary_folder.h"

namespace headrace::kernel::duck {
namespace {

// DuckDB passes errors as JSON, which cannot hold every byte.
std::string Escape(std::string_view text) {
  return PercentEncode(text, [](unsigned char c) { return c >= ' ' && c < 0x7F && c != '%'; });
}

Error Unpack(const duckdb::unordered_map<std::string, std::string>& info) {
  const auto get = [&](const char* key) { return PercentDecode(info.at(key)); };
  Place place{nullptr, std::stoi(get("line")), std::stoi(get("column"))};
  if (!get("file").empty()) place.file = std::make_shared<const std::string>(get("file"));
  return Error(get("headrace_class"), "{}", get("text")).At(place).Hint(get("hint"));
}

}  // namespace

void RethrowIntoDuck() {
  const Error error = CurrentError();
  const Place& place = error.place();
  throw duckdb::Exception({{"headrace_class", error.error_class()},
                           {"text", Escape(error.message())},
                           {"hint", Escape(error.hint())},
                           {"file", place.file ? Escape(*place.file) : ""},
                           {"line", std::to_string(place.line)},
                           {"column", std::to_string(place.column)}},
                          duckdb::ExceptionType::INVALID_INPUT, error.error_class());
}

Error FromDuckError(const duckdb::ErrorData& error) {
  if (error.ExtraInfo().contains("headrace_class")) return Unpack(error.ExtraInfo());
  const std::string& full = error.RawMessage();
  const std::string text = full.substr(0, full.find('\n'));
  if (text.starts_with("More than one row returned by a subquery")) {
    return Error("SCALAR_SUBQUERY_TOO_MANY_ROWS",
                 "a subquery used as a value gave more than one row");
  }
  switch (error.Type()) {
    case duckdb::ExceptionType::INTERRUPT:
      return Error(kCanceled, "stopped on request");
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      if (text.starts_with("failed to offload")) return storage::SpillFailure(text);
      return Error(kOutOfMemory, "{}", text).Hint("give a larger --memory");
    case duckdb::ExceptionType::IO:
      if (text.find(kSpillFolderPrefix) != std::string::npos) return storage::SpillFailure(text);
      return Error("KERNEL_ERROR", "{}", text);
    case duckdb::ExceptionType::OUT_OF_RANGE:
    case duckdb::ExceptionType::CONVERSION:
      return Error("ARITHMETIC_OVERFLOW", "{}", text);
    case duckdb::ExceptionType::BINDER:
    case duckdb::ExceptionType::NOT_IMPLEMENTED:
      return Unsupported("this query: " + text);
    default:
      return Error("KERNEL_ERROR", "{}", text);
  }
}

Error CaughtError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return FromDuckError(duckdb::ErrorData(error));
  }
}

}  // namespace headrace::kernel::duck
