-- Bronze: each file is read once, as it lands.
CREATE OR REFRESH STREAMING TABLE weather_raw AS
SELECT *, _metadata.file_name AS source_file
FROM STREAM read_files('landing', format => 'csv', header => true, schemaHints => 'date STRING');

-- Silver: typed and checked.
CREATE OR REFRESH STREAMING TABLE weather_days (
  CONSTRAINT has_day EXPECT (day IS NOT NULL) ON VIOLATION DROP ROW,
  CONSTRAINT rain_was_measured EXPECT (sky <> 'rain' OR rain_mm > 0)
) AS
SELECT to_date(date, 'yyyy/MM/dd') AS day, weather AS sky,
       CAST(precipitation AS DECIMAL(5, 1)) AS rain_mm, temp_min AS low_c, temp_max AS high_c
FROM STREAM(weather_raw);

-- Gold: one row a year.
CREATE OR REFRESH MATERIALIZED VIEW weather_by_year AS
SELECT year(day) AS year, count_if(rain_mm > 0) AS wet_days, sum(rain_mm) AS rain_mm,
       min(low_c) AS coldest_c, max(high_c) AS hottest_c
FROM weather_days GROUP BY ALL;
