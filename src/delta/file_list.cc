#include "delta/file_list.h"

#include <algorithm>
#include <compare>
#include <mutex>

// A list is two persistent treaps over the same entries: one in the order of the log, and one by
// key. An edit copies the nodes on its path and shares all others.
namespace headrace::delta {
namespace {

struct Entry {
  FilePtr file;
  uint64_t key_hash = 0;
  uint64_t sequence = 0;  ///< Grows along the log, with gaps where files were removed.
};

/// What is known of all files of a subtree.
struct Summary {
  size_t count = 0;
  int64_t latest_millis = INT64_MIN;
  bool all_have_row_ids = true;

  void Add(const Summary& other) {
    count += other.count;
    latest_millis = std::max(latest_millis, other.latest_millis);
    all_have_row_ids &= other.all_have_row_ids;
  }
};

struct Node;
using NodePtr = std::shared_ptr<Node>;

struct Node {
  Entry entry;
  /// The edit that made the node. Only that edit may change it.
  uint64_t edit = 0;
  NodePtr left, right;
  Summary summary;  ///< Kept only in the tree that is in the order of the log.
};

/// Looks random, by SplitMix64's finalizer, and so is independent of both orders.
uint64_t Priority(const NodePtr& node) {
  uint64_t bits = node->entry.sequence;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

using Order = std::strong_ordering (*)(const Entry&, const Entry&);

std::strong_ordering BySequence(const Entry& a, const Entry& b) {
  return a.sequence <=> b.sequence;
}

std::strong_ordering ByKey(const Entry& a, const Entry& b) {
  return a.key_hash != b.key_hash ? a.key_hash <=> b.key_hash : a.file->Key() <=> b.file->Key();
}

const Entry* FindByKey(const Node* node, const Entry& wanted) {
  while (node) {
    const auto side = ByKey(wanted, node->entry);
    if (side == 0) return &node->entry;
    node = (side < 0 ? node->left : node->right).get();
  }
  return nullptr;
}

/// Changes trees of one order. `edit` is greater than that of every node that they start with.
class TreeEditor {
 public:
  TreeEditor(Order order, uint64_t edit) : order_(order), edit_(edit) {}

  /// Adds `entry`, in place of any that is equal to it.
  void Put(NodePtr& tree, const Entry& entry) const {
    if (!tree) {
      tree = std::make_shared<Node>(entry, edit_);
      return;
    }
    const auto side = order_(entry, Own(tree).entry);
    if (side == 0) {
      tree->entry = entry;
      return;
    }
    const auto near = side < 0 ? &Node::left : &Node::right;
    const auto far = side < 0 ? &Node::right : &Node::left;
    NodePtr& child = (*tree).*near;
    Put(child, entry);
    if (Priority(child) <= Priority(tree)) return;
    NodePtr risen = std::move(child);
    child = std::move((*risen).*far);
    (*risen).*far = std::move(tree);
    tree = std::move(risen);
  }

  /// `tree` holds an entry that is equal to `entry`.
  void Erase(NodePtr& tree, const Entry& entry) const {
    const auto side = order_(entry, Own(tree).entry);
    if (side != 0) return Erase(side < 0 ? tree->left : tree->right, entry);
    tree = Join(std::move(tree->left), std::move(tree->right));
  }

  /// Brings the summaries of this edit's nodes up to date.
  Summary Summarize(const NodePtr& tree) const {
    if (!tree) return {};
    if (tree->edit != edit_) return tree->summary;
    const DataFile& file = *tree->entry.file;
    tree->summary = {1, file.time_millis, file.base_row_id.has_value()};
    tree->summary.Add(Summarize(tree->left));
    tree->summary.Add(Summarize(tree->right));
    return tree->summary;
  }

 private:
  Node& Own(NodePtr& node) const {
    if (node->edit != edit_) {
      node = std::make_shared<Node>(*node);
      node->edit = edit_;
    }
    return *node;
  }

  /// All entries of `low` come before those of `high`.
  NodePtr Join(NodePtr low, NodePtr high) const {
    if (!low || !high) return low ? low : high;
    if (Priority(low) > Priority(high)) {
      NodePtr& right = Own(low).right;
      right = Join(std::move(right), std::move(high));
      return low;
    }
    NodePtr& left = Own(high).left;
    left = Join(std::move(low), std::move(left));
    return high;
  }

  Order order_;
  uint64_t edit_;
};

Entry EntryOf(const FilePtr& file) { return {file, std::hash<std::string>()(file->Key())}; }

void AppendFiles(const Node* node, Files& files) {
  for (; node; node = node->right.get()) {
    AppendFiles(node->left.get(), files);
    files.push_back(node->entry.file);
  }
}

struct Trees {
  NodePtr in_order;
  NodePtr by_key;
  uint64_t edits = 0;
  uint64_t next_sequence = 0;
};

}  // namespace

struct FileList::State {
  Trees trees;
  Summary summary;
  mutable std::once_flag flattened;
  mutable Files files;
};

FileList& FileList::operator=(const Files& files) { return *this = FileList().With({}, files); }

FileList FileList::With(const Files& removes, const Files& adds) const {
  if (removes.empty() && adds.empty()) return *this;
  Trees trees = state_ ? state_->trees : Trees();
  ++trees.edits;
  const TreeEditor in_order(BySequence, trees.edits), by_key(ByKey, trees.edits);
  for (const FilePtr& file : removes) {
    const Entry wanted = EntryOf(file);
    const Entry* held = FindByKey(trees.by_key.get(), wanted);
    if (!held) continue;
    in_order.Erase(trees.in_order, *held);
    by_key.Erase(trees.by_key, wanted);
  }
  for (const FilePtr& file : adds) {
    Entry entry = EntryOf(file);
    const Entry* held = FindByKey(trees.by_key.get(), entry);
    entry.sequence = held ? held->sequence : trees.next_sequence++;
    in_order.Put(trees.in_order, entry);
    by_key.Put(trees.by_key, entry);
  }
  const Summary summary = in_order.Summarize(trees.in_order);
  FileList next;
  next.state_ = std::make_shared<const State>(std::move(trees), summary);
  return next;
}

size_t FileList::size() const { return state_ ? state_->summary.count : 0; }

int64_t FileList::LatestMillis() const {
  return state_ ? state_->summary.latest_millis : INT64_MIN;
}

bool FileList::AllHaveRowIds() const { return !state_ || state_->summary.all_have_row_ids; }

const Files& FileList::vector() const {
  static const Files kNone;
  if (!state_) return kNone;
  std::call_once(state_->flattened, [this] {
    state_->files.reserve(size());
    AppendFiles(state_->trees.in_order.get(), state_->files);
  });
  return state_->files;
}

}  // namespace headrace::delta
