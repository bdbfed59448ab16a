each file is read once:
  updates:
    - files: {5.json: '{"a": 1}'}
      rows: "{\"a\":1}\n"
    - rows: ""
    - files: {5.json: null, "0 %.json": '{"a": 1}'}
      rows: "{\"a\":1}\n"
    - rows: ""

an empty or half-written file waits until it is complete:
  updates:
    - files: {1.json: "", 2.json: "{\"a\": 2}\n{\"a\": 3, \"b", 3.json: '{"a": 4}'}
      rows: "{\"a\":4}\n"
      warnings: [in/2.json is left for a later update]
    - files: {1.json: '{"a": 1}', 2.json: "{\"a\": 2}\n{\"a\": 3}"}
      rows: "{\"a\":1}\n{\"a\":2}\n{\"a\":3}\n"

a file that grew is told of until it is read again:
  updates:
    - files: {1.txt: "a\n"}
      rows: "{\"value\":\"a\"}\n"
    - files: {1.txt: "a\nb\n"}
      warnings: ["not read again: in/1.txt"]
    - warnings: [in/1.txt]
    - options: {allowOverwrites: true}
      rows: "{\"value\":\"a\"}\n{\"value\":\"b\"}\n"
    - rows: ""

includeExistingFiles counts at the first start only:
  options: {includeExistingFiles: false}
  updates:
    - files: {1.txt: old}
    - files: {2.txt: new}
      rows: "{\"value\":\"new\"}\n"

new fields of all files are added at one restart, at any depth:
  updates:
    - files: {1.json: '{"m": 1, "s": {"x": 1}}'}
      rows: "{\"m\":1,\"s\":{\"x\":1}}\n"
    - files: {2.json: '{"b": 1}', 3.json: '{"b": 1.5, "s": {"y": true}, "a": null, "e": {}}'}
      columns: m:bigint,s:struct<x:bigint,y:boolean>,a:string,b:double,e:string,_rescued_data:string
      rows: |
        {"b":1.0}
        {"s":{"y":true},"b":1.5,"e":"{}"}

a new CSV column is added with its type:
  updates:
    - files: {1.csv: "a\n1\n"}
      rows: "{\"a\":1}\n"
    - files: {2.csv: "b,a\n2.5,3\n"}
      columns: a:int,b:double,_rescued_data:string
      rows: "{\"a\":3,\"b\":2.5}\n"

what cannot become a column is rescued without a restart:
  options: {schemaHints: "s STRUCT<x: INT>"}
  updates:
    - files: {1.json: '{"a": 1}'}
      rows: "{\"a\":1}\n"
    - files: {2.json: "{\"a\": 2}\n{\"a\": \"n/a\", \"A\": 1, \"\": 2, \"s\": {\"y\": 3}}"}
      rows: |
        {"a":2}
        {"s":{},"_rescued_data":"{\"a\":\"n/a\",\"A\":1,\"\":2,\"s\":{\"y\":3},\"_file_path\":\"in/2.json\"}"}

rescue mode keeps the schema:
  options: {schemaEvolutionMode: rescue}
  updates:
    - files: {1.csv: "a\n1\n"}
      rows: "{\"a\":1}\n"
    - files: {2.csv: "a,b\n2,x\n3,\n"}
      rows: |
        {"a":2,"_rescued_data":"{\"b\":\"x\",\"_file_path\":\"in/2.csv\"}"}
        {"a":3}

failOnNewColumns fails until the schema has them:
  options: {schemaEvolutionMode: failOnNewColumns, schema: a INT}
  updates:
    - files: {1.json: "{\"a\": 1}\n{\"b\": 2}"}
      error: [UNKNOWN_FIELD_EXCEPTION.NOT_ALLOWED, "1.json has new fields: b"]
    - options: {schema: "a INT, b INT"}
      rows: "{\"a\":1}\n{\"b\":2}\n"

a given schema ignores new fields, and cannot be told to add them:
  options: {schema: a INT}
  updates:
    - files: {1.json: '{"a": 1, "b": 2}'}
      columns: a:int
      rows: "{\"a\":1}\n"
    - options: {schemaEvolutionMode: addNewColumns}
      error: [schemaHints]

a CSV file waits while its last line lacks cells or a closing quote:
  updates:
    - files: {1.csv: "a,b\n1,x\n2", 2.csv: "a,b\n3,\"y", 3.csv: "a,b\n4,z"}
      rows: "{\"a\":4,\"b\":\"z\"}\n"
      warnings: [in/1.csv is left for a later update, in/2.csv is left for a later update]
    - files: {1.csv: "a,b\n1,x\n2,w\n", 2.csv: "a,b\n3,\"y\""}
      rows: "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":\"w\"}\n{\"a\":3,\"b\":\"y\"}\n"

types widen at any depth, but not past a hint or a string:
  options: {schemaEvolutionMode: addNewColumnsWithTypeWidening, schemaHints: h INT}
  select: [a, h, s]
  updates:
    - files: {1.json: '{"a": [{"n": 1}], "h": 1, "s": "x"}'}
      rows: "{\"a\":[{\"n\":1}],\"h\":1,\"s\":\"x\"}\n"
    - files: {2.json: "{\"a\": [{\"n\": 0.25}], \"s\": 1.5}\n{\"a\": [{\"n\": \"x\"}], \"h\": 0.5}"}
      columns: "a:array<struct<n:decimal(22,2)>>,h:int,s:string,_rescued_data:string"
      rows: "{\"a\":[{\"n\":0.25}],\"s\":\"1.5\"}\n{\"a\":[{}]}\n"

widening needs decimals:
  options: {schemaEvolutionMode: addNewColumnsWithTypeWidening, prefersDecimal: false}
  files: {1.json: "{}"}
  error: [prefersDecimal]

