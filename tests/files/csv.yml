a header is assumed and types are inferred:
  files:
    1.csv: |
      i,l,d,b,day,at,s,,I
      1,3000000000,1,true,2024-01-31,2024-01-31,"a,b",x,
      -2,4,2.5,FALSE,,2024-01-31 10:00:00,"say \"hi\"",y,
  columns: i0:int,l:bigint,d:double,b:boolean,day:date,at:timestamp,s:string,_c7:string,I8:string,_rescued_data:string
  rows: |
    {"i0":1,"l":3000000000,"d":1.0,"b":true,"day":"2024-01-31","at":"2024-01-31T00:00:00.000Z","s":"a,b","_c7":"x"}
    {"i0":-2,"l":4,"d":2.5,"b":false,"at":"2024-01-31T10:00:00.000Z","s":"say \"hi\"","_c7":"y"}

Spark's reader assumes no header and infers nothing:
  reader: spark
  options: {format: csv}
  files: {1.csv: "a,b\n1,2\n"}
  rows: |
    {"_c0":"a","_c1":"b"}
    {"_c0":"1","_c1":"2"}

files are matched by their headers:
  files: {1.csv: "a,b\n1,x\n", 2.csv: "c,a\ny,2\n"}
  rows: |
    {"a":1,"b":"x"}
    {"a":2,"c":"y"}

a given schema is matched by position, and another order is told of:
  options: {schema: "a INT, b INT", header: true}
  files: &swapped {1.csv: "b,a\n1,2\n"}
  rows: "{\"a\":1,\"b\":2}\n"
  warnings: [read by position]

a given schema is matched by name when values are rescued:
  options: {schema: "a INT, b INT", header: true, rescuedDataColumn: r}
  files: *swapped
  rows: "{\"a\":2,\"b\":1}\n"

enforceSchema false checks the header:
  options: {schema: "a INT, b INT", header: true, enforceSchema: false}
  files: *swapped
  error: [CSV_HEADER_MISMATCH, 1.csv]

a header read as a row is told of:
  options: {schema: a STRING}
  files: {1.csv: "a\nx\n"}
  rows: "{\"a\":\"a\"}\n{\"a\":\"x\"}\n"
  warnings: [header => true]

short, long and ill-typed rows are malformed:
  options: {schema: "a INT, b INT, _corrupt_record STRING"}
  files: {1.csv: "1,2\n3\n4,5,6\nx,7\n"}
  rows: |
    {"a":1,"b":2}
    {"a":3,"_corrupt_record":"3"}
    {"a":4,"b":5,"_corrupt_record":"4,5,6"}
    {"b":7,"_corrupt_record":"x,7"}
  warnings: ["line 2: a malformed record is kept in _corrupt_record, as it has 1 cell instead of 2"]

options shape the cells:
  options: {sep: "||", quote: "'", comment: "#", nullValue: NA, skipRows: 1, dateFormat: dd.MM.yyyy, ignoreLeadingWhiteSpace: true, ignoreTrailingWhiteSpace: true}
  files: {1.csv: "Report\n# note\nn || day || s\n 1 || 31.01.2024 || 'a||b'\nNA||NA||''\n"}
  rows: |
    {"n":1,"day":"2024-01-31","s":"a||b"}
    {"s":""}

multiLine keeps line breaks in quotes:
  options: {multiLine: true, escape: '"'}
  files: {1.csv: "a,b\r\n\"x\r\n\r\n\"\"y\"\"\",1\r\nz,2"}
  rows: |
    {"a":"x\n\n\"y\"","b":1}
    {"a":"z","b":2}

multiLine refuses a quote that is never closed:
  options: {multiLine: true}
  files: {1.csv: "a\n\"x\ny\n"}
  error: [CUT_SHORT, 1.csv, line 2]

a quote that is never closed is told of:
  files: {1.csv: "a\n\"x\ny\n"}
  rows: "{\"a\":\"x\"}\n{\"a\":\"y\"}\n"
  warnings: [multiLine => true]

a stray quote takes no later row with it:
  options: {schema: "a INT, b STRING"}
  files: {1.csv: "1,\"x\n2,\"y\"\n3,z\n"}
  rows: |
    {"a":1,"b":"x"}
    {"a":2,"b":"y"}
    {"a":3,"b":"z"}
  warnings: [a quote is not closed]

