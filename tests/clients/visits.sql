-- The table that every client reads. The days are a Monday, a Saturday, a Sunday and a Wednesday.
INSERT INTO visits
SELECT TIME_PARSE(seen) AS __time, city, STRING_TO_MV(tags, ' ') AS tags, n, price
FROM (VALUES
  ('2024-01-01T10:15:30', 'Zürich', 'a b', 1, 1.5),
  ('2024-01-06T23:59:59', 'Oslo', 'b', 2, 2.5),
  ('2024-01-07T00:00:00', 'Oslo', NULL, 3, 4.0),
  ('2024-05-15T13:47:38', 'Lima', 'c', 40, 8.0)
) AS listed (seen, city, tags, n, price)
PARTITIONED BY MONTH