a file that only looks cut short is read by the next update:
  updates:
    - files: {1.csv: "a,b\n1,x\nTOTAL"}
      warnings: [in/1.csv is left for a later update]
    - files: {2.csv: "a,b\n2"}
      rows: |
        {"a":1,"b":"x"}
        {"_rescued_data":"{\"a\":\"TOTAL\",\"_corrupt_record\":\"TOTAL\",\"_file_path\":\"in/1.csv\"}"}
      warnings: [1 cell instead of 2, in/2.csv is left for a later update]
    - files: {2.csv: "a,b\n2,y\n3"}
      warnings: [in/2.csv is left for a later update]

the rest of a file that was read while it looked cut short is read when it comes:
  options: {schema: "a INT, b STRING", header: true}
  updates:
    - files: {1.csv: "a,b\n1,x\n2"}
      warnings: [left for a later update]
    - rows: "{\"a\":1,\"b\":\"x\"}\n{\"a\":2}\n"
      warnings: [1 cell instead of 2]
    - files: {1.csv: "a,b\n1,x\n2\r\n3,y\n"}
      rows: "{\"a\":3,\"b\":\"y\"}\n"
    - files: {1.csv: "a,b\n1,x\n2\r\n3,y\n4,z\n"}
      warnings: [not read again]

such a file is not read again if its earlier bytes have changed:
  options: {schema: a INT}
  updates:
    - files: {1.json: '{"a": 1'}
      warnings: [left for a later update]
    - rows: "{}\n"
      warnings: [malformed]
    - files: {1.json: "{\"a\": 2\n{\"a\": 3}"}
      warnings: [not read again]

it stops the stream if a quoted cell goes on:
  options: {schema: "a INT, b STRING"}
  updates:
    - files: {1.csv: "1,x\n2,\"y"}
      warnings: [left for a later update]
    - rows: "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":\"y\"}\n"
      warnings: [not closed]
    - files: {1.csv: "1,x\n2,\"y\nz\"\n3,w\n"}
      error: [FULL_REFRESH_NEEDED, 1.csv has grown]

options that would infer other types stop the stream:
  updates:
    - files: {1.json: '{"s": {"x": 1.5}, "t": "2024-01-31T00:00:00Z"}'}
      rows: "{\"s\":{\"x\":1.5},\"t\":\"2024-01-31T00:00:00Z\"}\n"
    - options: {primitivesAsString: true}
      error: [CF_STORED_SCHEMA_DIFFERS, primitivesAsString, s.x from DOUBLE to STRING]
    - options: {prefersDecimal: true}
      error: [prefersDecimal, s.x from DOUBLE to DECIMAL]
    - options: {inferTimestamp: true}
      error: [inferTimestamp, t from STRING to TIMESTAMP]
    - options: {inferTimestamp: true, schemaHints: t TIMESTAMP, rescuedDataColumn: r}
      files: {2.json: '{"s": {"x": 2.5}}'}
      columns: s:struct<x:double>,t:timestamp,r:string
      rows: "{\"s\":{\"x\":2.5}}\n"
    - options: {schemaEvolutionMode: addNewColumnsWithTypeWidening, allowComments: true}

options that would infer other columns stop the stream:
  updates:
    - files: {1.csv: "a,b\n1,x\n"}
      rows: "{\"a\":1,\"b\":\"x\"}\n"
    - options: {header: false}
      error: [CF_STORED_SCHEMA_DIFFERS, header, a is not found]
    - options: {sep: "|"}
      error: [CF_STORED_SCHEMA_DIFFERS, sep]
    - options: {format: text}
      error: [CF_STORED_SCHEMA_DIFFERS, format]

so does another row tag:
  updates:
    - files: {1.xml: "<r><x><a>1</a></x><y><b>2</b></y></r>"}
      options: {rowTag: x}
      rows: "{\"a\":1}\n"
    - options: {rowTag: y}
      error: [CF_STORED_SCHEMA_DIFFERS, rowTag]

options follow files that have changed their form and kept their columns:
  updates:
    - files: {1.csv: "a,b\n1,x\n"}
      rows: "{\"a\":1,\"b\":\"x\"}\n"
    - files: {2.csv: "a;b\n2;y\n-;z\n"}
      options: {sep: ;, nullValue: "-"}
      rows: "{\"a\":2,\"b\":\"y\"}\n{\"b\":\"z\"}\n"

changed options are judged by the first files that there are:
  updates:
    - files: {1.csv: "a\n1\n"}
      options: {format: csv, inferColumnTypes: false}
      rows: "{\"a\":\"1\"}\n"
    - files: {1.csv: null}
      options: {format: csv}
    - files: {2.csv: "a\n2\n"}
      options: {format: csv}
      error: [inferColumnTypes, a from STRING to INT]

partition columns come and go:
  updates:
    - files: {x=1/y=2/1.csv: "a\n1\n"}
      options: {partitionColumns: x}
      rows: "{\"a\":1,\"x\":1}\n"
    - files: {x=3/y=4/2.csv: "a\n2\n"}
      options: {partitionColumns: y}
      rows: "{\"a\":2,\"y\":4}\n"
    - files: {x=5/y=6/3.csv: "a\n3\n"}
      options: {partitionColumns: x}
      rows: "{\"a\":3,\"x\":5}\n"
    - files: {x=7/y=8/4.csv: "a\n4\n"}
      rows: "{\"a\":4,\"x\":7,\"y\":8}\n"
    - files: {x=7/y=8/5.csv: "a\n5\n"}
      options: {partitionColumns: ""}
      rows: "{\"a\":5}\n"
    - files: {x=7/y=8/6.csv: "a\n6\n"}
      rows: "{\"a\":6,\"x\":7,\"y\":8}\n"
