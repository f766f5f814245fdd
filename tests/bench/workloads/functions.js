// One query for each kind of function, over every row of a table. Text comes with few distinct values (`city`)
// and with a different one in nearly every row (`line`, `digits`, `moment`, `address`), where no dictionary helps.

export const peers = ["DuckDB"];

const cities = "['Oslo', 'Lima', 'Kyiv', 'Zürich', 'São Paulo', 'Accra', 'Perth', '東京']";
const instant = (stream) => `TIMESTAMP '2024-01-01' + to_milliseconds(pick(id, ${stream}, 63072000000))`;

export const tables = {
  samples: {
    lists: ["tags"],
    documents: ["doc"],
    select: `SELECT ${instant(1)} AS __time, 1700000000000 + pick(id, 2, 63072000000) AS millis,
        1 + pick(id, 3, 1000000) AS n, pick(id, 4, 1000) AS k, 0.001 + fraction(id, 5) * 1000 AS x, city,
        ' Item-' || token(id, 7, 8) || '/page?n=' || pick(id, 8, 1000) || ' ' AS line,
        CAST(pick(id, 9, 1000000000) AS VARCHAR) AS digits, strftime(${instant(10)}, '%Y-%m-%d %H:%M:%S') AS moment,
        concat_ws('.', 10, pick(id, 11, 256), pick(id, 12, 256), pick(id, 13, 256)) AS address,
        array_to_string(list_sort(list_transform(range(1 + pick(id, 14, 4)), lambda n: 't' || zipf(id * 4 + n, 15, 500))), '|')
          AS tags,
        CAST(json_object('n', 1 + pick(id, 3, 1000000), 'place', json_object('city', city), 'sizes', [pick(id, 16, 9), 7])
          AS VARCHAR) AS doc
      FROM (SELECT id, one_of(id, 6, ${cities}) || pick(id, 17, 100) AS city FROM range(rows_of(1e7)) t(id))`,
  },
};

const select = (list, duckdb = list) => ({
  sql: `SELECT ${list} FROM samples`,
  duckdb: `SELECT ${duckdb} FROM samples`,
});
const sum = (call, duckdb = call) => select(`SUM(${call})`, `SUM(${duckdb})`);
const max = (call, duckdb = call) => select(`MAX(${call})`, `MAX(${duckdb})`);
const count = (test, duckdb = test) => select(`COUNT(*) FILTER (WHERE ${test})`, `COUNT(*) FILTER (WHERE ${duckdb})`);
const latest = (time, duckdb) => select(`TIMESTAMP_TO_MILLIS(MAX(${time}))`, `epoch_ms(MAX(${duckdb}))`);
const byKey = (call, duckdb = call) => {
  const over = (aggregate) => `SELECT MAX(a) FROM (SELECT ${aggregate} AS a FROM samples GROUP BY k) t`;
  return { sql: over(call), duckdb: over(duckdb) };
};
const commonest = (key, duckdb = key) => {
  const over = (value) => `SELECT ${value}, COUNT(*) FROM samples GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3`;
  return { sql: over(key), duckdb: over(duckdb) };
};
// Estimates differ between engines, so only their magnitude is compared.
const magnitude = (estimate) => `ROUND(LOG10(${estimate}))`;
const inParis = "timezone('Europe/Paris', timezone('UTC', __time))";
const octet = (place) => `CAST(split_part(address, '.', ${place}) AS BIGINT)`;

