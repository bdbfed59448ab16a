#include <algorithm>

#include "sql/grammar.h"

namespace headrace::sql {
namespace {

WrittenExpr ReadParenthesizedExpr(Cursor& in) {
  in.Expect("(");
  WrittenExpr expr = ReadWrittenExpr(in);
  in.Expect(")");
  return expr;
}

/// From after EXPECT.
Expectation ReadExpectation(Cursor& in, std::string name, const Place& place) {
  Expectation expectation{std::move(name), ReadParenthesizedExpr(in), {}, place};
  if (!in.Accept("ON")) return expectation;
  in.Expect("VIOLATION");
  if (!in.Peek().IsAny({"DROP", "FAIL"})) throw in.Unexpected("DROP ROW or FAIL UPDATE");
  const bool drop = in.At("DROP");
  in.Expect(drop ? "DROP ROW" : "FAIL UPDATE");
  expectation.action = drop ? Expectation::Action::kDrop : Expectation::Action::kFail;
  return expectation;
}

std::string ReadKeyColumn(Cursor& in) {
  std::string column = ReadIdentifier(in);
  in.Accept("TIMESERIES");
  return column;
}

/// Keys are never enforced, so nothing that they may say of that matters.
void SkipKeyOptions(Cursor& in) {
  const auto options = {
      "NOT ENFORCED",     "DEFERRABLE", "INITIALLY DEFERRED",  "RELY",
      "NORELY",           "MATCH FULL", "ON UPDATE NO ACTION", "ON DELETE NO ACTION",
      "ENABLE NOVALIDATE"};
  while (std::ranges::any_of(options, [&](const char* option) { return in.Accept(option); })) {
  }
}

bool AtConstraintBody(const Cursor& in) {
  return in.At("PRIMARY KEY") || in.At("FOREIGN KEY") || in.At("UNIQUE (") || in.At("CHECK (");
}

/// `column` is the one on which the constraint is written, or null.
Constraint ReadConstraintBody(Cursor& in, const std::string* column) {
  using Kind = Constraint::Kind;
  Constraint constraint;
  if (in.Accept("CHECK")) return {.kind = Kind::kCheck, .check = ReadParenthesizedExpr(in)};
  if (in.Accept("FOREIGN KEY") || in.At("REFERENCES")) {
    constraint.kind = Kind::kForeignKey;
  } else if (in.Accept("UNIQUE")) {
    constraint.kind = Kind::kUnique;
  } else if (!in.Accept("PRIMARY KEY")) {
    throw in.Unexpected("EXPECT, PRIMARY KEY or FOREIGN KEY");
  }
  constraint.columns = column ? std::vector{*column} : ReadParenthesized(in, ReadKeyColumn);
  if (constraint.kind == Kind::kForeignKey) {
    in.Expect("REFERENCES");
    constraint.parent = ReadObjectName(in);
    if (in.At("(")) constraint.parent_columns = ReadIdentifierList(in);
  }
  SkipKeyOptions(in);
  return constraint;
}

void ReadConstraint(Cursor& in, const std::string* column, TableDefinition& definition) {
  const Place place = in.place();
  std::string name = in.Accept("CONSTRAINT") ? ReadIdentifier(in) : "";
  if (in.Accept("EXPECT")) {
    definition.expectations.push_back(ReadExpectation(in, std::move(name), place));
    return;
  }
  Constraint& constraint = definition.constraints.emplace_back(ReadConstraintBody(in, column));
  constraint.name = std::move(name);
  constraint.place = place;
}

/// From after GENERATED.
void ReadGenerated(Cursor& in, ColumnDefinition& column) {
  const bool always = !in.Accept("BY DEFAULT");
  in.Expect(always ? "ALWAYS AS" : "AS");
  if (always && in.At("(")) {
    column.generated = ReadParenthesizedExpr(in);
    return;
  }
  in.Expect("IDENTITY");
  column.identity = {always};
  if (!in.Accept("(")) return;
  while (!in.Accept(")")) {
    if (in.Accept("START WITH")) {
      column.identity->start = ReadInteger(in);
    } else {
      in.Expect("INCREMENT BY");
      column.identity->step = ReadInteger(in);
    }
  }
}

bool AcceptColumnOption(Cursor& in, ColumnDefinition& column, TableDefinition& definition) {
  if (in.Accept("NOT")) {
    in.Expect("NULL");
    column.nullable = false;
  } else if (in.Accept("COMMENT")) {
    column.comment = ReadString(in);
  } else if (in.Accept("DEFAULT")) {
    column.default_value = ReadWrittenExpr(in);
  } else if (in.Accept("GENERATED")) {
    ReadGenerated(in, column);
  } else if (in.Accept("MASK")) {
    column.mask = ReadMask(in);
  } else if (AtConstraintBody(in) || in.Peek().IsAny({"CONSTRAINT", "REFERENCES", "UNIQUE"})) {
    ReadConstraint(in, &column.name, definition);
  } else {
    return false;
  }
  return true;
}

ColumnDefinition ReadColumn(Cursor& in, TableDefinition& definition) {
  const Place place = in.place();
  if (in.Peek(2).Is("EXPECT")) throw in.Unexpected("CONSTRAINT");
  return ReadColumnDefinition(in, ReadIdentifier(in), place, definition);
}

/// The comma before a constraint may be left out, as pipelines on Databricks do.
void ReadElements(Cursor& in, TableDefinition& definition) {
  in.Expect("(");
  do {
    if (in.At("CONSTRAINT") || AtConstraintBody(in)) {
      ReadConstraint(in, nullptr, definition);
    } else {
      definition.columns.push_back(ReadColumn(in, definition));
    }
  } while (in.Accept(",") || in.At("CONSTRAINT"));
  CloseList(in);
}

void ReadPartitioning(Cursor& in, TableDefinition& definition) {
  definition.partition_columns = ReadParenthesized(in, [&](Cursor&) {
    if (in.Peek(1).Is("(")) throw Unsupported("partitioning by an expression").At(in.place());
    const ColumnDefinition column = ReadColumn(in, definition);
    if (column.type) definition.columns.push_back(column);
    return column.name;
  });
}

void ReadClustering(Cursor& in, TableDefinition& definition) {
  definition.cluster_by_auto = in.Accept("AUTO");
  if (definition.cluster_by_auto || in.Accept("NONE")) return;
  definition.cluster_columns = ReadParenthesized(in, ReadName);
}

bool AcceptTableClause(Cursor& in, TableDefinition& definition) {
  if (in.Accept("USING")) {
    definition.format = Lower(JoinText(ReadName(in), "."));
  } else if (in.Accept("PARTITIONED")) {
    in.Expect("BY");
    ReadPartitioning(in, definition);
  } else if (in.Accept("CLUSTER")) {
    in.Expect("BY");
    ReadClustering(in, definition);
  } else if (in.Accept("LOCATION")) {
    definition.location = ReadString(in);
  } else if (in.Accept("COMMENT")) {
    definition.comment = ReadString(in);
  } else if (in.Accept("TBLPROPERTIES")) {
    definition.properties = ReadProperties(in);
  } else if (in.Accept("OPTIONS")) {
    definition.options = ReadProperties(in);
  } else if (in.Accept("WITH ROW FILTER") || in.Accept("ROW FILTER")) {
    definition.row_filter = ReadRowFilter(in);
  } else {
    return false;
  }
  return true;
}

void RefuseOtherClauses(const Cursor& in) {
  for (const char* clause :
       {"CLUSTERED BY", "STORED AS", "ROW FORMAT", "SCHEDULE", "LIKE", "TRIGGER ON UPDATE",
        "DEFAULT COLLATION", "SHALLOW CLONE", "DEEP CLONE", "CLONE", "WITH METRICS"}) {
    if (in.At(clause)) throw Unsupported(fmt::format("the {} clause", clause)).At(in.place());
  }
}

}  // namespace

ColumnDefinition ReadColumnDefinition(Cursor& in, std::string name, const Place& place,
                                      TableDefinition& definition) {
  ColumnDefinition column{.name = std::move(name), .place = place};
  if (!in.Peek().IsAny({",", ")", "COMMENT", "NOT", "MASK", "CONSTRAINT", "PRIMARY"})) {
    const size_t start = in.position();
    column.type = ReadDataType(in);
    column.type_text = in.TextFrom(start);
  }
  while (AcceptColumnOption(in, column, definition)) {
  }
  return column;
}

TableDefinition ReadTableDefinition(Cursor& in) {
  TableDefinition definition;
  if (in.At("(") && !AtParenthesizedQuery(in)) ReadElements(in, definition);
  ReadTableClauses(in, definition);
  return definition;
}

void ReadTableClauses(Cursor& in, TableDefinition& definition) {
  std::vector<std::string> seen;
  while (true) {
    const Place place = in.place();
    const std::string keyword = Upper(in.Peek().text);
    if (!AcceptTableClause(in, definition)) break;
    if (std::ranges::count(seen, keyword) > 0) {
      throw Error("DUPLICATE_CLAUSES", "there is a {} clause already", keyword).At(place);
    }
    seen.push_back(keyword);
  }
  RefuseOtherClauses(in);
}

}  // namespace headrace::sql
