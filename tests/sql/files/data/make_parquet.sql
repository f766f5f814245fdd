-- Run in this folder with DuckDB 1.5, it writes the Parquet files that stand for those of other writers.

CREATE TABLE numbered AS
SELECT i AS n, CAST(i * i - 500 AS INTEGER) AS square, i / 8 AS eighth, 'row ' || i AS label,
  CASE WHEN i % 3 > 0 THEN ['red', 'green'][i % 3] END AS colour
FROM range(100) AS t (i);

COPY numbered TO 'codecs/none.parquet' (COMPRESSION uncompressed);
COPY numbered TO 'codecs/snappy.parquet' (COMPRESSION snappy);
COPY numbered TO 'codecs/gzip.parquet' (COMPRESSION gzip);
COPY numbered TO 'codecs/brotli.parquet' (COMPRESSION brotli);
COPY numbered TO 'codecs/lz4.parquet' (COMPRESSION lz4_raw);
COPY numbered TO 'codecs/zstd_deltas.parquet' (COMPRESSION zstd, PARQUET_VERSION v2);

COPY (SELECT
  CAST(4000000000 AS UINTEGER) AS unsigned, CAST(18446744073709551615 AS UBIGINT) AS huge,
  CAST(-12.5 AS DECIMAL(4, 2)) AS price, CAST('12345678901234567890.123' AS DECIMAL(30, 3)) AS exact,
  DATE '1969-12-31' AS day, TIME '01:02:03.000004' AS clock, TIMESTAMP_NS '2020-01-02 03:04:05.678901' AS moment,
  UUID '00112233-4455-6677-8899-aabbccddeeff' AS id, '\xFF\x00'::BLOB AS bytes,
  [1, NULL, 3] AS numbers, {'x': 1, 'tags': ['a', 'b']} AS point, MAP {1: 'one'} AS names, [[1], [], NULL] AS grid
) TO 'types.parquet';
