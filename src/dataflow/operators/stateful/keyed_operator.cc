#include "dataflow/operators/stateful/keyed_operator.h"

#include "state/store.h"

namespace headrace::dataflow {

std::string KeyedOperator::Reshaped(const state::Record& entry, const Reshape& change) const {
  return change(0, *entry.value);
}

void KeyedOperator::Evict(state::Entry& entry) {
  ++counts.removed;
  store->Erase(entry);
}

}  // namespace headrace::dataflow
