#include "formats/csv/options.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/semistructured/value_writer.h"

namespace headrace::functions {
namespace {

class CsvWriter {
 public:
  CsvWriter(const Options& options, const Settings& settings)
      : values_(options, settings.zone),
        csv_(options, settings),
        empty_(options.Text("emptyValue", "\"\"")),
        quote_all_(options.Bool("quoteAll", false)),
        trim_leading_(options.Bool("ignoreLeadingWhiteSpace", true)),
        trim_trailing_(options.Bool("ignoreTrailingWhiteSpace", true)),
        special_({'\n', '\r', options.Bool("escapeQuotes", true) ? csv_.quote : '\n'}) {}

  Text operator()(Row& row, Cell record) const {
    std::string& out = row.Buffer();
    for (size_t i = 0; i < record.type().fields().size(); ++i) {
      if (i > 0) out += csv_.separator;
      record.field(i).null() ? Append(csv_.null_value, out)
                             : AppendValue(values_.TextOf(record.field(i)), out);
    }
    return out;
  }

 private:
  void AppendValue(Text text, std::string& out) const {
    const auto blank = [](unsigned char c) { return c <= ' '; };
    while (trim_leading_ && !text.empty() && blank(text.front())) text.remove_prefix(1);
    while (trim_trailing_ && !text.empty() && blank(text.back())) text.remove_suffix(1);
    text.empty() ? void(out += empty_) : Append(text, out);
  }

  void Append(Text text, std::string& out) const {
    if (!quote_all_ && text.find_first_of(special_) == Text::npos &&
        text.find(csv_.separator) == Text::npos) {
      out += text;
      return;
    }
    out += csv_.quote;
    for (const char c : text) {
      if (c == csv_.quote || c == csv_.escape) out += csv_.escape;
      out += c;
    }
    out += csv_.quote;
  }

  ValueWriter values_;
  formats::CsvOptions csv_;
  std::string empty_;
  bool quote_all_;
  bool trim_leading_;
  bool trim_trailing_;
  std::string special_;
};

constexpr Function kFunctions[] = {
    {"to_csv(value STRUCT, [options ANY]) -> STRING?", "A struct as a line of CSV.",
     [](Call& call) {
       call.text = call.Print(call.name, 1);
       return call.Map(call.result, {call.args[0]},
                       CsvWriter(OptionsArgument(call, 1), call.settings));
     }},
};

}  // namespace

extern constexpr FunctionGroup kToCsv = {"JSON and CSV", kFunctions};

}  // namespace headrace::functions
