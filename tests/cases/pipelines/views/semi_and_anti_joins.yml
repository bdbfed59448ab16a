# Semi and anti joins flip as matches come and go; NOT IN is empty once its list holds a NULL.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW borrowed AS
        SELECT isbn FROM books b LEFT SEMI JOIN loans l ON b.isbn = l.book;

        CREATE OR REFRESH MATERIALIZED VIEW on_shelf AS
        SELECT isbn FROM books b WHERE NOT EXISTS (SELECT 1 FROM loans l WHERE l.book = b.isbn);

        CREATE OR REFRESH MATERIALIZED VIEW not_listed AS
        SELECT isbn FROM books WHERE isbn NOT IN (SELECT book FROM loans);
  - sql:
      - CREATE TABLE books (isbn INT)
      - CREATE TABLE loans (loan INT, book INT)
      - INSERT INTO books VALUES (10), (20), (30)
      - INSERT INTO loans VALUES (1, 10), (2, 10), (3, 20)
  - run:
  - check: SELECT isbn FROM borrowed
    rows: [[10], [20]]
  - check: SELECT isbn FROM on_shelf
    rows: [[30]]
  - check: SELECT isbn FROM not_listed
    rows: [[30]]

  - sql:
      - DELETE FROM loans WHERE loan IN (1, 3)
      - INSERT INTO loans VALUES (4, 30), (5, NULL)
  - run:
  - check: SELECT isbn FROM borrowed
    rows: [[10], [30]]
  - check: SELECT isbn FROM on_shelf
    rows: [[20]]
  - check: SELECT isbn FROM not_listed
    rows: []
