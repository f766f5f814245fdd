-- A made-up chain of bakeries: 12 products, and a million sales over 2024.

REPLACE INTO products OVERWRITE ALL
SELECT id, name, price, STRING_TO_MV(tags, ' ') AS tags
FROM (VALUES
  (0, 'baguette', 2.5, 'bread vegan'),
  (1, 'croissant', 2.0, 'pastry butter'),
  (2, 'sourdough loaf', 5.5, 'bread vegan wholegrain'),
  (3, 'cinnamon bun', 3.0, 'pastry sweet butter'),
  (4, 'pretzel', 1.5, 'bread vegan salty'),
  (5, 'rye loaf', 4.5, 'bread vegan wholegrain'),
  (6, 'apple tart', 4.0, 'pastry sweet fruit'),
  (7, 'cheese scone', 2.5, 'salty butter'),
  (8, 'oat cookie', 1.0, 'sweet wholegrain'),
  (9, 'olive focaccia', 4.0, 'bread vegan salty'),
  (10, 'plum cake', 3.5, 'sweet fruit butter'),
  (11, 'almond brioche', 3.5, 'bread sweet butter')
) AS listed (id, name, price, tags)
PARTITIONED BY ALL;

-- Remainders of large primes stand in for chance, so that every run makes the same rows.
REPLACE INTO sales OVERWRITE ALL
WITH digits AS (SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS listed (d)),
  thousand AS (SELECT a.d * 100 + b.d * 10 + c.d AS n FROM digits a, digits b, digits c),
  million AS (SELECT CAST(a.n AS BIGINT) * 1000 + b.n AS n FROM thousand a, thousand b),
  draws AS (
    SELECT n, MOD(n * n + 12345 * n, 1000003) AS x, MOD(7 * n * n + 54321 * n, 999983) AS y FROM million
  )
SELECT
  MILLIS_TO_TIMESTAMP(1704067200000 + n * 31622) AS __time,
  CASE MOD(y, 10) / 3 WHEN 0 THEN 'Harbour' WHEN 1 THEN 'Old Town' WHEN 2 THEN 'Station' ELSE 'University' END AS shop,
  y / 7 AS customer,
  x * x / 83334000000 AS product,
  1 + MOD(x, 4) AS quantity
FROM draws
PARTITIONED BY MONTH;