quoting is read as spreadsheets save it, with one note:
  files:
    1.csv: |
      id,"long
      name",n
      1,"said ""hi"", left",5
      2,"first

      """"last""""",6
      3,"D:\old, new\",7
      4,"\\host\share, too",8
    2.csv: "id,n\n\"5\",9\n"
  rows: |
    {"id":1,"long\nname":"said \"hi\", left","n":5}
    {"id":2,"long\nname":"first\n\n\"\"last\"\"","n":6}
    {"id":3,"long\nname":"D:\\old, new\\","n":7}
    {"id":4,"long\nname":"\\\\host\\share, too","n":8}
    {"id":5,"n":9}
  warnings: ["Spark needs escape => '\"' and multiLine => true"]

a file that doubles its quotes keeps its backslashes:
  files:
    1.csv: |
      id,p
      1,"a\\b, c"
      2,"x ""y"""
      3,"a\\b, c"
  rows: |
    {"id":1,"p":"a\\\\b, c"}
    {"id":2,"p":"x \"y\""}
    {"id":3,"p":"a\\\\b, c"}
  warnings: [quoted as spreadsheets save CSV]

multiLine alone takes doubled quotes:
  options: {multiLine: true}
  files: {1.csv: "a,b\n\"x\n\"\"y\"\"\",1\n"}
  rows: |
    {"a":"x\n\"y\"","b":1}
  warnings: ["Spark needs escape => '\"' for it"]

what Spark wrote is read as Spark wrote it:
  files:
    1.csv: |
      a,b
      "x\\y, \"z\"",1
      "5\"",2
      "two
      \"lines\"",3
  rows: |
    {"a":"x\\y, \"z\"","b":1}
    {"a":"5\"","b":2}
    {"a":"two\n\"lines\"","b":3}
  warnings: [Spark needs multiLine => true]

