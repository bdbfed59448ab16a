#include "formats/xml/options.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/semistructured/value_writer.h"

namespace headrace::functions {
namespace {

using enum TypeId;

class XmlWriter {
 public:
  XmlWriter(const Options& options, const Settings& settings)
      : xml_(options, settings),
        values_(options, settings.zone),
        row_tag_(options.Text("rowTag", "ROW")),
        item_tag_(options.Text("arrayElementName", "item")),
        indent_(options.Text("indent", "    ")) {}

  Text operator()(Row& row, Cell record) const {
    Element(row_tag_, record, indent_.empty() ? "" : "\n", row.Buffer());
    return Trim(row.buffer);
  }

 private:
  using Members = std::vector<std::pair<std::string, Cell>>;

  void Escape(Cell value, bool in_quotes, std::string& out) const {
    for (const char c : value.null() ? *xml_.null_value : values_.TextOf(value)) {
      out += c == '&'                ? "&amp;"
             : c == '<'              ? "&lt;"
             : c == '>' && in_quotes ? "&gt;"
             : c == '"' && in_quotes ? "&quot;"
                                     : Text(&c, 1);
    }
  }

  /// An array in a struct or a map is its elements, each under the array's name.
  Members MembersOf(Cell value) const {
    Members members;
    const auto add = [&](const std::string& name, Cell cell) {
      if (!cell.null() || xml_.null_value) members.emplace_back(name, cell);
    };
    const auto spread = [&](const std::string& name, Cell cell) {
      if (cell.null() || !cell.type().Is(kArray)) return add(name, cell);
      for (const Cell element : cell.list()) add(name, element);
    };
    if (value.null() || !value.type().IsNested()) {
      add(xml_.value_tag, value);
    } else if (value.type().Is(kArray)) {
      spread(item_tag_, value);
    } else if (value.type().Is(kMap)) {
      const List map = value.list();
      for (size_t i = 0; i < map.size(); ++i) spread(values_.TextOf(map[i]), map.value(i));
    } else {
      for (size_t i = 0; i < value.type().fields().size(); ++i)
        spread(value.type().fields()[i].name, value.field(i));
    }
    return members;
  }

  /// `margin` is the line break and the indentation that go before the element.
  void Element(Text name, Cell value, const std::string& margin, std::string& out) const {
    out.append(margin).append("<").append(name);
    Members content;
    for (const auto& [member, cell] : MembersOf(value)) {
      if (member == xml_.value_tag || !member.starts_with(xml_.attribute_prefix)) {
        content.emplace_back(member, cell);
      } else {
        Escape(cell, true,
               out.append(" ").append(member, xml_.attribute_prefix.size()).append("=\""));
        out += '"';
      }
    }
    out += content.empty() ? "/>" : ">";
    if (content.empty()) return;
    for (const auto& [member, cell] : content) {
      member == xml_.value_tag ? Escape(cell, false, out)
                               : Element(member, cell, margin + indent_, out);
    }
    out.append(content.back().first == xml_.value_tag ? "" : margin)
        .append("</")
        .append(name)
        .append(">");
  }

  formats::XmlOptions xml_;
  ValueWriter values_;
  std::string row_tag_;
  std::string item_tag_;
  std::string indent_;
};

constexpr Function kFunctions[] = {
    {"to_xml(value STRUCT, [options ANY]) -> STRING?", "A struct as an XML element.",
     [](Call& call) {
       call.text = call.Print(call.name, 1);
       return call.Map(call.result, {call.args[0]},
                       XmlWriter(OptionsArgument(call, 1), call.settings));
     }},
};

}  // namespace

extern constexpr FunctionGroup kXmlWriting = {"XML", kFunctions};

}  // namespace headrace::functions
