CREATE TABLE IF NOT EXISTS report (day DATE, item STRING, quantity BIGINT);

-- A second run for the same day replaces that day's rows.
INSERT INTO report REPLACE WHERE day = :day
SELECT * FROM daily_sales WHERE day = :day;
