# Self-closing row elements are all read, and a new attribute and a new child become columns.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE books AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/books', format => 'xml', rowTag => 'book');
      /Volumes/main/raw/books/1.xml: |
        <shelf>
          <book id="b1"/>
          <book id="b2"/><book id="b3"/>
          <book id="b4" />
        </shelf>
  - run:
  - check: SELECT _id FROM books
    rows: [["b1"], ["b2"], ["b3"], ["b4"]]

  - files:
      /Volumes/main/raw/books/2.xml: |
        <shelf>
          <book id="b5" lang="fi"><title>Salt &amp; Ice</title></book>
        </shelf>
  - run:
  - check: SELECT _id, _lang, title FROM books WHERE _id >= 'b4'
    rows: [["b4", null, null], ["b5", "fi", "Salt & Ice"]]
