types are inferred over all files and sorted by name:
  files:
    1.json: |
      {"z": 1, "n": null, "f": 1, "s": {"b": [1], "a": true}, "big": 1, "mixed": 1, "none": {}}
    2.json: |
      {"f": 2.5, "s": {"b": [0.5], "c": "x"}, "big": 123456789012345678901, "mixed": [1, 2.50]}
  columns: big:decimal(21,0),f:double,mixed:string,n:string,none:string,s:struct<a:boolean,b:array<double>,c:string>,z:bigint,_rescued_data:string
  rows: |
    {"big":1,"f":1.0,"mixed":"1","none":"{}","s":{"a":true,"b":[1.0]},"z":1}
    {"big":123456789012345678901,"f":2.5,"mixed":"[1, 2.50]","s":{"b":[0.5],"c":"x"}}

cloud_files infers strings, except where hinted:
  reader: cloud_files
  options: {cloudFiles.format: json, cloudFiles.schemaHints: "day DATE, car.built INT, tip DOUBLE"}
  files:
    1.json: |
      {"id": 1, "day": "2025-04-01", "car": {"built": 1999}, "tags": {"a":1}}
  columns: car:struct<built:int>,day:date,id:string,tags:string,tip:double,_rescued_data:string
  rows: |
    {"car":{"built":1999},"day":"2025-04-01","id":"1","tags":"{\"a\":1}"}

hints reach into arrays and maps:
  options: {schemaHints: "stops.element.id INT, tolls MAP<STRING, INT>, tolls.value DOUBLE"}
  files:
    1.json: |
      {"stops": [{"id": 1}], "tolls": {"a": 1}}
  columns: stops:array<struct<id:int>>,tolls:map<string,double>,_rescued_data:string
  rows: |
    {"stops":[{"id":1}],"tolls":{"a":1.0}}

members come in any order, repeated, escaped or with long names:
  options: {schema: "a INT, a_name_of_more_than_sixteen_bytes INT, `é` STRING"}
  files:
    1.json: |
      {"a": 1, "a_name_of_more_than_sixteen_bytes": 2, "é": "\u00e9\n\ud83d\ude00"}
      {"a": 1, "a_name_of_more_than_sixteen_bytez": 2}
      {"\u00e9": "x", "ab": 5, "a": null, "a": 3}
  rows: |
    {"a":1,"a_name_of_more_than_sixteen_bytes":2,"é":"é\n😀"}
    {"a":1}
    {"a":3,"é":"x"}

a byte-order mark, any line ends and blank lines change nothing:
  options: {schema: a INT}
  files: {1.json: "\uFEFF{\"a\":1}\r\n\r\n  \n{\"a\":2}\r{\"a\":3}"}
  rows: |
    {"a":1}
    {"a":2}
    {"a":3}

single quotes and NaN are taken by default:
  options: {schema: "s STRING, d DOUBLE"}
  files:
    1.json: |
      {'s': 'it\'s "so', 'd': NaN}
      {"s": "next", "d": "-Infinity"}
  rows: |
    {"s":"it's \"so","d":"NaN"}
    {"s":"next","d":"-Infinity"}

comments and bare names are taken on request:
  options: {allowComments: true, allowUnquotedFieldNames: true, allowNumericLeadingZeros: true}
  files:
    1.json: |
      // alone
      {a: /* why */ 007} // done
  rows: |
    {"a":7}

an array on a line is a row for each element:
  files:
    1.json: |
      [{"a": 1}, {"a": 2}]
      []
      {"a": 3}
  rows: |
    {"a":1}
    {"a":2}
    {"a":3}

multiLine reads an array, or objects one after another:
  options: {multiLine: true}
  files:
    1.json: "[\n {\"a\": \"]}\"},\n {\"a\":\n \"y\"}\n]"
    2.json: "{\n\"a\": \"z\"\n}{\"a\": \"w\"}"
  rows: |
    {"a":"]}"}
    {"a":"y"}
    {"a":"z"}
    {"a":"w"}

multiLine refuses a file that is cut between elements:
  options: {multiLine: true}
  files: {1.json: '[{"a": 1},'}
  error: [CUT_SHORT, 1.json]

pretty JSON without multiLine names the option:
  files: {1.json: "{\n  \"a\": 1\n}\n"}
  error: [UNABLE_TO_INFER_SCHEMA, multiLine]

pretty JSON with a schema warns:
  options: {schema: a INT}
  files: {1.json: "{\n\"a\": 1}\n"}
  rows: "{}\n{}\n"
  warnings: ["multiLine => true (and 1 more like it)"]

inference adds a column for malformed records:
  files: &broken
    1.json: |
      {"a": 1}

      {"a": 2, "b": "open
      {"a": 3}
  rows: |
    {"a":1}
    {"_corrupt_record":"{\"a\": 2, \"b\": \"open"}
    {"a":3}
  warnings: ["in/1.json, line 3: a malformed record is kept in _corrupt_record"]

a malformed record is rescued if there is no other place for it:
  options: {schema: a INT, rescuedDataColumn: r}
  files: *broken
  rows: |
    {"a":1}
    {"r":"{\"_corrupt_record\":\"{\\\"a\\\": 2, \\\"b\\\": \\\"open\",\"_file_path\":\"in/1.json\"}"}
    {"a":3}
  warnings: [line 3]

FAILFAST names file and line:
  options: {mode: FAILFAST}
  files: *broken
  error: [MALFORMED_RECORD_IN_PARSING, "in/1.json, line 3"]

DROPMALFORMED judges columns that are not selected:
  options: {mode: DROPMALFORMED, schema: "a INT, s STRUCT<b: INT>"}
  select: [a]
  files:
    1.json: |
      {"s": {"b": "x"}}
      {"a": 2, "s": {"b": 1}}
  rows: |
    {"a":2}
  warnings: ['is dropped, as `b` is INT and cannot hold "x"']

what reaches no column is rescued in its place:
  options: {schema: "a INT, s STRUCT<b: INT>, l ARRAY<STRUCT<c: INT>>, n ARRAY<INT>", rescuedDataColumn: r, mode: FAILFAST}
  files:
    1.json: |
      {"a": 1}
      {"A": 2, "s": {"b": 1, "x": [1]}, "l": [{"c": 1}, {"c": "q"}], "n": [1, "z"]}
  rows: |
    {"a":1}
    {"s":{"b":1},"l":[{"c":1},{}],"r":"{\"A\":2,\"s\":{\"x\":[1]},\"l\":[null,{\"c\":\"q\"}],\"n\":[1, \"z\"],\"_file_path\":\"in/1.json\"}"}

every row rescued is told of:
  options: {schemaHints: d DATE}
  select: [d, _rescued_data]
  files: {1.json: "{\"d\": \"1.2.2024\"}\n"}
  rows: |
    {"_rescued_data":"{\"d\":\"1.2.2024\",\"_file_path\":\"in/1.json\"}"}
  warnings: [dateFormat]

a name in another case is told of:
  options: {schema: id INT}
  files: &upper {1.json: '{"ID": 1}'}
  rows: "{}\n"
  warnings: [readerCaseSensitive]

a name in another case is read on request:
  options: {schema: id INT, readerCaseSensitive: false}
  files: *upper
  rows: "{\"id\":1}\n"

a second object on a line is told of:
  files: {1.json: '{"a": 1} {"a": 2}'}
  rows: "{\"a\":1}\n"
  warnings: [text after]

a byte-order mark may start any line:
  files: {1.json: "\uFEFF{\"a\": 1}\n\uFEFF{\"a\": 2}\n{\"a\": 3}\n\uFEFF\n"}
  rows: "{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n"
