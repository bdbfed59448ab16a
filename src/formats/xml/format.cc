#include <nlohmann/json.hpp>

#include "base/log.h"
#include "formats/inferred_types.h"
#include "formats/record_reader.h"
#include "formats/xml/decoder.h"
#include "formats/xml/inference.h"
#include "formats/xml/records.h"

namespace headrace::formats {
namespace {

using Json = nlohmann::json;

struct XmlRules {
  explicit XmlRules(const FormatSpec& spec)
      : options(spec.options, spec.settings),
        row_tag(spec.options.Text("rowTag", "")),
        types(spec.only_numbers  ? XmlInference::Types::kOnlyNumbers
              : spec.infer_types ? XmlInference::Types::kAll
                                 : XmlInference::Types::kOnlyStrings) {
    if (!row_tag.empty() && row_tag.find_first_of("<>") == row_tag.npos) return;
    throw Error("XML_ROW_TAG_MISSING", "XML files need the option `rowTag`")
        .Hint("name the element that makes a row, as in rowTag => 'book'");
  }

  XmlOptions options;
  std::string row_tag;
  XmlInference::Types types;
};

/// Several values under one name become an array.
Json AsJson(std::span<const XmlDecoder::Rescued> values, const ReadRequest& request) {
  Json root = Json::object();
  const auto add = [](Json& slot, Json value) -> Json& {
    if (slot.is_null()) return slot = std::move(value);
    if (!slot.is_array()) slot = Json::array({std::move(slot)});
    return slot.emplace_back(std::move(value));
  };
  for (const auto& [path, text] : values) {
    if (request.Ignores(path[0])) continue;
    Json* object = &root;
    for (size_t i = 0; i + 1 < path.size(); ++i) {
      Json& slot = (*object)[path[i]];
      object = slot.is_object() ? &slot : &add(slot, Json::object());
    }
    add((*object)[path.back()], text);
  }
  return root;
}

class XmlReader final : public RecordReader {
 public:
  XmlReader(TextPart part, const XmlRules& rules, ReadRequest wanted)
      : RecordReader(std::move(part), rules.options, std::move(wanted)),
        rules_(rules),
        records_(text(), rules.row_tag, rules.options),
        decoder_(request().schema, rules.options,
                 request().rescue ? XmlDecoder::Strays::kRescue : XmlDecoder::Strays::kPassOver) {}

 private:
  bool ReadRecord(size_t row, Record& record) override {
    if (!records_.Next()) {
      if (!has_rows_ && records_.other_names().size() > 1) NoticeNoRows();
      return false;
    }
    has_rows_ = true;
    record.text = records_.text();
    record.line = records_.line();
    record.problem = ParseXml(record.text, document_);
    const pugi::xml_node element =
        record.problem.empty() ? document_.document_element() : pugi::xml_node();
    decoder_.Decode(element, columns(), row);
    if (decoder_.met_unknown() && request().on_new_fields) {
      XmlInference inference(rules_.options, rules_.types);
      inference.Add(element);
      request().on_new_fields(XmlInference::Settle(inference.Draft(), rules_.options));
    }
    if (element && !request().rescue) record.problem = decoder_.first_incompatibility();
    if (decoder_.rescued().empty()) return true;
    const std::string json =
        AsJson(decoder_.rescued(), request()).dump(-1, ' ', false, Json::error_handler_t::replace);
    if (json.size() > 2) record.rescued.Members().append(json, 1, json.size() - 2);
    return true;
  }

  void NoticeNoRows() {
    Notice("no rows", 1, [&] {
      return fmt::format("there is no <{}>, which `rowTag` names; its first elements are <{}>",
                         rules_.row_tag, JoinText(records_.other_names(), ">, <"));
    });
  }

  const XmlRules& rules_;
  XmlRecords records_;
  XmlDecoder decoder_;
  pugi::xml_document document_;
  bool has_rows_ = false;
};

class XmlFormat final : public FileFormat {
 public:
  XmlFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : files_(engine.files()), encoding_(spec.options), rules_(spec) {}

  void CheckSchema(const Schema& schema) const override {
    rules_.options.FindCorruptColumn(schema);
    XmlDecoder(schema, rules_.options, XmlDecoder::Strays::kPassOver);
  }

  int64_t PartBytes(const storage::FileInfo&) const override { return kWholeFile; }

  std::string WhyIncomplete(const storage::FileInfo& info) const override {
    if (!encoding_.IsPlain(info)) return "";
    const auto file = files_.Open(info.path);
    std::string head(std::min<int64_t>(16 << 10, info.size), '\0');
    std::string tail = head;
    file->ReadAt(0, head);
    file->ReadAt(info.size - std::ssize(tail), tail);
    const bool is_wide = head.find('\0') != head.npos;  // Reading it tells of the encoding.
    return !is_wide && LacksRootEnd(head, tail) ? "its root element is not closed" : "";
  }

  Schema Infer(const FilePart& part) const override {
    TextPart text = Open(part);
    XmlInference inference(rules_.options, rules_.types);
    pugi::xml_document document;
    bool malformed = false;
    bool has_rows = false;
    XmlRecords records(text, rules_.row_tag, rules_.options);
    for (; records.Next(); has_rows = true) {
      const bool valid = ParseXml(records.text(), document).empty();
      if (valid) inference.Add(document.document_element());
      malformed |= !valid;
    }
    if (!has_rows && records.other_names().size() > 1 && !told_of_no_rows_.exchange(true)) {
      Warn(fmt::format("{} has no <{}>, which `rowTag` names; its first elements are <{}>",
                       part.file.path, rules_.row_tag, JoinText(records.other_names(), ">, <")));
    }
    Schema draft = inference.Draft().fields();
    if (malformed && rules_.options.mode == ParseMode::kPermissive) {
      draft.push_back({rules_.options.corrupt_column, DataType::Struct({})});
    }
    return draft;
  }

  Schema Settle(std::span<const Schema> drafts) const override {
    DataType type;
    for (const Schema& draft : drafts) type = CommonType(type, DataType::Struct(draft));
    return XmlInference::Settle(type, rules_.options);
  }

  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                            ReadRequest request) const override {
    return std::make_unique<XmlReader>(Open(part), rules_, std::move(request));
  }

 private:
  TextPart Open(const FilePart& part) const {
    std::string start(256, '\0');
    const auto file = files_.Open(part.file.path);
    start.resize(encoding_.Decode(part.file, ReadRange(*file, 0, part.file.size))->Read(start));
    return {files_, part, encoding_.Or(DeclaredEncoding(start)), /*whole_lines=*/false};
  }

  storage::FileSystem& files_;
  TextEncoding encoding_;
  XmlRules rules_;
  mutable std::atomic<bool> told_of_no_rows_ = false;
};

}  // namespace

FormatKind XmlKind() {
  return {.name = "xml",
          .extensions = {"xml"},
          .options = ReadOptions::RulesWith(
              {Honoured("attributePrefix"), Honoured("excludeAttribute"),
               Honoured("ignoreNamespace"), Honoured("ignoreSurroundingSpaces"),
               Honoured("nullValue"), Honoured("prefersDecimal"), Harmless("rootTag"),
               Honoured("rowTag"), Honoured("valueTag"), Refused("rowValidationXSDPath"),
               Refused("singleVariantColumn"), Refused("wildcardColName")}),
          .make = MakeFormat<XmlFormat>};
}

}  // namespace headrace::formats
