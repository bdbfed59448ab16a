# Rows match across updates in either order, on both ends of the time bound.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE ads AS
        SELECT ad_id, shown_at FROM STREAM read_files('/Volumes/main/raw/ads', format => 'csv',
          header => true, schema => 'ad_id INT, shown_at TIMESTAMP');

        CREATE OR REFRESH STREAMING TABLE clicks AS
        SELECT click_id, ad_id, clicked_at FROM STREAM read_files('/Volumes/main/raw/clicks', format => 'csv',
          header => true, schema => 'click_id STRING, ad_id INT, clicked_at TIMESTAMP');

        CREATE OR REFRESH STREAMING TABLE ad_clicks AS
        SELECT a.ad_id, c.click_id
        FROM STREAM(ads) WATERMARK shown_at DELAY OF INTERVAL 5 MINUTES AS a
        INNER JOIN STREAM(clicks) WATERMARK clicked_at DELAY OF INTERVAL 5 MINUTES AS c
          ON a.ad_id = c.ad_id
          AND c.clicked_at BETWEEN a.shown_at AND a.shown_at + INTERVAL 3 MINUTES;
      /Volumes/main/raw/ads/1.csv: |
        ad_id,shown_at
        1,2025-03-01 12:00:00
        2,2025-03-01 12:01:00
      /Volumes/main/raw/clicks/1.csv: |
        click_id,ad_id,clicked_at
        c1,1,2025-03-01 12:00:00
        c2,3,2025-03-01 12:02:30
  - run:
  - check: SELECT ad_id, click_id FROM ad_clicks
    rows: [[1, "c1"]]

  - files:
      /Volumes/main/raw/ads/2.csv: |
        ad_id,shown_at
        3,2025-03-01 12:02:00
        4,2025-03-01 12:30:00
      /Volumes/main/raw/clicks/2.csv: |
        click_id,ad_id,clicked_at
        c3,1,2025-03-01 12:03:00
        c4,2,2025-03-01 12:04:01
        c5,9,2025-03-01 12:30:00
  - run:
  - check: SELECT ad_id, click_id FROM ad_clicks
    rows: [[1, "c1"], [1, "c3"], [3, "c2"]]

  - files:
      /Volumes/main/raw/clicks/3.csv: |
        click_id,ad_id,clicked_at
        c6,2,2025-03-01 12:02:00
        c7,4,2025-03-01 12:31:00
  - run:
  - check: SELECT ad_id, click_id FROM ad_clicks
    rows: [[1, "c1"], [1, "c3"], [3, "c2"], [4, "c7"]]
