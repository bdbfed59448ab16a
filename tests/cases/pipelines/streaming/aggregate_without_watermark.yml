# With no watermark, the table holds the running totals over all input.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE votes_by_flavour AS
        SELECT flavour, count(*) AS votes, max(stars) AS best
        FROM STREAM read_files('/Volumes/main/raw/votes', format => 'json')
        GROUP BY flavour;
      /Volumes/main/raw/votes/1.json: |
        {"flavour": "mint", "stars": 3}
        {"flavour": "mint", "stars": 4}
        {"flavour": "plum", "stars": 2}
  - run:
  - check: SELECT flavour, votes, best FROM votes_by_flavour
    rows: [["mint", 2, 4], ["plum", 1, 2]]

  - files:
      /Volumes/main/raw/votes/2.json: |
        {"flavour": "plum", "stars": 5}
        {"flavour": null, "stars": 1}
  - run:
  - check: SELECT flavour, votes, best FROM votes_by_flavour
    rows: [[null, 1, 1], ["mint", 2, 4], ["plum", 2, 5]]

  - run:
  - check: SELECT flavour, votes, best FROM votes_by_flavour
    rows: [[null, 1, 1], ["mint", 2, 4], ["plum", 2, 5]]
