// Awkward data: rows out of time order, uniform, skewed and hot keys, composite and text keys, many NULLs,
// long and non-ASCII text, doubles at full precision, thousands of tiny segments, and a hundred columns.

const scripts = "['датчик', 'センサー', 'μετρητής', 'Fühler', 'مستشعر', 'sensor']";
const gauges = Array.from({ length: 49 }, (_, n) => `pick(id, ${n}, ${10 ** (1 + (n % 6))}) AS g${n}`);
const states = Array.from({ length: 50 }, (_, n) => `'s' || zipf(id, ${100 + n}, ${5 + n * n}) AS s${n}`);

export const tables = {
  readings: {
    partitionedBy: "MONTH",
    lists: ["flags"],
    select: `SELECT TIMESTAMP '2026-01-01' + to_milliseconds(pick(id, 1, 31536000000)) AS __time,
        CAST(noise(id, 2) >> 11 AS BIGINT) AS trace, CAST(noise(unit, 3) >> 11 AS BIGINT) AS device,
        unit // 1000 AS site, unit % 1000 AS slot, 'SN-' || token(unit, 4, 14) AS serial,
        CAST(noise(zipf(id, 5, rows_of(5e6)), 6) >> 11 AS BIGINT) AS account,
        CASE WHEN pick(id, 7, 2) = 0 THEN 7 ELSE pick(id, 8, rows_of(1e6)) * 1000003 END AS gateway,
        one_of(id, 9, ['heat', 'wind', 'rain', 'light', 'noise', 'smoke', 'flow', 'volts']) AS metric,
        fraction(id, 10) * 1000 AS reading, CASE WHEN pick(id, 11, 10) = 0 THEN pick(id, 12, 50000) END AS fault,
        CASE WHEN pick(id, 13, 10) = 0 THEN repeat(one_of(remark, 14, ${scripts}) || ' ', 4 + remark % 12) || remark
          END AS note,
        array_to_string(list_transform(range(1 + pick(id, 15, 4)), lambda n: 'f' || zipf(id * 4 + n, 16, 20000)), '|')
          AS flags
      FROM (SELECT id, pick(id, 0, rows_of(2e6)) AS unit, zipf(id, 17, rows_of(1e6)) AS remark
        FROM range(rows_of(1e7)) t(id))`,
  },
  devices: {
    select: `SELECT CAST(noise(id, 3) >> 11 AS BIGINT) AS device, id // 1000 AS site, id % 1000 AS slot,
        'SN-' || token(id, 4, 14) AS serial, one_of(id, 20, ${scripts}) || pick(id, 21, 50) AS model,
        2010 + pick(id, 22, 16) AS built, fraction(id, 23) AS gain
      FROM range(rows_of(2e6)) t(id) ORDER BY 1`,
  },
  gateways: {
    select: `SELECT CASE WHEN id = 0 THEN 7 ELSE id * 1000003 END AS gateway, 'zone' || pick(id, 30, 40) AS area
      FROM range(rows_of(1e6)) t(id)`,
  },
  pulses: {
    partitionedBy: "HOUR",
    select: `SELECT TIMESTAMP '2026-01-01' + to_milliseconds(id * 10800000000 // rows_of(3e6)) AS __time,
        'host' || zipf(id, 40, 5000) AS host, pick(id, 41, 100000) AS job, pick(id, 42, 1000) AS delay
      FROM range(rows_of(3e6)) t(id)`,
  },
  panels: {
    partitionedBy: "DAY",
    select: `SELECT TIMESTAMP '2026-01-01' + to_milliseconds(id * 432000000 // rows_of(1e6)) AS __time,
        ${gauges}, ${states} FROM range(rows_of(1e6)) t(id)`,
  },
};

const topTen = (keys, measure, from = "readings") => ({
  sql: `SELECT ${keys}, ${measure} AS m FROM ${from} GROUP BY ${keys} ORDER BY m DESC, ${keys} LIMIT 10`,
});
const byFlag = (measure, where) => {
  const over = (rows) => topTen("flag", measure, `(${rows} FROM readings WHERE ${where}) t`).sql;
  return {
    sql: topTen("flags", measure, `readings WHERE ${where}`).sql,
    duckdb: over("SELECT unnest(flags) AS flag, device, reading"),
    clickhouse: over("SELECT arrayJoin(flags) AS flag, device, reading"),
  };
};
const withFlag = (test) => topTen("metric", "COUNT(*)", `readings WHERE ${test}`).sql;
const joined = (on) => `readings r JOIN devices d ON ${on}`;

