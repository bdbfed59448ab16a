# A tie goes to the later arrival; a NULL sequence fails its whole batch.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE lamps;

        APPLY CHANGES INTO lamps FROM STREAM(switches) KEYS (id) SEQUENCE BY seq;
  - sql:
      - CREATE TABLE switches (id INT, state STRING, seq INT)
      - INSERT INTO switches VALUES (1, 'lit', 5), (2, 'lit', 5), (2, 'lit', 5)
  - run:
  - sql:
      - INSERT INTO switches VALUES (1, 'dark', 5)
  - run:
  - check: SELECT id, state FROM lamps
    rows: [[1, "dark"], [2, "lit"]]

  - sql:
      - INSERT INTO switches VALUES (2, 'dark', 6), (3, 'lit', NULL)
  - run:
    exit: 1
    stderr: AUTOCDC_MICROBATCH_VALIDATION.NULL_SEQUENCE
  - check: SELECT id, state FROM lamps
    rows: [[1, "dark"], [2, "lit"]]
