#include "formats/from_text.h"
#include "formats/xml/decoder.h"
#include "formats/xml/inference.h"

namespace headrace::formats {
namespace {

class XmlTextDecoder final : public TextDecoder {
 public:
  XmlTextDecoder(const Schema& schema, const Options& options, const Settings& settings)
      : options_(options, settings),
        // Spark reads no further than the first member that does not fit.
        decoder_(schema, options_, XmlDecoder::Strays::kEndRecord),
        corrupt_column_(options_.FindCorruptColumn(schema)),
        columns_(schema.size()) {
    options_.CheckModeOfFunction("from_xml");
  }

  void Decode(std::string_view text, kernel::ColumnWriter& out, size_t row) override {
    std::string problem = ParseXml(text, document_);
    for (size_t i = 0; i < columns_.size(); ++i)
      columns_[i] = i == corrupt_column_ ? nullptr : &out.child(i);
    decoder_.Decode(problem.empty() ? document_.document_element() : pugi::xml_node(), columns_,
                    row);
    if (problem.empty()) problem = decoder_.first_incompatibility();
    if (!problem.empty() && options_.mode == ParseMode::kFailFast) {
      throw MalformedRecord(text, problem);
    }
    if (!corrupt_column_) return;
    kernel::ColumnWriter& corrupt = out.child(*corrupt_column_);
    problem.empty() ? corrupt.SetNull(row) : corrupt.SetString(row, text);
  }

 private:
  XmlOptions options_;
  XmlDecoder decoder_;
  std::optional<size_t> corrupt_column_;
  std::vector<kernel::ColumnWriter*> columns_;
  pugi::xml_document document_;
};

}  // namespace

std::unique_ptr<TextDecoder> MakeXmlDecoder(const DataType& type, const Options& options,
                                            const Settings& settings) {
  if (!type.Is(TypeId::kStruct)) {
    throw Error("INVALID_SCHEMA.NON_STRUCT_TYPE", "XML is read as a struct");
  }
  return std::make_unique<XmlTextDecoder>(type.fields(), options, settings);
}

DataType InferXmlType(std::string_view text, const Options& options, const Settings& settings) {
  pugi::xml_document document;
  const std::string problem = ParseXml(text, document);
  if (!problem.empty()) throw MalformedRecord(text, problem).Hint("");
  const XmlOptions xml(options, settings);
  XmlInference inference(xml, XmlInference::Types::kAll);
  inference.Add(document.document_element());
  return DataType::Struct(XmlInference::Settle(inference.Draft(), xml));
}

}  // namespace headrace::formats
