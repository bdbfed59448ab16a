folders are read to any depth, oldest first, without hidden or empty files:
  files: {b.txt: "1\n\n2", x/y/a.txt: "3", _tmp/c.txt: "4", .d.txt: "5", _SUCCESS: "6", e.json: ""}
  columns: value:string
  rows: |
    {"value":"1"}
    {"value":""}
    {"value":"2"}
    {"value":"3"}

metadata is a hidden column:
  options: {wholeText: true}
  select: [_metadata, value]
  files: {a.txt: "x\r\ny"}
  rows: |
    {"_metadata":{"file_path":"in/a.txt","file_name":"a.txt","file_size":4,"file_block_start":0,"file_block_length":4,"file_modification_time":"1970-01-01T00:00:01.000Z"},"value":"x\r\ny"}

a glob has classes and nested alternatives:
  path: in/{a,b{1,2}}/[^x]?.txt
  files: {a/y1.txt: "1", a/x1.txt: "no", b2/z2.txt: "2", b3/z2.txt: "no", a/y11.txt: "no"}
  rows: "{\"value\":\"1\"}\n{\"value\":\"2\"}\n"

a star stands for one folder in read_files:
  path: in/*/c
  files: &deep {a/c/1.txt: "1", a/b/c/2.txt: "2"}
  rows: "{\"value\":\"1\"}\n"

a star stands for several folders in cloud_files:
  reader: cloud_files
  options: {format: text}
  path: in/*/c
  files: *deep
  rows: "{\"value\":\"1\"}\n{\"value\":\"2\"}\n"

filters go by name and time:
  options: {pathGlobFilter: "*.txt", modifiedAfter: "1970-01-01T00:00:01", modifiedBefore: "1970-01-01T00:00:04"}
  files: {1.txt: "1", 2.txt: "2", 3.csv: "3", 4.txt: "4"}
  rows: "{\"value\":\"2\"}\n"

partition folders become columns and beat the data:
  files:
    day=2024-01-31/n=1/city=a%2Fb/1.json: '{"a": 1, "n": 9}'
    day=2024-02-01/n=__HIVE_DEFAULT_PARTITION__/city=c/1.json: '{"a": 2}'
  columns: a:bigint,day:date,n:int,city:string,_rescued_data:string
  rows: |
    {"a":1,"day":"2024-01-31","n":1,"city":"a/b"}
    {"a":2,"day":"2024-02-01","city":"c"}

conflicting layouts give no partition columns:
  files: &conflict {x=1/1.csv: "a\n1", y=2/1.csv: "a\n2"}
  rows: "{\"a\":1}\n{\"a\":2}\n"

partitionColumns names them:
  options: {partitionColumns: "x, y"}
  files: *conflict
  rows: "{\"a\":1,\"x\":1}\n{\"a\":2,\"y\":2}\n"

a given schema takes the partition columns that it names:
  options: {schema: "x STRING, a INT"}
  files: {x=01/y=2/1.csv: "5"}
  rows: "{\"x\":\"01\",\"a\":5}\n"

a partition value that does not fit is an error:
  options: {schema: "a INT, x INT"}
  files: {x=one/1.csv: "5"}
  error: [INVALID_PARTITION_VALUE, x=one]

a missing folder is an error, schema or not:
  path: elsewhere
  options: {format: json, schema: a INT}
  updates:
    - error: [PATH_NOT_FOUND, elsewhere]

an empty folder needs a schema:
  options: {format: json}
  error: [UNABLE_TO_INFER_SCHEMA]

mixed formats need a format:
  files: {1.csv: "a", 2.json: "{}"}
  error: [both csv and json]

a mistyped option is refused with a guess:
  options: {format: csv, heder: true}
  error: [UNKNOWN_OPTION, "did you mean `header`"]

options of the cloud are accepted:
  reader: cloud_files
  options: {cloudFiles.format: text, cloudFiles.useNotifications: true, cloudFiles.resourceTag.team: x}
  rows: ""

an option that cannot be followed is refused:
  options: {format: json, badRecordsPath: /bad}
  error: [UNSUPPORTED_FEATURE, badRecordsPath]

other formats are refused by name:
  files: {1.xlsx: PK}
  options: {format: excel}
  error: [UNSUPPORTED_FEATURE, excel]

a file's name and path are spelled as in a URL:
  select: [_metadata]
  files: {"a b%é.json": '{"a": 1}'}
  rows: |
    {"_metadata":{"file_path":"in/a%20b%25é.json","file_name":"a%20b%25é.json","file_size":8,"file_block_start":0,"file_block_length":8,"file_modification_time":"1970-01-01T00:00:01.000Z"}}