export const queries = {
  numbers: {
    arithmetic: sum("n * k + n - k"),
    division: sum("n / (k + 1) + MOD(n, 7)", "n // (k + 1) + n % 7"),
    reals: sum("x * 1.5 + x / n"),
    round: sum("ROUND(x, 2)"),
    floor: sum("FLOOR(x) + CEIL(x) + ABS(x)"),
    root: sum("SQRT(x)"),
    logarithm: sum("LN(x) + EXP(x / 1000)"),
    power: sum("POWER(x, 1.5)"),
    sine: sum("SIN(x) + ATAN2(x, n)"),
    bits: sum("BITWISE_XOR(BITWISE_AND(n, 255), BITWISE_SHIFT_LEFT(k, 3))", "xor(n & 255, k << 3)"),
  },
  conditions: {
    case: sum("CASE WHEN k < 100 THEN n WHEN k < 500 THEN k ELSE 0 END"),
    text: max("CASE WHEN k < 500 THEN city ELSE 'other' END"),
    coalesce: sum("COALESCE(NULLIF(k, 7), n)"),
    greatest: sum("GREATEST(n, k * 1000) + LEAST(n, k)"),
    in: count("n IN (1, 20, 300, 4000, 50000, 600000, 7, 80, 900, 1000, 11000, 120000)"),
  },
  casts: {
    to_integer: sum("CAST(digits AS BIGINT)"),
    to_double: sum("CAST(digits AS DOUBLE)"),
    from_integer: max("CAST(n AS VARCHAR)"),
    from_double: max("CAST(x + 1 AS VARCHAR)"),
    to_time: latest("CAST(moment AS TIMESTAMP)", "CAST(moment AS TIMESTAMP)"),
  },
  text: {
    length: sum("LENGTH(line)"),
    upper: max("UPPER(line)"),
    upper_few: max("UPPER(city)"),
    substring: max("SUBSTRING(line, 7, 5)"),
    right: max("RIGHT(line, 6)"),
    concat: max("line || city"),
    trim: max("TRIM(line)"),
    pad: max("LPAD(digits, 12, '0')"),
    replace: max("REPLACE(line, 'page', 'p')"),
    reverse: max("REVERSE(line)"),
    position: sum("STRPOS(line, 'n=1')"),
    format: max("STRING_FORMAT('%s-%05d', city, k)", "printf('%s-%05d', city, k)"),
  },
  patterns: {
    like: count("line LIKE '%ab%n=1%'"),
    prefix: count("line LIKE ' Item-a%'"),
    any_case: count("ICONTAINS_STRING(line, 'ITEM-A')", "line ILIKE '%ITEM-A%'"),
    matches: count("REGEXP_LIKE(line, '[a-c]{3}.*=9')", "regexp_matches(line, '[a-c]{3}.*=9')"),
    extract: max("REGEXP_EXTRACT(line, 'n=([0-9]+)', 1)"),
    replace: max("REGEXP_REPLACE(digits, '0+', '-')", "regexp_replace(digits, '0+', '-', 'g')"),
  },
  time: {
    floor: sum("TIMESTAMP_TO_MILLIS(FLOOR(__time TO HOUR)) / 1000", "epoch_ms(date_trunc('hour', __time)) // 1000"),
    month: latest("TIME_FLOOR(MILLIS_TO_TIMESTAMP(millis), 'P1M')", "date_trunc('month', epoch_ms(millis))"),
    extract: sum("EXTRACT(DAY FROM MILLIS_TO_TIMESTAMP(millis))", "EXTRACT(DAY FROM epoch_ms(millis))"),
    zone: sum("TIME_EXTRACT(__time, 'HOUR', 'Europe/Paris')", `hour(${inParis})`),
    shift: latest("TIME_SHIFT(__time, 'P1M', 1)", "__time + INTERVAL 1 MONTH"),
    difference: sum(
      "TIMESTAMPDIFF(DAY, MILLIS_TO_TIMESTAMP(millis), __time)",
      "date_sub('day', epoch_ms(millis), __time)",
    ),
    format: max("TIME_FORMAT(__time, 'yyyy-MM-dd HH:mm')", "strftime(__time, '%Y-%m-%d %H:%M')"),
    parse: latest("TIME_PARSE(moment, 'yyyy-MM-dd HH:mm:ss')", "strptime(moment, '%Y-%m-%d %H:%M:%S')"),
  },
  lists: {
    length: sum("MV_LENGTH(tags)", "len(tags)"),
    element: max("MV_ORDINAL(tags, 2)", "tags[2]"),
    contains: count("MV_CONTAINS(tags, 't7')", "list_contains(tags, 't7')"),
    overlap: count("MV_OVERLAP(tags, ARRAY['t7', 't99'])", "list_has_any(tags, ['t7', 't99'])"),
    filter: sum("MV_LENGTH(MV_FILTER_PREFIX(tags, 't1'))", "len(list_filter(tags, lambda t: t LIKE 't1%'))"),
    append: sum("ARRAY_LENGTH(ARRAY_APPEND(MV_TO_ARRAY(tags), city))", "len(list_append(tags, city))"),
    build: sum("ARRAY_ORDINAL(ARRAY[n, k, 3], MOD(k, 3) + 1)", "[n, k, 3][k % 3 + 1]"),
    join: max("MV_TO_STRING(tags, ',')", "array_to_string(tags, ',')"),
    split: sum("ARRAY_LENGTH(STRING_TO_ARRAY(moment, ':'))", "len(string_split(moment, ':'))"),
  },
  json: {
    // The first of each pair reads the same values from a plain column.
    plain_sum: sum("n"),
    sum: sum("JSON_VALUE(doc, '$.n' RETURNING BIGINT)", "CAST(doc ->> '$.n' AS BIGINT)"),
    plain_group: commonest("city"),
    group: commonest("JSON_VALUE(doc, '$.place.city')", "doc ->> '$.place.city'"),
    query: max("TO_JSON_STRING(JSON_QUERY(doc, '$.sizes'))", "CAST(doc -> '$.sizes' AS VARCHAR)"),
    keys: sum("ARRAY_LENGTH(JSON_KEYS(doc, '$'))", "len(json_keys(doc))"),
    object: max("TO_JSON_STRING(JSON_OBJECT('a': n, 'b': line))", "CAST(json_object('a', n, 'b', line) AS VARCHAR)"),
    parse: select("COUNT(TRY_PARSE_JSON('[' || digits || ']'))", "COUNT(TRY_CAST('[' || digits || ']' AS JSON))"),
  },
  addresses: {
    parse: max("IPV4_PARSE(address)", `((${octet(1)} * 256 + ${octet(2)}) * 256 + ${octet(3)}) * 256 + ${octet(4)}`),
    match: count("IPV4_MATCH(address, '10.16.0.0/12')", `${octet(2)} BETWEEN 16 AND 31`),
  },
  aggregates: {
    deviation: byKey("STDDEV_SAMP(x)"),
    bits: byKey("BIT_XOR(n)"),
    text_extreme: byKey("MIN(line)"),
    latest: byKey("LATEST_BY(n, millis)", "arg_max(n, millis)"),
    median: byKey("MEDIAN(x)"),
    array: byKey("ARRAY_LENGTH(ARRAY_AGG(n))", "len(array_agg(n))"),
    string: byKey("LENGTH(STRING_AGG(digits, ','))"),
  },
  sketches: {
    hll: select(magnitude("APPROX_COUNT_DISTINCT(n)")),
    hll_text: byKey(magnitude("APPROX_COUNT_DISTINCT(line)")),
    theta: select(magnitude("APPROX_COUNT_DISTINCT_DS_THETA(n)"), magnitude("approx_count_distinct(n)")),
    quantile: byKey("ROUND(APPROX_QUANTILE_DS(x, 0.5) / 250)", "ROUND(approx_quantile(x, 0.5) / 250)"),
  },
};
