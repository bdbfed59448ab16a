#pragma once

#include <span>
#include <string_view>

#include "types/data_type.h"
#include "types/settings.h"

// What changes an inferred schema. Names match ignoring case.
namespace headrace::connectors {

/// A stream's options have changed, and would infer another schema than the stored one.
inline constexpr const char* kStoredSchemaDiffers = "CF_STORED_SCHEMA_DIFFERS";

/// `schema` with the types that `hints` give, such as "day DATE, stops.element.id INT". Fields that
/// it lacks are added.
Schema ApplyHints(const Schema& schema, std::string_view hints, const Dialect& dialect);

/// `schema` with the fields that only `found` has added to the end of their struct. No type
/// changes.
Schema AddNewFields(const Schema& schema, const Schema& found);

/// The dotted names of the fields that `wider` has beyond `schema`.
std::vector<std::string> NewFieldNames(const Schema& schema, const Schema& wider);

/// `schema` with each type widened to hold that in `found`, where Delta's rules allow that.
Schema WidenTypes(const Schema& schema, const Schema& found, bool widens_dates);

/// "`a` from INT to BIGINT" for each field whose type differs in `wider`.
std::vector<std::string> TypeChanges(const Schema& schema, const Schema& wider);

/// What other options change in `stored`, given what the earlier ones (`before`) and they (`now`)
/// infer from the same files: each field that they no longer find, or give a type that it cannot
/// take for its own.
std::vector<std::string> ReshapedFields(const Schema& stored, const Schema& before,
                                        const Schema& now);

/// "a, b, c and 4 more".
std::string NameSome(std::span<const std::string> names);

}  // namespace headrace::connectors