options that are given decide the quoting:
  options: {escape: '\', multiLine: false, schema: a STRING}
  files: {1.csv: "\"x \"\"y\"\" z\"\n\"p\nq\"\n"}
  rows: |
    {"a":"\"x \"\"y\"\" z\""}
    {"a":"p"}
    {"a":"q\""}
  warnings: [not escaped, not closed]

another separator stops the reading:
  files: &semicolons {1.csv: "a;b\n1;2\n"}
  error: [CSV_FORM_AMBIGUOUS, 1.csv, "sep => ';'"]

it does so with a schema and no header, whatever is ignored:
  options: {schema: "a INT, b DOUBLE", ignoreCorruptFiles: true}
  files: {1.csv: "1\t2\n3\t4\n"}
  error: ["sep => '\\t'"]

a separator that is given stands:
  options: {sep: ","}
  files: *semicolons
  rows: "{\"a;b\":\"1;2\"}\n"
  warnings: ["sep => ';'"]

a schema of one column takes whole lines:
  options: {schema: line STRING}
  files: {1.csv: "a|b\n"}
  rows: "{\"line\":\"a|b\"}\n"
  warnings: ["sep => '|'"]

a line that names the separator stops the reading:
  options: {sep: ;}
  files: {1.csv: "sep=;\na;b\n1;2\n"}
  error: ["set sep => ';' and skipRows => 1"]

a title above the header stops the reading:
  files: {1.csv: "Sales,\n\na,b\n"}
  error: [CSV_FORM_AMBIGUOUS, skipRows => 2]

so does a title with a comma, above other separators:
  files: {1.csv: "Sales, by town\na;b;c\nx;1;2\n"}
  error: ["skipRows => 1 and sep => ';'"]

so does a title that is padded with separators:
  files: {1.csv: "Report,,Q1\nid,p,n\n1,a,2\n"}
  error: [CSV_FORM_AMBIGUOUS, skipRows => 1]

so does one in the middle, above an empty row and dates:
  files: {1.csv: ",Report,\n,,\nday,p,q\n31.01.2024,a,b\n"}
  error: [CSV_FORM_AMBIGUOUS, skipRows => 2]

so does one above years:
  files: {1.csv: "Report,,\ntown,2023,2024\na,1,2\n"}
  error: [CSV_FORM_AMBIGUOUS, skipRows => 1]

an unnamed column above numbers is no title:
  files: {1.csv: "a,,b\nx,1,y\nz,2,w\n"}
  rows: |
    {"a":"x","_c1":1,"b":"y"}
    {"a":"z","_c1":2,"b":"w"}

one above nothing but text may be, and is told of:
  files: {1.csv: "a,,b\nx,y,z\n"}
  rows: |
    {"a":"x","_c1":"y","b":"z"}
  warnings: [skipRows => 1]

semicolons with decimal commas stop the reading:
  options: {schema: "s STRING, n STRING"}
  files: {1.csv: "a;1,5\nb;2,25\n"}
  error: [CSV_FORM_AMBIGUOUS, "sep => ';'"]

semicolons within text do not:
  options: {schema: "s STRING, n INT"}
  files: {1.csv: "a;b,5\nc;d,6\n"}
  rows: |
    {"s":"a;b","n":5}
    {"s":"c;d","n":6}

backslashes stay in a file that shows only later that it doubles its quotes:
  options: {schema: p STRING}
  files: {1.csv: "\"a\\\\b\"\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n\"\"\"\"\"x\"\n"}
  select: [p]
  rows: |
    {"p":"a\\\\b"}
    {"p":"1"}
    {"p":"2"}
    {"p":"3"}
    {"p":"4"}
    {"p":"5"}
    {"p":"6"}
    {"p":"7"}
    {"p":"8"}
    {"p":"9"}
    {"p":"10"}
    {"p":"11"}
    {"p":"12"}
    {"p":"\"\"x"}
  warnings: [quoted as spreadsheets save CSV]

they stay in a file with CRLF, a byte-order mark or a lone backslash:
  files:
    1.csv: "p\r\n\"a\\\\b\"\r\n"
    2.csv: "\uFEFFp\n\"c\\\\d\"\n"
    3.csv: "p\n\"e\\\\f\"\n\"g\\h\"\n"
  rows: |
    {"p":"a\\\\b"}
    {"p":"c\\\\d"}
    {"p":"e\\\\f"}
    {"p":"g\\h"}
  warnings: [quoted as spreadsheets save CSV]

an escaped quote shows that they are escapes, also with CRLF:
  files: {1.csv: "p\r\n\"a\\\\b\"\r\n\"\\\"x\\\" y\"\r\n"}
  rows: |
    {"p":"a\\b"}
    {"p":"\"x\" y"}

a file that shows nothing is read as Spark reads it, which is told of:
  files: {1.csv: "p\n\"a\\\\b\"\n"}
  rows: |
    {"p":"a\\b"}
  warnings: [two backslashes in a quoted cell are read as one]

an unnamed first column and a list in one column are no titles:
  files: {1.csv: ",v\nx,y\nz,w\n", 2.csv: "v\np|q\nr|s\n"}
  rows: |
    {"_c0":"x","v":"y"}
    {"_c0":"z","v":"w"}
    {"v":"p|q"}
    {"v":"r|s"}

rows of only separators are told of:
  files: {1.csv: "a,b\n1,2\n,\n,\n"}
  rows: "{\"a\":1,\"b\":2}\n{}\n{}\n"
  warnings: ["line 3: a row of only separators"]

amounts are told of, where they are inferred and where they fit no column:
  options: {schemaHints: b DOUBLE}
  files: {1.csv: "a,b\n\"$1,200.50\",3 €\n7,4\n"}
  select: [a, b]
  rows: "{\"a\":\"$1,200.50\"}\n{\"a\":\"7\",\"b\":4.0}\n"
  warnings: ["amounts such as $1,200.50", "`b` is NULL for 3 €, as a number cannot have a currency sign"]

a partition column in the file shifts no other:
  reader: spark
  options: {format: csv, header: true}
  files: {region=eu/1.csv: "id,region,amount\n1,eu,50\n"}
  rows: |
    {"id":"1","amount":"50","region":"eu"}

a line break that lineSep does not name is refused:
  options: {lineSep: "\r\n"}
  files: {1.csv: "a,b\r\n1,x\ny\r\n"}
  error: [lineSep]

a space after each separator is told of:
  files: {1.csv: "a, b\nx, y\n"}
  rows: "{\"a\":\"x\",\" b\":\" y\"}\n"
  warnings: [ignoreLeadingWhiteSpace => true]

nested columns are refused:
  options: {format: csv, schema: a ARRAY<INT>}
  error: [UNSUPPORTED_DATATYPE]

other spellings of dates and numbers are told of:
  files: {1.csv: "a,b,n,s\n31/01/2024,1/2/2024,\"1,234.5\",\"1,2\"\n,2/1/2024,7,3\n"}
  select: [a]
  rows: "{\"a\":\"31/01/2024\"}\n{}\n"
  warnings:
    - "`a` is inferred as STRING, but it seems to hold dates such as 31/01/2024; set dateFormat => 'd/M/yyyy'"
    - "`s` is inferred as STRING, but it may hold numbers with a decimal comma"
    - "dateFormat => 'd/M/yyyy' or 'M/d/yyyy'"
    - "`n` is inferred as STRING, but it seems to hold numbers such as 1,234.5"

one text among numbers is told of:
  files: {1.csv: "id,n\n1,5\n2,6\nTotal,11\n"}
  select: [id]
  rows: "{\"id\":\"1\"}\n{\"id\":\"2\"}\n{\"id\":\"Total\"}\n"
  warnings: ["`id` is inferred as STRING, but it holds numbers and 'Total'"]
