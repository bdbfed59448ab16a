#pragma once

#include <span>
#include <string>
#include <string_view>

namespace headrace::formats {

/// Whether `cell` is a number with a currency sign or a percent sign.
bool IsAmount(std::string_view cell);
inline constexpr const char* kAmountAdvice =
    "a number cannot have a currency sign or a percent sign; read the column as STRING, and take "
    "the sign off with regexp_replace or to_number";

/// If the cells of a STRING column are all dates or all numbers in a spelling that inference does
/// not take: a clause that says so, and which option reads them. Otherwise empty.
std::string AdviceOnSpelling(std::span<const std::string> cells);

}  // namespace headrace::formats
