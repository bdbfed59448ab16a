rows are found wherever they stand, and only there:
  options: {rowTag: b}
  files:
    1.xml: |
      <?xml version="1.0"?><!-- <b>no</b> -->
      <all><bb/><b id="1>" /><x><b
        id='2'><b>in</b><t><![CDATA[</b>]]> &amp; more</t></b ></x></all>
  columns: "_id:string,b:string,t:string,_rescued_data:string"
  rows: |
    {"_id":"1>"}
    {"_id":"2","b":"in","t":"</b> & more"}

repeated elements, attributes and text:
  options: {rowTag: r}
  files:
    1.xml: <r><p>1</p><s>a</s><d>2024-01-02</d></r>
    2.xml: <r><p unit="kg">1.5</p><s>b</s><s/></r>
  columns: "d:date,p:struct<_VALUE:double,_unit:string>,s:array<string>,_rescued_data:string"
  rows: |
    {"d":"2024-01-02","p":{"_VALUE":1.0},"s":["a"]}
    {"p":{"_VALUE":1.5,"_unit":"kg"},"s":["b",""]}

without types, an element with elements in it is text:
  reader: cloud_files
  options: {format: xml, rowTag: r}
  files: {1.xml: <r n="1"><a><b>2</b></a></r>}
  rows: |
    {"_n":"1","a":"<b>2</b>"}

all that reaches no column is rescued:
  warnings: [every row has values that fit no column]
  options: {rowTag: r, schema: "n INT, s STRUCT<a: INT>", rescuedDataColumn: rest}
  files: {1.xml: <r><n unit="kg">1</n><n>2</n><N>3</N><s><a>x</a><b>y</b><b>z</b></s></r>}
  rows: |
    {"n":1,"s":{},"rest":"{\"N\":\"3\",\"n\":\"2\",\"n_unit\":\"kg\",\"s\":{\"a\":\"x\",\"b\":[\"y\",\"z\"]},\"_file_path\":\"in/1.xml\"}"}

namespaces may be ignored:
  options: {rowTag: r, ignoreNamespace: true}
  files: {1.xml: '<x:r y:a="1"><x:b>2</x:b></x:r>'}
  rows: |
    {"_a":1,"b":2}

a malformed row spoils no other:
  options: {rowTag: r}
  files: {1.xml: "<all>\n<r><a>1</r>\n<r a=\"x\"y\"></r>\n<r><a>3</a></r></all>"}
  rows: |
    {"_corrupt_record":"<r><a>1</r>"}
    {"_corrupt_record":"<r a=\"x\"y\"></r>"}
    {"a":3}
  warnings: ["in/1.xml, line 2: a malformed record is kept"]

no entity of a document's own is resolved:
  options: {rowTag: r, schema: a STRING, mode: FAILFAST}
  files:
    _secret: hidden
    1.xml: |
      <!DOCTYPE all [<!ENTITY e SYSTEM "_secret">]>
      <all><r><a>&e;</a></r></all>
  error: ["in/1.xml, line 2", "none of XML's own entities (&e;"]

the row's tag must be given:
  files: {1.xml: <r/>}
  error: [XML_ROW_TAG_MISSING]

a wrong tag is told of:
  options: {rowTag: row, schema: a INT}
  files: {1.xml: <all><ROW><a>1</a></ROW></all>}
  warnings: ["there is no <row>, which `rowTag` names; its first elements are <all>, <ROW>"]

the declaration names the encoding:
  options: {rowTag: r}
  files:
    1.xml: !!binary PD94bWwgdmVyc2lvbj0iMS4wIiBlbmNvZGluZz0iSVNPLTg4NTktMSI/Pjxycz48cj48YT7pPC9hPjwvcj48L3JzPg==
    2.xml: <?xml version="1.0" encoding="utf-16"?><rs><r><a>ü</a></r></rs>
  rows: "{\"a\":\"é\"}\n{\"a\":\"ü\"}\n"

a file waits for the end of its root:
  options: {rowTag: r, schema: a INT}
  updates:
    - files: {1.xml: <all><r><a>1</a></r>, 2.xml: <all><r><a>2, 3.xml: "<?xml version=\"1.0\"?>\n<all/>"}
      warnings: [in/1.xml is left for a later update, in/2.xml is left for a later update]
    - files: {1.xml: <all><r><a>1</a></r></all><!-- end -->, 2.xml: <all><r><a>2</a></r></all >}
      rows: "{\"a\":1}\n{\"a\":2}\n"