export const queries = {
  group: {
    uniform: topTen("device", "SUM(reading)"),
    skewed: topTen("account", "COUNT(*)"),
    hot: topTen("gateway", "MAX(reading)"),
    unique: topTen("trace", "SUM(slot)"),
    composite: topTen("site, slot, metric", "SUM(reading)"),
    text: topTen("serial", "AVG(reading)"),
    text_pair: topTen("serial, metric", "SUM(slot)"),
    nulls: topTen("fault", "COUNT(*)"),
    long_text: topTen("note", "COUNT(*)"),
    real: topTen("reading", "SUM(slot)"),
    computed: topTen("k", "COUNT(*)", "(SELECT metric || '/' || SUBSTRING(serial, 4, 4) AS k FROM readings) t"),
    tiny_segments: topTen("host, job", "SUM(delay)", "pulses"),
  },
  distinct: {
    uniform: { sql: "SELECT COUNT(DISTINCT device) FROM readings" },
    unique: { sql: "SELECT COUNT(DISTINCT trace) FROM readings" },
    skewed: topTen("metric", "COUNT(DISTINCT account)"),
    text: topTen("metric", "COUNT(DISTINCT serial)"),
    hot: topTen("gateway", "COUNT(DISTINCT device)"),
    nulls: { sql: "SELECT COUNT(DISTINCT fault), COUNT(DISTINCT note), COUNT(*) FROM readings" },
    tiny_segments: topTen("host", "COUNT(DISTINCT job)", "pulses"),
  },
  join: {
    uniform: topTen("model", "SUM(reading * gain)", joined("r.device = d.device")),
    composite: topTen("built", "COUNT(*)", joined("r.site = d.site AND r.slot = d.slot")),
    text: topTen("built", "SUM(reading)", joined("r.serial = d.serial")),
    hot: topTen("area", "COUNT(*)", "readings r JOIN gateways g ON r.gateway = g.gateway"),
    outer: topTen("metric", "COUNT(built)", `readings r LEFT JOIN devices d ON r.device = d.device AND built > 2020`),
    semi: topTen("built", "COUNT(*)", "devices WHERE device IN (SELECT device FROM readings WHERE fault > 100)"),
    self: { sql: "SELECT COUNT(*), SUM(a.slot - b.site) FROM readings a JOIN readings b ON a.trace = b.trace" },
    many_to_many: topTen("metric", "SUM(delay)", "readings r JOIN pulses p ON r.fault = p.job"),
  },
  multivalue: {
    explode: byFlag("SUM(reading)", "slot >= 0"),
    distinct: byFlag("COUNT(DISTINCT device)", "slot < 400"),
    filter: {
      sql: withFlag("flags = 'f3' AND flags = 'f10'"),
      duckdb: withFlag("list_has_all(flags, ['f3', 'f10'])"),
      clickhouse: withFlag("hasAll(flags, ['f3', 'f10'])"),
    },
  },
  dashboard: {
    daily: topTen("d", "AVG(reading)", "(SELECT DATE_TRUNC('day', __time) AS d, reading FROM readings) t"),
    week: topTen("metric", "MAX(reading)", "readings WHERE __time >= '2026-05-03' AND __time < '2026-05-10'"),
    point: { sql: "SELECT COUNT(*), MAX(reading) FROM readings WHERE site = 7 AND slot = 77" },
    search: { sql: "SELECT COUNT(*) FROM readings WHERE note LIKE '%μετρητής 12%'" },
    totals: { sql: "SELECT SUM(reading), MIN(trace), COUNT(fault), AVG(slot) FROM readings WHERE metric <> 'rain'" },
    tiny_segments: topTen("host", "AVG(delay)", "pulses WHERE delay > 100"),
    wide: topTen("s7", "SUM(g1 + g8 + g15 + g22 + g29 + g36 + g43)", "panels WHERE s30 <> 's1' AND g2 < 900"),
  },
  sort: {
    top_real: { sql: "SELECT trace, serial, note FROM readings ORDER BY reading DESC, trace LIMIT 50" },
    top_text: { sql: "SELECT serial, trace FROM readings ORDER BY serial, trace LIMIT 50" },
    latest: { sql: "SELECT trace, metric FROM readings ORDER BY __time DESC, trace LIMIT 50" },
    wide: { sql: "SELECT * FROM panels ORDER BY g5 DESC, __time LIMIT 20" },
    deep: { sql: "SELECT trace FROM readings ORDER BY reading, trace LIMIT 10 OFFSET 400000" },
    window: {
      sql: `SELECT MAX(step) FROM (SELECT reading - LAG(reading, 1, reading) OVER (PARTITION BY device
        ORDER BY __time, trace) AS step FROM readings) t`,
    },
  },
};
