CREATE OR REFRESH STREAMING TABLE orders AS
SELECT day, item, quantity
FROM STREAM read_files(
  '/Volumes/main/default/landing', format => 'json', schema => 'day DATE, item STRING, quantity INT');

CREATE OR REFRESH MATERIALIZED VIEW daily_sales AS
SELECT day, item, sum(quantity) AS quantity FROM orders GROUP BY day, item;
