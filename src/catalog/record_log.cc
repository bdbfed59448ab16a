#include "catalog/record_log.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "storage/overlap.h"

namespace headrace::catalog {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
/// A file whose number is a multiple of this holds all records; the others hold changes.
constexpr int64_t kWholeEvery = 64;

void Apply(const std::string& path, const std::string& text, Records& records) {
  try {
    const Json json = Json::parse(text);
    if (json.at("format") != kFormat) {
      throw Error("CATALOG_UNREADABLE", "{} is from a later version of Headrace", path);
    }
    for (const auto& [key, value] : json.at("records").items()) {
      records[key] = value.dump();
      if (value.is_null()) records.erase(key);
    }
  } catch (const Json::exception& error) {
    throw Error("CATALOG_UNREADABLE", "{} is damaged: {}", path, error.what());
  }
}

std::string Changes(const Records& before, const Records& after) {
  Json changes = Json::object();
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) changes[key] = nullptr;
  }
  for (const auto& [key, value] : after) {
    const auto old = before.find(key);
    if (old == before.end() || old->second != value) changes[key] = Json::parse(value);
  }
  return Json{{"format", kFormat}, {"records", changes}}.dump(1) + "\n";
}

}  // namespace

std::string RecordLog::PathOf(int64_t number) const {
  return storage::JoinPath(folder_, fmt::format("{:020}.json", number));
}

void RecordLog::CatchUp() {
  int64_t end = next_;
  if (records_) {
    while (files_.Stat(PathOf(end))) ++end;
    if (end == next_) return;
  } else {
    for (const storage::FileInfo& file : files_.List(folder_)) {
      const std::string_view name = storage::BaseName(file.path);
      end = std::max(end, ParseInt(name.substr(0, name.rfind(".json"))).value_or(-1) + 1);
    }
  }
  const int64_t whole = std::max<int64_t>(end - 1, 0) / kWholeEvery * kWholeEvery;
  Records records = whole < next_ ? *records_ : Records();
  storage::ReadInOrder(
      folder_, std::max(whole, next_), end,
      [&](int64_t number) { return files_.ReadAll(PathOf(number)); },
      [&](int64_t number, const std::string& text) { Apply(PathOf(number), text, records); });
  records_ = std::make_shared<const Records>(std::move(records));
  next_ = end;
}

std::shared_ptr<const Records> RecordLog::Read() {
  const std::lock_guard lock(mutex_);
  CatchUp();
  return records_;
}

int64_t RecordLog::Version() {
  const std::lock_guard lock(mutex_);
  CatchUp();
  return next_;
}

void RecordLog::Update(const std::function<void(Records&)>& change) {
  constexpr int kAttemptsMax = 1000;
  const std::lock_guard lock(mutex_);
  for (int attempt = 0; attempt < kAttemptsMax; ++attempt) {
    CatchUp();
    Records records = *records_;
    change(records);
    if (records == *records_) return;
    const std::string text = Changes(next_ % kWholeEvery == 0 ? Records() : *records_, records);
    if (!files_.PutIfAbsent(PathOf(next_), text)) continue;
    records_ = std::make_shared<const Records>(std::move(records));
    ++next_;
    return;
  }
  throw Error("CATALOG_BUSY", "other writers changed {} {} times in a row", folder_, kAttemptsMax);
}

}  // namespace headrace::catalog
